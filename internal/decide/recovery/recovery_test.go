package recovery_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/decide/recovery"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// cluster has a host for each word, from cp1 on. A number is a member that answers with that committed index, and
// "L" before it makes that a learner.
func cluster(states string) observed.Findings {
	var hosts []hostinfo.Host
	var views []raft.View
	var members []raft.Member
	for i, state := range strings.Fields(states) {
		name, address := fmt.Sprint("cp", i+1), fmt.Sprint("192.0.2.", i+1)
		identity := raft.Identity{ClusterID: 0xabc, MemberID: raft.ID(0xc1 + i)}
		members = append(members, raft.Member{
			ID: identity.MemberID, Name: name, PeerURLs: []string{"https://" + address + ":2380"}, Learner: state[0] == 'L',
		})
		host := hostinfo.Host{Key: address + ":22", Listing: hostinfo.Listing{Address: address}}
		view := raft.View{Host: host.Key}
		switch state {
		case "off":
			host.Problem = "no answer"
		case "denied":
			host.Problem, host.Denied, host.Answer = "no login", true, hostinfo.Answered
		case "rekeyed":
			host.Problem, host.Answer = "another host key", hostinfo.OtherKey
		case "blank":
			host.Hostname = name
		case "stopped":
			host.Hostname, host.Distribution, host.Logged, view.Refused = name, "k0s", identity, true
		default:
			host.Hostname, host.Distribution, host.Logged, host.EtcdRunning = name, "k0s", identity, true
			view.Identity, view.Committed = identity, state == "healthy"
			_, _ = fmt.Sscan(strings.TrimPrefix(state, "L"), &view.Index) // a healthy one needs none
		}
		hosts, views = append(hosts, host), append(views, view)
	}
	for i := range views {
		if views[i].Identity.MemberID != 0 {
			views[i].Members = members
		}
	}
	return observed.Findings{
		Facts: observed.Facts{Hosts: hosts}, Snapshot: observed.Snapshot{Etcd: quorum.Assess(hosts, views)},
	}
}

func TestChoose(t *testing.T) {
	for _, c := range []struct{ states, lost, want string }{
		{"7 off off", "cp2 cp3", "cp1"},
		{"7 off off", "192.0.2.3 CP2", "cp1"},
		{"off 7", "cp1", "cp2"},
		{"7 off 9 off off", "cp2 cp4 cp5", "cp3"},
		{"stopped off 9 off off", "cp2 cp4 cp5", "cp3"},
		{"L9 7 off off", "cp3 cp4", "cp2"},
		{"7 blank off", "cp2 cp3", "cp1"},
		{"stopped off off", "192.0.2.2 192.0.2.3", "cp1"},

		{"healthy healthy off", "cp3", "QuorumNotLost"},
		{"7 stopped off", "cp3", "MajorityRemains"},
		{"7 stopped off", "cp2 cp3", "MajorityRemains"},
		{"7 7 off", "cp3", "MajorityRemains"},
		{"stopped stopped off", "192.0.2.3", "MajorityRemains"},
		{"7 off off", "", "VotersUnaccounted"},
		{"7 off off", "cp2 cp2", "VotersUnaccounted"},
		{"7 blank off", "cp3", "VotersUnaccounted"},
		{"7 off off", "cp2 cp3 cp9", "LostHostUnknown"},
		{"7 off off", "cp1 cp2 cp3", "LostHostAnswers"},
		{"7 denied off", "cp2 cp3", "LostHostAnswers"},
		{"7 rekeyed off", "cp2 cp3", "LostHostAnswers"},
		{"7 stopped off off off", "cp2 cp3 cp4 cp5", "LostHostAnswers"},
		{"L9 off off", "cp2 cp3", "NoVoterRemains"},
		{"off off", "192.0.2.1 192.0.2.2", "NoVoterRemains"},
	} {
		choice, why := recovery.Choose(cluster(c.states), strings.Fields(c.lost))
		got := choice.Survivor.Hostname
		if why != nil {
			got = reason.Name(why.Facts)
		}
		if got != c.want {
			t.Errorf("%q with %q lost: got %s, want %s", c.states, c.lost, got, c.want)
		}
	}
}
