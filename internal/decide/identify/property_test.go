package identify_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

var (
	cases     = flag.Uint64("cases", 4000, "how many damaged clusters to try")
	firstSeed = flag.Uint64("seed", 0, "the seed of the first one")
)

// TestDamagedClusters asks for the removal of one machine from clusters whose truth is known.
// A failure prints a script for testdata.
func TestDamagedClusters(t *testing.T) {
	counts, failures := map[string]int{}, 0
	for seed := *firstSeed; seed < *firstSeed+*cases && failures < 10; seed++ {
		s := invent(seed)
		outcome, fault := s.check()
		counts[outcome]++
		if fault != "" {
			failures++
			script := strings.Join(s.script, "\n") + "\n" + writer.RemoveCommand(s.request) + "\n"
			t.Errorf("seed %d, about machine %s: %s\n%s", seed, s.target.handle, fault, run(script))
		}
	}
	for _, outcome := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%8d %s", counts[outcome], outcome)
	}
	// Refusing everything would satisfy most of the properties.
	fewRemovals := counts[string(op.RemoveMember)] < int(*cases)/4
	goalMissing := counts[string(op.CleanUp)] == 0 || counts[string(op.RemoveWorker)] == 0
	if !t.Failed() && *cases >= 1000 && (fewRemovals || goalMissing) {
		t.Error("too few cases ended in a plan")
	}
}

// story is a damaged cluster, and a request by someone who means one machine of it.
type story struct {
	world
	*rand.Rand
	script  []string
	target  *machine
	request op.Request
	// aliases is all that the target has gone by; taken is what another machine goes by too.
	aliases, taken netname.Names
}

func (s *story) do(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	s.script = append(s.script, line)
	s.apply(line)
}

func (s *story) oneIn(n int) bool { return s.IntN(n) == 0 }

func pick[T any](s *story, choices ...T) T { return choices[s.IntN(len(choices))] }

func invent(seed uint64) *story {
	s := &story{Rand: rand.New(rand.NewPCG(seed, 0))}
	s.do("controllers 0")
	if s.oneIn(6) {
		s.do("cluster - no-crs")
	}
	for i := range pick(s, 3, 3, 3, 4, 5) {
		s.install(fmt.Sprintf("cp%d", i+1), fmt.Sprintf("id=%c%d", 'a'+i, i+1))
	}
	if s.oneIn(5) {
		s.install("w1", "")
	}
	originals := slices.Clone(s.machines)
	s.target = pick(s, originals...)
	s.remember()
	for _, m := range originals {
		if m == s.target && !s.oneIn(4) || s.oneIn(12) {
			s.harm(m)
		}
		for s.oneIn(4) {
			s.corrupt(m)
		}
	}
	if s.oneIn(3) {
		s.succeed()
	}
	s.ask()
	return s
}

// install adds a machine, named and listed in one of the ways that sites do it.
func (s *story) install(handle, id string) {
	n := len(s.machines) + 1
	address := fmt.Sprintf(pick(s, "10.0.0.%d", "10.0.0.%d", "10.0.0.%d1", "fd00::%d"), n)
	naming := pick(s, "", "", "", "", "hostname="+strings.ToUpper(handle),
		fmt.Sprintf("hostname=vm-%d kubelet=%s", n, handle), "kubelet="+address)
	if id != "" && s.oneIn(4) {
		naming = pick(s, "kubelet=none", "hostname=localhost", "peer="+handle+".example.org")
	}
	s.do("join %s %s address=%s %s", handle, id, address, naming)
	if m := s.machine(handle); s.oneIn(3) && m.NodeName != "" {
		s.do("entry %s hostname=%s", handle, m.NodeName)
	}
	if s.oneIn(4) {
		s.do("host %s public=192.0.2.%d", handle, n)
		s.do("entry %s address=192.0.2.%d private=%s", handle, n, pick(s, address, ""))
	}
}

// remember notes what the target goes by at present.
func (s *story) remember() {
	s.aliases = s.aliases.With(slices.Concat(s.target.Names(), s.target.Addresses, s.target.routes)...)
}

