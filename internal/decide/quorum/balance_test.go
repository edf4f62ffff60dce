package quorum_test

import (
	"testing"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
)

// Each letter is a member of a dqlite cluster: a voter or a stand-by, in lower case if dead. The first one goes.
func TestAStoreThatAssignsItsOwnVotes(t *testing.T) {
	for members, want := range map[string]struct {
		voters, healthy int
		refusal         codes.Code
	}{
		"VVVS":  {3, 3, ""},
		"VVVs":  {2, 2, ""},
		"vVVSS": {3, 3, ""},
		"SVVV":  {3, 3, ""},
		"VVV":   {1, 1, codes.SingleVoterLeft},
		"SVV":   {1, 1, codes.SingleVoterLeft},
		"SV":    {1, 1, ""},
		"VS":    {0, 0, codes.LastVoter},
		"VvVS":  {3, 2, codes.WouldLoseQuorum}, // a stand-by's vote does not count before it has one
	} {
		etcd := observed.Etcd{
			Membership: raft.Membership{ClusterID: 1, SelfBalancing: true},
			Quorum:     true,
			Conditions: map[raft.ID]raft.Condition{},
		}
		for i, letter := range members {
			id, health := raft.ID(i+1), raft.Healthy
			if letter >= 'a' {
				health = raft.Dead
			}
			etcd.Members = append(etcd.Members, raft.Member{ID: id, Learner: letter == 'S' || letter == 's'})
			etcd.Conditions[id] = raft.Condition{Health: health}
		}
		var code codes.Code
		if _, refusal := (quorum.Case{Etcd: etcd, Target: 1}).Judge(); refusal != nil {
			code = refusal.Code
		}
		after := quorum.Tolerance(etcd, 1)
		if after.Voters != want.voters || after.Healthy != want.healthy || code != want.refusal {
			t.Errorf("%s: got %+v and refusal %q, want %+v", members, after, code, want)
		}
	}
}
