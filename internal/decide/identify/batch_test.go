package identify_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

func planBatch(w *world, batch op.Request) ([]op.Plan, *op.Refusal) {
	var looks []observed.Findings
	for _, host := range batch.Hosts {
		findings, _ := w.observe()
		findings.Request = batch.Only(host, batch.Gone)
		looks = append(looks, findings)
	}
	parts, refusal := identify.PlanBatch(batch, looks)
	for i, part := range parts {
		if _, refusal := withDependants(looks[0], part, parts[:i]); refusal != nil {
			return nil, writer.Refusal(refusal)
		}
	}
	return parts, writer.Refusal(refusal)
}

func TestABatchIsOrderedAndJudgedAsAWhole(t *testing.T) {
	for name, c := range map[string]struct{ story, hosts, flags, want string }{
		"the leader goes last":        {"controllers 5", "cp1 cp4", "", "cp4, cp1"},
		"the dead go first":           {"controllers 5; host cp5 off", "cp2 cp5", "--gone --reset", "cp5, cp2"},
		"a stopped one needs no flag": {"controllers 5; host cp5 stopped", "cp2 cp5", "", "cp5, cp2"},
		"workers go before voters":    {"controllers 3; join w1 address=10.0.0.11", "cp2 w1", "", "w1, cp2"},
		"a begun removal goes first":  {"controllers 5; claim cp1 held", "cp4 cp1", "", "cp1, cp4"},
		"one is gone already":         {"controllers 5; member cp5 removed", "cp4 cp5", "", "cp5, cp4"},
		"down to one, with consent":   {"controllers 3", "cp2 cp3", "--allow-single", "cp2, cp3"},

		"down to one": {"controllers 3", "cp2 cp3", "",
			"SingleVoterLeft.*cp3.*after the removal of cp2.*" +
				"unseat remove cp2 cp3 -c prod.yaml --member-id b2 --member-id c3 --allow-single$"},
		"consent keeps every flag": {"controllers 3; host cp3 off", "cp2 cp3", "--gone --reset",
			"SingleVoterLeft.*unseat remove cp2 cp3 .*--gone --reset --allow-single$"},
		"all of them": {"controllers 3", "cp1 cp2 cp3", "--allow-single",
			"LastVoter.*cp1.*after the removal of cp2, cp3"},
		"a dead one stays": {"controllers 5; host cp5 off", "cp3 cp4", "",
			"OtherVoterDown.*unseat remove cp5 .*--gone.*unseat remove cp3 cp4 .*--allow-degraded$"},
		"too few would be healthy": {"controllers 5; host cp5 off", "cp2 cp3 cp4", "--allow-degraded",
			"WouldLoseQuorum.*cp4"},
		"a dead one needs --gone": {"controllers 5; host cp5 off", "cp4 cp5", "",
			"HostUnreachable.*unseat remove cp4 cp5 .*--member-id d4 --member-id e5 --gone$"},
		"no SSH is not gone": {"controllers 5; host cp5 ssh=filtered", "cp4 cp5", "--gone",
			"HostAlive"},
		"one host by two names": {"controllers 5", "cp4 10.0.0.4", "",
			"BadRequest.*the same host"},
		"a typing error": {"controllers 5", "cp4 cp55", "",
			"UnknownHost.*cp55"},
		"together they are the API": {
			"controllers 5; cluster - api=api.example.org endpoints=10.0.0.4,10.0.0.5", "cp4 cp5", "", "EndpointIsTarget.*cp5"},
	} {
		t.Run(name, func(t *testing.T) {
			var w world
			for line := range strings.SplitSeq(c.story, ";") {
				w.apply(line)
			}
			batch := parseRequest(strings.Fields(c.flags))
			batch.Hosts = strings.Fields(c.hosts)
			var got string
			if parts, refusal := planBatch(&w, batch); refusal != nil {
				got = fmt.Sprint(refusal, refusal.Evidence, refusal.Next)
			} else {
				got = op.Combine(parts).Subject.Name
			}
			if !regexp.MustCompile("(?s)^" + c.want).MatchString(got) {
				t.Errorf("got %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestAPinnedBatchLeavesAloneWhoeverHasTakenAName(t *testing.T) {
	var w world
	w.apply("controllers 5")
	w.apply("join w1 address=10.0.0.11")
	batch := op.Request{Hosts: []string{"cp4", "cp5", "w1"}, MemberIDs: []raft.ID{0xe5, 0xd4}}
	if parts, refusal := planBatch(&w, batch); len(parts) != 3 {
		t.Fatalf("with the right IDs: %v", refusal)
	}
	batch.MemberIDs[0] = 0xe50
	_, refusal := planBatch(&w, batch)
	if refusal == nil || refusal.Code != codes.Ambiguous || !strings.Contains(refusal.Message, "cp5 is member e5") {
		t.Errorf("with the ID of an earlier cp5: %v", refusal)
	}
}

func TestAPinnedBatchLeavesAloneASuccessorThatIsNoMember(t *testing.T) {
	for name, c := range map[string]struct{ story, dispute string }{
		"nothing has taken its name": {"host cp5 stopped", ""},
		"a worker": {
			"host cp5 off; entry cp5 deleted; node cp5 deleted; cr cp5 deleted; join w5 address=10.0.0.15 hostname=cp5",
			"none of the hosts is member e5",
		},
		"a controller in mid-join": {"host cp5 stopped no-data", "may be a successor"},
	} {
		var w world
		for line := range strings.SplitSeq("controllers 5; member cp5 removed; claim cp5 done; "+c.story, "; ") {
			w.apply(line)
		}
		batch := op.Request{Hosts: []string{"cp4", "cp5"}, MemberIDs: []raft.ID{0xd4, 0xe5}, Reset: true}
		_, refusal := planBatch(&w, batch)
		if (refusal == nil) != (c.dispute == "") || refusal != nil && !strings.Contains(refusal.Message, c.dispute) {
			t.Errorf("%s: got %v, want %q", name, refusal, c.dispute)
		}
	}
}

// Each part runs only if fresh facts give the digest that was foreseen, so the simulation must be exact.
func TestEachPartOfABatchIsThePlanThatItsTurnWillFind(t *testing.T) {
	random, planned := rand.New(rand.NewPCG(6, 6)), 0
	for range 300 {
		var w world
		size := 3 + random.IntN(5)
		story := []string{fmt.Sprint("controllers ", size)}
		for _, i := range random.Perm(size)[:random.IntN(3)] {
			story = append(story, fmt.Sprintf("host cp%d %s", i+1, []string{"off", "stopped"}[random.IntN(2)]))
		}
		for _, line := range story {
			w.apply(line)
		}
		batch := op.Request{
			Cluster: "prod", Gone: true, Reset: random.IntN(2) == 0, AllowSingle: true, AllowDegraded: random.IntN(2) == 0,
		}
		for _, i := range random.Perm(size)[:2+random.IntN(size-2)] {
			batch.Hosts = append(batch.Hosts, fmt.Sprint("cp", i+1))
		}
		parts, _ := planBatch(&w, batch)
		for _, part := range parts {
			findings, _ := w.observe()
			findings.Request = batch.Part(part)
			if plan, refusal := planInWords(findings); refusal != nil || plan.Digest != part.Digest {
				t.Fatalf("%q, %s: foresaw %s\nfound %s %v",
					story, writer.RemoveCommand(batch), summary(part), summary(plan), refusal)
			}
			name := part.Subject.Name
			for _, line := range []string{"member %s removed", "cr %s deleted", "node %s deleted"} {
				w.apply(fmt.Sprintf(line, name))
			}
			if part.Host != nil {
				w.apply("host " + name + " stopped")
			}
			w.companions = slices.DeleteFunc(w.companions, func(c *owned[k8s.Companion]) bool { return c.owner.handle == name })
			planned++
		}
	}
	if planned < 200 {
		t.Fatalf("only %d parts were planned", planned)
	}
}
