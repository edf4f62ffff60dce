package quorum

import (
	"slices"

	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// Tolerance returns how many failures the cluster survives without the given member.
// With zero, that is the cluster as it is.
func Tolerance(etcd observed.Etcd, without raft.ID) op.Tolerance {
	etcd = Without(etcd, without)
	return toleranceOf(len(etcd.Voters()), len(Survivors(etcd, 0)))
}

// WithVoter returns the tolerance once one more healthy voter has joined.
func WithVoter(before op.Tolerance) op.Tolerance {
	return toleranceOf(before.Voters+1, before.Healthy+1)
}

// AllHealthy returns the tolerance of so many healthy voters.
func AllHealthy(voters int) op.Tolerance { return toleranceOf(voters, voters) }

func toleranceOf(voters, healthy int) op.Tolerance {
	return op.Tolerance{Voters: voters, Healthy: healthy, Quorum: majority(voters), Spare: healthy - majority(voters)}
}

// Without returns the cluster as it will be once a member has left.
func Without(etcd observed.Etcd, id raft.ID) observed.Etcd {
	if !etcd.Has(id) {
		return etcd
	}
	etcd.Members = slices.DeleteFunc(slices.Clone(etcd.Members), func(m raft.Member) bool { return m.ID == id })
	if etcd.SelfBalancing {
		assignVotes(etcd)
	}
	return etcd
}

// assignVotes gives the votes out as dqlite will: three, or one among fewer members, and to the healthy
// first. Which stand-by it will choose cannot be known, but how many can.
func assignVotes(etcd observed.Etcd) {
	votes := 3
	if len(etcd.Members) < votes {
		votes = 1
	}
	standBys := slices.DeleteFunc(slices.Clone(etcd.Members), func(member raft.Member) bool {
		return !member.Learner || etcd.Condition(member.ID).Health != raft.Healthy || votes == 1
	})
	candidates := slices.Concat(Survivors(etcd, 0), standBys, Unhealthy(etcd, 0))
	voters := raft.Membership{Members: candidates[:min(votes, len(candidates))]}
	for i, member := range etcd.Members {
		etcd.Members[i].Learner = !voters.Has(member.ID)
	}
}

func majority(voters int) int { return voters/2 + 1 }
