package identify_test

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
)

const (
	ourCluster   raft.ID = 0xc1
	ourAuthority         = "ca-1"
)

// world is a cluster as it really is. The code under test sees only what observe collects from it.
type world struct {
	machines []*machine
	members  []raft.Member
	entries  []*owned[hostinfo.Listing]
	// An object's owner is the last machine that registered under its name.
	records    []*owned[k8s.Record]
	nodes      []*owned[k8s.Node]
	companions []*owned[k8s.Companion]

	claim                  claims.Claim
	alarms                 []raft.Alarm
	apiAddress, apiProblem string
	endpoints              netname.Names
	noRecords, noHosts     bool
	dqlite                 bool
}

type owned[T any] struct {
	value T
	owner *machine
}

// machine is a host with its hidden state.
type machine struct {
	hostinfo.Host
	handle string
	// id is the member that it joined as, whatever has become of its data since.
	id raft.ID
	// routes are addresses that lead to it and that it does not know of: public ones, and DNS names.
	routes netname.Names
	// off has no power; hung and cut run an etcd that answers nobody, or only its own host.
	off, hung, cut bool
	// alone means that its etcd is a cluster by itself.
	alone bool
	// ssh is "", "filtered", "denied", "otherKey", "unknownKey" or "floating-only".
	ssh string
}

func (m *machine) runsEtcd() bool { return !m.off && m.EtcdRunning }

// serves reports whether the machine takes part in the cluster as the member.
func (m *machine) serves(member raft.Member) bool {
	atHome := m.Addresses.Meets(member.PeerAddresses()) || m.routes.Meets(member.PeerAddresses())
	return m.runsEtcd() && !m.hung && !m.cut && !m.alone && m.Logged.MemberID == member.ID && atHome
}

func (w *world) membership() raft.Membership { return raft.NewMembership(ourCluster, w.members) }

func (w *world) alive(member raft.Member) bool {
	return slices.ContainsFunc(w.machines, func(m *machine) bool { return m.serves(member) })
}

// leader returns the first live voter, if a majority lives.
func (w *world) leader() raft.ID {
	voters := w.membership().Voters()
	total := len(voters)
	voters = slices.DeleteFunc(voters, func(member raft.Member) bool { return !w.alive(member) })
	if 2*len(voters) > total {
		return voters[0].ID
	}
	return 0
}

// visit logs in at an entry's address, and asks the etcd there.
func (w *world) visit(listing hostinfo.Listing, leader raft.ID) (hostinfo.Host, raft.View) {
	key := listing.Address + ":22"
	m := w.at(listing.Address)
	switch {
	case m == nil || m.ssh == "filtered" || m.ssh == "floating-only" && !m.Floating.Has(listing.Address):
		return hostinfo.Host{Key: key, Listing: listing, Problem: "SSH to " + listing.Address + " timed out"}, raft.View{}
	case m.ssh == "denied":
		problem := "SSH to " + listing.Address + " rejected every key"
		answer := hostinfo.Answered
		return hostinfo.Host{Key: key, Listing: listing, Problem: problem, Denied: true, Answer: answer}, raft.View{}
	case m.ssh == "otherKey" || m.ssh == "unknownKey":
		problem := "the host key of " + listing.Address + " is not the one on record"
		answer := hostinfo.Answer(m.ssh)
		return hostinfo.Host{Key: key, Listing: listing, Problem: problem, Denied: true, Answer: answer}, raft.View{}
	}
	host, view := m.Host, raft.View{Host: key, SelfBalancing: w.dqlite}
	host.Key, host.Listing = key, listing
	self, _ := w.membership().Member(m.Logged.MemberID)
	switch {
	case !m.EtcdRunning:
		view.Refused, view.Problem = true, "nothing listens on its client port"
	case m.hung:
		view.Problem = "its etcd did not answer"
	case m.alone:
		id := m.Logged.MemberID
		view.Identity, view.Leader, view.Committed, view.Followers = m.Logged, id, true, map[raft.ID]raft.Following{}
		view.Members = []raft.Member{{ID: id, Name: m.Hostname, PeerURLs: peerURLs(m.Addresses[0])}}
	case leader == 0 || !m.serves(self):
		view.Identity, view.Members, view.Problem = m.Logged, w.members, "its etcd has no leader"
	default:
		view.Identity, view.Members, view.Leader = m.Logged, w.members, leader
		view.Committed, view.Alarms = !self.Learner, w.alarms
		if self.ID == leader {
			view.Followers = map[raft.ID]raft.Following{}
			for _, member := range w.members {
				view.Followers[member.ID] = raft.Ignores
				if w.alive(member) {
					view.Followers[member.ID] = raft.Follows
				}
			}
		}
	}
	return host, view
}

