package recovery_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/decide/recovery"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/model/recovering"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// read is [cluster] once the survivors' files have been read. Each word may end in "/" and how its log is:
// "TERM.INDEX", "damaged", or "none" on a host that has lost its data. Its revision is its index.
func read(states, lost string) recovery.Case {
	var plain, logs []string
	var members []raft.Member
	for i, word := range strings.Fields(states) {
		state, log, _ := strings.Cut(word, "/")
		plain, logs = append(plain, state), append(logs, log)
		members = append(members, raft.Member{
			Learner: state[0] == 'L',
			ID:      raft.ID(0xc1 + i), Name: fmt.Sprint("cp", i+1),
			PeerURLs: []string{fmt.Sprintf("https://192.0.2.%d:2380", i+1)},
		})
	}
	c := recovery.Case{Findings: cluster(strings.Join(plain, " ")), Seen: map[string]recovering.Seen{}}
	c.Request = op.Request{Recover: true, Lost: strings.Fields(lost)}
	for i := range c.Facts.Hosts {
		host := &c.Facts.Hosts[i]
		if host.Distribution == "" {
			continue
		}
		host.Service, host.Authority, host.PeerAddress = &hostinfo.Service{}, "ours", host.Listing.Address
		var seen recovering.Seen
		if _, err := fmt.Sscanf(logs[i], "%d.%d", &seen.Log.Term, &seen.Log.Last); err != nil {
			seen.Problem = logs[i]
		}
		if logs[i] == "none" {
			host.Logged = raft.Identity{}
		}
		seen.Contents = &recovering.Contents{Members: members, Revision: int64(seen.Log.Last)}
		c.Seen[host.Key] = seen
	}
	return c
}

// outcome is the refusal, or the survivors with a star at the source, and whether no write can be lost.
func outcome(c recovery.Case) string {
	plan, why := c.Plan(noon)
	if why != nil {
		return reason.Name(why.Facts)
	}
	var words []string
	for _, survivor := range plan.Recovery.Survivors {
		if words = append(words, survivor.Host.Hostname); survivor.Host.Key == plan.Recovery.Source {
			words[len(words)-1] += "*"
		}
	}
	if plan.Remarks[0].(reason.WritesAtStake).Complete {
		words = append(words, "complete")
	}
	return strings.Join(words, " ")
}

func TestPlan(t *testing.T) {
	for _, c := range []struct{ states, lost, want string }{
		{"7/2.7 off off", "cp2 192.0.2.3", "cp1*"},
		{"off 7/2.7", "CP1", "cp2* complete"},
		{"7/2.7 7/2.9 off off", "cp3 cp4", "cp1 cp2* complete"},
		{"9/2.9 stopped/2.12 off off off", "cp3 cp4 cp5", "cp1 cp2*"},
		{"9/2.20 9/3.10 off off off", "cp3 cp4 cp5", "cp1 cp2*"},
		{"stopped/2.7 off off", "cp2 cp3", "cp1*"},
		{"L9/2.9 7/2.7 off off", "cp3 cp4", "cp2*"},
		{"7/2.7 stopped/none off", "cp3", "cp1* cp2"},
		{"7/2.7 stopped/none off", "cp2 cp3", "cp1*"},
		{"stopped/damaged 7/2.7 off", "cp3", "cp1 cp2*"},
		{"7/2.7 stopped/damaged off off", "cp3 cp4", "cp1* cp2"},
		{"7/2.7 blank off", "cp2 cp3", "cp1*"},

		{"healthy/2.7 healthy/2.7 off", "cp3", "QuorumNotLost"},
		{"7/2.7 stopped/2.7 off", "cp3", "MajorityRemains"},
		{"7/2.7 stopped/2.7 off", "cp2 cp3", "MajorityRemains"},
		{"stopped/2.7 stopped/2.7 off", "cp3", "MajorityRemains"},
		{"stopped/2.7", "", "MajorityRemains"},
		{"7/2.7 off off", "cp2", "VotersUnaccounted"},
		{"7/2.7 blank off", "cp3", "VotersUnaccounted"},
		{"7/2.7 off off", "cp2 cp3 cp9", "LostHostUnknown"},
		{"7/2.7 denied off", "cp2 cp3", "LostHostAnswers"},
		{"7/2.7 7/2.7 off off off", "cp2 cp3 cp4 cp5", "LostHostAnswers"},
		{"7/damaged stopped/2.7 off", "cp3", "RunningMemberUnread"},
		{"stopped/damaged off off", "192.0.2.2 192.0.2.3", "NoUsableData"},
		{"L9/2.9 off off", "192.0.2.2 192.0.2.3", "NoVoterRemains"},
	} {
		if got := outcome(read(c.states, c.lost)); got != c.want {
			t.Errorf("%q with %q lost: got %s, want %s", c.states, c.lost, got, c.want)
		}
	}
}

func TestAListedControllerThatTheSurvivorHasNeverHeardOfMustBeNamed(t *testing.T) {
	c := read("7/2.7 off", "cp2")
	c.Facts.Hosts = append(c.Facts.Hosts,
		hostinfo.Host{Key: "192.0.2.9:22", Listing: hostinfo.Listing{Address: "192.0.2.9"}, Problem: "no answer"})
	if got := outcome(c); got != "VotersUnaccounted" {
		t.Errorf("got %s", got)
	}
	// It may have joined after the survivor's last entry, and have made a majority without it.
	if c.Request.Lost = append(c.Request.Lost, "192.0.2.9"); outcome(c) != "cp1*" {
		t.Errorf("with it named, got %s", outcome(c))
	}
}