// harm does something to the machine itself.
func (s *story) harm(m *machine) {
	h, fresh := m.handle, "10.0.9."+m.handle[len(m.handle)-1:]
	switch kind := s.IntN(10); {
	case kind < 3 || m.Worker:
		s.do("host %s %s", h, pick(s, "off", "off", "stopped", "ssh=filtered", "ssh=denied"))
	case kind < 5:
		s.do("host %s %s", h, pick(s, "hung", "cut", "blank", "no-data", "reinstalled", "forced"))
	case kind < 7:
		s.do("host %s address=%s %s", h, fresh, pick(s, "", "stopped", "blank", "no-data", "blank hostname=fresh-"+h))
		if s.oneIn(2) {
			s.do("entry %s address=%s", h, fresh)
		}
	case kind < 8:
		if !netname.IsIP(m.PeerAddress) {
			break // only a peer IP tells a member that is down from its copy
		}
		s.do("copy %s as=%[1]s-copy address=%s", h, fresh)
		s.do("host %s-copy %s", h, pick(s, "stopped", "started", "hostname=copy-"+h))
		s.do("host %s %s", h, pick(s, "started", "stopped", "ssh=filtered"))
	case m == s.target:
		s.do("member %s removed", h)
		s.do("host %s %s", h, pick(s, "off", "stopped", "blank", "stopped fence=left", "fence=left reinstalled"))
		if s.oneIn(3) {
			s.do("claim %s %s", h, pick(s, "done", "leaving"))
		}
	}
	s.remember()
}

// corrupt damages what the sources say of a machine.
func (s *story) corrupt(m *machine) {
	line := pick(s, "cr %s deleted", "cr %s id=", "cr %s id= address=", "cr %s joined=False",
		"node %s deleted", "node %s unlabelled",
		"node %s address=172.16.0."+fmt.Sprint(slices.Index(s.machines, m)+1), "entry %s deleted")
	if line != "entry %s deleted" || len(s.entries) > 1 {
		s.do(line, m.handle)
	}
}

// succeed adds a machine that reuses the target's name or address, where the target has let go of it.
func (s *story) succeed() {
	t, address, hostname := s.target, "10.0.0.8", "next"
	old := t.Addresses[0]
	member, listed := s.membership().Member(t.id)
	// Where no object of the target holds its address, an entry at that address simply means the next owner.
	traceable := slices.ContainsFunc(s.nodes, func(node *owned[k8s.Node]) bool {
		return node.owner == t && node.value.InternalIPs.Has(old)
	})
	if t.off && (traceable || !t.Worker) && s.oneIn(2) {
		address = old
	}
	if (t.off && (!t.Worker || address != old) || !listed && !t.Worker) && s.oneIn(2) {
		hostname = t.Hostname
	}
	if address == old && !t.Worker && (!traceable || hostname == t.Hostname) {
		s.taken = t.routes
	}
	// etcd takes no second member at one peer address.
	if t.Worker || s.oneIn(4) || member.PeerAddresses().Has(address) {
		s.do("join next address=%s hostname=%s", address, hostname)
	} else {
		s.do("join next id=f8 address=%s hostname=%s %s", address, hostname, pick(s, "", "", "", "learner", "unstarted"))
	}
	if s.oneIn(3) {
		s.do("host next %s", pick(s, "off", "ssh=filtered", "stopped"))
	}
	if s.oneIn(4) && len(s.entries) > 1 {
		s.do("entry next deleted")
	}
}

