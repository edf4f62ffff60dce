package raft_test

import (
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/raft"
)

func TestDiff(t *testing.T) {
	fresh := func() raft.Membership {
		return raft.NewMembership(0xc1, []raft.Member{
			{ID: 0xb2, Name: "cp2", PeerURLs: []string{"https://10.0.0.2:2380"}, Learner: true},
			{ID: 0xa1, Name: "cp1", PeerURLs: []string{"https://10.0.0.1:2380", "https://cp1:2380"}},
		})
	}
	for want, change := range map[string]func(*raft.Membership){
		"": func(m *raft.Membership) {
			m.Members[0] = raft.Member{
				ID:         0xa1,
				Name:       "renamed",
				PeerURLs:   []string{"https://cp1:2380", "https://10.0.0.1:2380"},
				ClientURLs: []string{"https://cp1:2379"},
			}
		},
		"the cluster ID was c1 and is now c2": func(m *raft.Membership) {
			m.ClusterID = 0xc2
		},
		"member b2 (cp2 at 10.0.0.2) was removed": func(m *raft.Membership) {
			m.Members = m.Members[:1]
		},
		"member b2 (cp2 at 10.0.0.2) was promoted to a voter": func(m *raft.Membership) {
			m.Members[1].Learner = false
		},
		"member a1 (cp1 at 10.0.0.1, cp1) no longer votes": func(m *raft.Membership) {
			m.Members[0].Learner = true
		},
		"member b2 (cp2 at 10.0.0.2) moved to https://10.0.0.2:99": func(m *raft.Membership) {
			m.Members[1].PeerURLs[0] = "https://10.0.0.2:99"
		},
		"member b2 (cp2 at 10.0.0.2) was removed; member d4 (cp2 at 10.0.0.2) was added": func(m *raft.Membership) {
			m.Members[1].ID = 0xd4
		},
	} {
		now := fresh()
		change(&now)
		if got := strings.Join(fresh().Diff(now), "; "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