func TestHostsThatShareAnAddressAreToldApart(t *testing.T) {
	c := read("7/2.7 off off", "")
	for i := range c.Facts.Hosts {
		listing := &c.Facts.Hosts[i].Listing
		listing.Address, listing.PrivateAddress = "198.51.100.1", listing.Address
	}
	_, why := c.Plan(noon)
	for _, voter := range why.Facts.(reason.VotersUnaccounted).Unnamed {
		c.Request.Lost = append(c.Request.Lost, voter.Argument)
	}
	plan, why := c.Plan(noon)
	if why != nil || len(plan.Recovery.Lost) != 2 || plan.Recovery.Lost[0].Is(c.Facts.Hosts[0]) {
		t.Errorf("with %v lost: %v", c.Request.Lost, why)
	}
}

func TestNoVoterThatAnswersIsLeftOut(t *testing.T) {
	c := read("7/2.7 off off stopped/2.9 stopped/2.9", "cp2 cp3")
	c.Snapshot.Etcd.Members = c.Snapshot.Etcd.Members[:3] // cp1 has never heard of the last two
	if got := outcome(c); got != "MajorityRemains" {
		t.Errorf("with a survivor that lags, got %s", got)
	}
	c = read("7/2.7 stopped/2.9 off", "cp3")
	if c.Facts.Hosts[1].Service = nil; outcome(c) != "VoterWithoutService" {
		t.Errorf("with a voter that has no service, got %s", outcome(c))
	}
}

func TestTheOtherMembersOfABackupAreLookedFor(t *testing.T) {
	c := read("stopped/none off", "192.0.2.2")
	c.Request.FromBackup, c.Backup = "file", &recovering.Backup{}
	c.Backed = *read("7/2.7 7/2.7 7/2.7", "").Seen["192.0.2.1:22"].Contents
	c.Backed.Authorities = []string{"ours"}
	if plan, why := c.Plan(noon); why != nil || fmt.Sprint(plan.Recovery.Former) != "[cp3 (192.0.2.3)]" {
		t.Errorf("got %+v, %v", plan.Recovery, why)
	}
}

func TestAnOpenChangeOfMembersMayHaveLetTheOthersGoOnAlone(t *testing.T) {
	c := read("7/2.7 off", "cp2")
	c.Seen["192.0.2.1:22"] = recovering.Seen{Log: recovering.Log{Term: 2, Last: 7, Changing: true}}
	if got := outcome(c); got != "cp1*" {
		t.Errorf("got %s", got)
	}
}

func TestPlanFromABackup(t *testing.T) {
	ours := recovering.Contents{Authorities: []string{"front proxy", "ours"}}
	encrypted := func(id raft.ID, peer string) recovering.Contents {
		return recovering.Contents{Members: []raft.Member{{ID: id, PeerURLs: []string{peer}}}}
	}
	for _, c := range []struct {
		states string
		backed recovering.Contents
		want   string
	}{
		{"stopped/none stopped/damaged off", ours, "cp1 cp2"},
		{"stopped/2.10 stopped/2.3 off", ours, "cp1 cp2"},
		{"stopped/none stopped/2.11 off", ours, "SurvivorNewerThanBackup"},
		{"healthy/2.1 healthy/2.1 off", ours, "QuorumNotLost"},
		{"stopped/none denied off", ours, "VotersUnaccounted"},
		{"stopped/damaged stopped/none off", recovering.Contents{Authorities: []string{"theirs"}}, "BackupOfOtherCluster"},
		{"stopped/damaged stopped/none off", encrypted(0xc1, "https://192.0.2.1:2380"), "cp1 cp2"},
		{"stopped/damaged stopped/none off", encrypted(0xe1, "https://192.0.2.1:2380"), "BackupOfOtherCluster"},
		{"stopped/none stopped/none off", encrypted(0xe1, "https://192.0.2.1:2380"), "cp1 cp2"},
		{"stopped/none stopped/none off", encrypted(0xe1, "https://198.51.100.1:2380"), "BackupOfOtherCluster"},
	} {
		given := read(c.states, "192.0.2.3")
		given.Request.FromBackup, given.Backup, given.Backed = "file", &recovering.Backup{Revision: 10}, c.backed
		if got := outcome(given); got != c.want {
			t.Errorf("%q from %+v: got %s, want %s", c.states, c.backed, got, c.want)
		}
	}
}

func TestFounding(t *testing.T) {
	plan, _ := read("7/2.7 7/2.9 off off", "cp3 cp4").Plan(noon)
	found := func(run string, revision int64) recovering.Founding {
		return recovery.Founding(op.Job{Plan: plan, Holder: claims.Holder{Run: run}}, recovering.Contents{Revision: revision})
	}
	founding := found("a", 9)
	for id := raft.ID(0xc1); id <= 0xc4; id++ {
		if !slices.Contains(founding.Removed, id) || (raft.Membership{Members: founding.Members}).Has(id) {
			t.Errorf("member %s is not barred by %+v", id, founding)
		}
	}
	first := founding.Members[0].ID
	if first == founding.Members[1].ID || first != found("a", 9).Members[0].ID || first == found("b", 9).Members[0].ID {
		t.Errorf("the IDs are not one for each run and member: %+v", founding.Members)
	}
	ahead := noon.Add(time.Hour).UnixMicro()
	if founding.Revision != noon.UnixMicro() || found("a", ahead).Revision <= ahead {
		t.Errorf("the revision is %d, and %d for data that is ahead of the clock",
			founding.Revision, found("a", ahead).Revision)
	}
}