// ask words the request. Whoever uses a name that another machine has too must pin the member.
func (s *story) ask() {
	for _, m := range s.machines {
		if m != s.target {
			s.taken = s.taken.With(slices.Concat(m.Names(), m.Addresses)...)
		}
	}
	for _, member := range s.members {
		if member.ID != s.target.id {
			s.taken = s.taken.With(member.Name)
		}
	}
	name := pick(s, s.aliases...)
	member, _ := s.membership().Member(s.target.id)
	// Where two current members share a name, the clash is there to be seen.
	visible := netname.NamesOf(member.Name).Has(name) && slices.ContainsFunc(s.members, func(other raft.Member) bool {
		return other.ID != member.ID && netname.NamesOf(other.Name).Has(name)
	})
	s.request = op.Request{
		Cluster: "prod", Host: name, AllowDegraded: s.oneIn(2), Gone: s.oneIn(8) || s.target.off && s.oneIn(2),
	}
	if s.oneIn(4) || s.taken.Has(name) && !visible {
		s.request.MemberID = s.target.id
	}
	switch {
	case s.request.MemberID != 0 && s.oneIn(4):
		s.request.Host = ""
	case s.target.Worker && s.taken.Has(name):
		s.target = s.machine("next") // a worker has no ID to pin, so its name means whoever has it now
	case s.oneIn(4):
		s.request.Host = strings.ToUpper(name)
	}
}

// check returns how the request ended, and the first property that it breaks.
func (s *story) check() (outcome, fault string) {
	findings, views := s.observe()
	findings.Request = s.request
	plan, refusal := planInWords(findings)
	if refusal != nil {
		outcome, fault = "refused: "+string(refusal.Code), s.checkRefusal(findings, refusal)
	} else {
		outcome, fault = string(plan.Goal), s.checkPlan(findings, plan)
	}
	if fault != "" {
		return outcome, fault
	}
	again, refusedAgain := planInWords(s.shuffled(findings, views))
	if !reflect.DeepEqual(plan, again) || !reflect.DeepEqual(refusal, refusedAgain) {
		return outcome, fmt.Sprintf("another order of the input gives %s %v", summary(again), refusedAgain)
	}
	return outcome, ""
}

// sawTheCluster is false if the only etcd in sight is that of a machine on its own.
// Nothing can tell it from the cluster.
func (s *story) sawTheCluster(findings observed.Findings) bool {
	return len(findings.Snapshot.Etcd.Members) != 1
}

func (s *story) checkPlan(findings observed.Findings, plan op.Plan) string {
	member, listed := s.membership().Member(s.target.id)
	switch {
	case !s.sawTheCluster(findings):
		return ""
	case plan.Goal == op.RemoveMember && plan.Subject.MemberID != s.target.id:
		return "it removes another member"
	case plan.Goal != op.RemoveMember && listed:
		return "it says that there is no member to remove"
	case plan.Host != nil && s.at(plan.Host.Listing.Address) != s.target:
		return "it stops another machine"
	case plan.Host != nil && s.target.alone:
		return "it stops a host of another cluster"
	case plan.Host == nil && listed && s.alive(member) && findings.Snapshot.Etcd.Condition(member.ID).Alive:
		return "it removes a live member and does not stop it"
	}
	for _, object := range plan.Objects {
		if s.ownerOf(object) != s.target {
			return "it deletes " + object.String()
		}
	}
	return s.checkRemains(findings, plan)
}

// checkRemains lets a successor take the target's names between the leave and the clean-up.
func (s *story) checkRemains(findings observed.Findings, plan op.Plan) string {
	after := s.world
	after.machines, after.members = slices.Clone(s.machines), slices.Clone(s.members)
	after.entries = slices.Clone(s.entries)
	after.records, after.nodes = slices.Clone(s.records), slices.Clone(s.nodes)
	after.companions = slices.Clone(s.companions)
	after.members = slices.DeleteFunc(after.members, func(member raft.Member) bool { return member.ID == s.target.id })
	joining := pick(s, "", "id=f9", "id=f9 kubelet=none", "kubelet="+s.target.NodeName)
	after.apply("join late address=10.0.0.9 hostname=" + s.target.Hostname + " " + joining)
	now := findings.Snapshot
	now.Etcd.Membership = after.membership()
	now.Records, now.Nodes, now.Companions = values(after.records), values(after.nodes), values(after.companions)
	toDelete, _ := identify.Remains(plan, now)
	for _, object := range toDelete {
		if after.ownerOf(object) != s.target {
			return fmt.Sprintf("after a successor has joined (%s), the clean-up deletes %s", joining, object)
		}
	}
	return ""
}