// at returns the machine that answers at an address, if any.
func (w *world) at(address string) *machine {
	address = netname.Canonical(address)
	for _, m := range w.machines {
		if !m.off && (slices.Contains(m.Addresses, address) || slices.Contains(m.routes, address)) {
			return m
		}
	}
	return nil
}

// observe collects what CollectFacts and Snapshot would, and returns the views that it rests on.
func (w *world) observe() (observed.Findings, []raft.View) {
	findings := observed.Findings{Facts: observed.Facts{Cluster: "prod", APIAddress: w.apiAddress}}
	facts, snapshot := &findings.Facts, &findings.Snapshot
	var views []raft.View
	if !w.noHosts {
		leader := w.leader()
		for _, entry := range w.entries {
			host, view := w.visit(entry.value, leader)
			facts.Hosts, views = append(facts.Hosts, host), append(views, view)
		}
		snapshot.Etcd = quorum.Assess(facts.Hosts, views)
		for _, address := range identify.Unvisited(facts.Hosts, snapshot.Etcd) {
			host, view := w.visit(hostinfo.Listing{Address: address, Sibling: facts.Hosts[0].Key}, leader)
			snapshot.Found, views = append(snapshot.Found, host), append(views, view)
		}
		if len(snapshot.Found) > 0 {
			snapshot.Etcd = quorum.Assess(snapshot.Hosts(*facts), views)
		}
	}
	if snapshot.APIProblem = w.apiProblem; w.apiProblem == "" {
		snapshot.Objects = observed.Objects{
			Records: values(w.records), Nodes: values(w.nodes), Companions: values(w.companions),
			RecordsKept: !w.noRecords, Claim: w.claim, APIEndpoints: w.endpoints,
		}
	}
	return findings, views
}

func values[T any](items []*owned[T]) []T {
	all := make([]T, len(items))
	for i, item := range items {
		all[i] = item.value
	}
	return all
}

func peerURLs(address string) []string {
	if strings.Contains(address, ":") {
		address = "[" + address + "]"
	}
	return []string{"https://" + address + ":2380"}
}

// register writes a machine's objects, as it does when it starts. It takes over any of its name.
func (w *world) register(m *machine) {
	object := func(kind, name string) k8s.Object {
		return k8s.Object{Kind: kind, Name: strings.ToLower(name), UID: kind + "/" + strings.ToLower(name)}
	}
	companion := func(kind, name string, ofNode bool) {
		value := k8s.Companion{Object: object(kind, name), For: strings.ToLower(name), OfNode: ofNode}
		upsert(&w.companions, m, value, func(c k8s.Companion) string { return c.UID })
	}
	if m.NodeName != "" {
		node := k8s.Node{
			Object:      object("Node", m.NodeName),
			InternalIPs: m.Addresses[:1],
			Ready:       "True",
			Worker:      m.Worker,
			MachineID:   m.MachineID,
		}
		upsert(&w.nodes, m, node, func(n k8s.Node) string { return n.UID })
		companion("Lease", m.NodeName, true)
	}
	if !m.Worker {
		companion("ControlNode", m.Hostname, false)
	}
	if !m.Worker && !w.noRecords {
		record := k8s.Record{
			Object: object("EtcdMember", m.Hostname), MemberID: m.id, PeerAddress: m.PeerAddress, Joined: "True",
		}
		upsert(&w.records, m, record, func(r k8s.Record) string { return r.UID })
	}
}

func upsert[T any](items *[]*owned[T], owner *machine, value T, uid func(T) string) {
	*items = slices.DeleteFunc(*items, func(item *owned[T]) bool { return uid(item.value) == uid(value) })
	*items = append(*items, &owned[T]{value, owner})
}

// ownerOf returns the machine that uses an object.
func (w *world) ownerOf(object k8s.Object) *machine {
	return cmp.Or(
		ownerIn(w.records, func(r k8s.Record) bool { return r.UID == object.UID }),
		ownerIn(w.nodes, func(n k8s.Node) bool { return n.UID == object.UID }),
		ownerIn(w.companions, func(c k8s.Companion) bool { return c.UID == object.UID }))
}

func ownerIn[T any](items []*owned[T], is func(T) bool) *machine {
	for _, item := range items {
		if is(item.value) {
			return item.owner
		}
	}
	return nil
}
