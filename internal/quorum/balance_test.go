package quorum_test

import (
	"testing"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/quorum"
)

// Each letter is a member of a dqlite cluster: a voter or a stand-by, in lower case if dead. The first one goes.
func TestAStoreThatDealsOutItsOwnVotes(t *testing.T) {
	for members, want := range map[string]struct {
		voters, healthy int
		refusal         cluster.Code
	}{
		"VVVS":  {3, 3, ""},
		"VVVs":  {2, 2, ""},
		"vVVSS": {3, 3, ""},
		"SVVV":  {3, 3, ""},
		"VVV":   {1, 1, cluster.SingleVoterLeft},
		"SVV":   {1, 1, cluster.SingleVoterLeft},
		"SV":    {1, 1, ""},
		"VS":    {0, 0, cluster.LastVoter},
		"VvVS":  {3, 2, cluster.WouldLoseQuorum}, // a stand-by's vote does not count before it has one
	} {
		etcd := cluster.Etcd{Membership: cluster.Membership{ClusterID: 1, SelfBalancing: true}, Quorum: true, Conditions: map[cluster.ID]cluster.Condition{}}
		for i, letter := range members {
			id, health := cluster.ID(i+1), cluster.Healthy
			if letter >= 'a' {
				health = cluster.Dead
			}
			etcd.Members = append(etcd.Members, cluster.Member{ID: id, Learner: letter == 'S' || letter == 's'})
			etcd.Conditions[id] = cluster.Condition{Health: health}
		}
		var code cluster.Code
		if _, refusal := (quorum.Case{Etcd: etcd, Target: 1}).Judge(); refusal != nil {
			code = refusal.Code
		}
		if after := quorum.Tolerance(etcd, 1); after.Voters != want.voters || after.Healthy != want.healthy || code != want.refusal {
			t.Errorf("%s: got %s and refusal %q, want %+v", members, after, code, want)
		}
	}
}