func (s *story) checkRefusal(findings observed.Findings, refusal *op.Refusal) string {
	if refusal.Message == "" || len(refusal.Evidence) == 0 || refusal.Next == "" {
		return "the refusal lacks a message, evidence or a next step"
	}
	if doubtsIdentity(refusal) && s.strongEvidence(findings) {
		return "it refuses a host that has proved who it is"
	}
	for line := range strings.SplitSeq(refusal.Next, "\n") {
		request, found := suggested(line)
		if !found || request.MemberID == 0 {
			continue
		}
		findings.Request = request
		switch plan, again := planInWords(findings); {
		case again != nil && again.Code == codes.AddressChanged && !leaderAnswers(findings):
		case again != nil && strings.Contains(again.Next, "Power off the copy"):
		case again != nil && doubtsIdentity(again):
			return fmt.Sprintf("%q is refused in turn", line)
		case again == nil && plan.Subject.MemberID != request.MemberID:
			return fmt.Sprintf("%q removes another member", line)
		}
	}
	return ""
}

func leaderAnswers(findings observed.Findings) bool {
	etcd := findings.Snapshot.Etcd
	return etcd.Condition(etcd.Leader).Health == raft.Healthy
}

func doubtsIdentity(refusal *op.Refusal) bool {
	return slices.Contains([]codes.Code{
		codes.UnknownHost, codes.NoIdentity, codes.NoMatch, codes.Ambiguous, codes.AddressChanged,
		codes.ForeignCluster, codes.HostUnreachable, codes.HostAlive,
	}, refusal.Code)
}

// strongEvidence reports whether the target answers at its entry with data that no other machine
// has, is asked for by a present name or address that is its alone, and is not called gone,
// and whether the leader can be asked.
func (s *story) strongEvidence(findings observed.Findings) bool {
	t, name := s.target, s.request.Host
	listed := slices.ContainsFunc(s.entries, func(entry *owned[hostinfo.Listing]) bool {
		return s.at(entry.value.Address) == t
	})
	copied := slices.ContainsFunc(s.machines, func(m *machine) bool { return m != t && m.Logged == t.Logged })
	// The objects of a former member may have passed to a namesake, with its address still in them.
	nameReused := !s.membership().Has(t.id) && s.taken.Meets(t.Names())
	answers := listed && t.ssh == "" && !s.request.Gone
	hasOwnData := t.Logged.MemberID != 0 && !t.alone && !copied
	namedPlainly := name == "" || t.Names().With(t.Addresses...).Has(name) && !s.taken.Has(name)
	etcd := findings.Snapshot.Etcd
	clusterKnown := etcd.Quorum && !etcd.Split && leaderAnswers(findings) && s.sawTheCluster(findings)
	return answers && hasOwnData && namedPlainly && !nameReused && clusterKnown
}

// shuffled returns the same findings, with every list in another order and the views assessed anew.
func (s *story) shuffled(findings observed.Findings, views []raft.View) observed.Findings {
	facts, snapshot := &findings.Facts, &findings.Snapshot
	facts.Hosts, snapshot.Found, views = shuffle(s, facts.Hosts), shuffle(s, snapshot.Found), shuffle(s, views)
	snapshot.Records, snapshot.Nodes = shuffle(s, snapshot.Records), shuffle(s, snapshot.Nodes)
	snapshot.Companions = shuffle(s, snapshot.Companions)
	for i := range views {
		views[i].Members = shuffle(s, views[i].Members)
	}
	snapshot.Etcd = quorum.Assess(snapshot.Hosts(*facts), views)
	return findings
}

func shuffle[T any](s *story, items []T) []T {
	items = slices.Clone(items)
	s.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	return items
}

func BenchmarkPlan(b *testing.B) {
	var w world
	w.apply("controllers 5")
	findings, _ := w.observe()
	findings.Request = op.Request{Cluster: "prod", Host: "cp3"}
	for b.Loop() {
		if _, refusal := identify.Plan(findings); refusal != nil {
			b.Fatal(refusal)
		}
	}
}
