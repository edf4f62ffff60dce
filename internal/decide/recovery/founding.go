package recovery

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/recovering"
)

// leastLead is how far the new revision is ahead of the data's, even if the clock says otherwise.
const leastLead = 10_000_000

// Founding returns the new membership. Each attempt of a run arrives at the same one.
//
// Every member has a new ID, so that no old data and no command of an earlier removal can pass for it.
//
// The revision is the time in microseconds, and the term that in seconds. No cluster advances either as fast, so both
// are beyond any that a client or a lost member has seen. A fixed step would not be, if a backup is restored twice.
func Founding(job op.Job, contents recovering.Contents) recovering.Founding {
	plan := job.Plan.Recovery
	founding := recovering.Founding{
		ClusterID: plan.ClusterID,
		Revision:  max(plan.At.UnixMicro(), contents.Revision+leastLead),
		Term:      uint64(max(plan.At.Unix(), 0)),
	}
	for _, member := range job.Plan.Membership.Members {
		founding.Removed = append(founding.Removed, member.ID)
	}
	for _, survivor := range plan.Survivors {
		old := survivor.Member
		founding.Members = append(founding.Members, raft.Member{
			ID: idFrom(fmt.Sprint(job.Holder.Run, old.PeerURLs)), Name: old.Name, PeerURLs: old.PeerURLs,
		})
		if id := survivor.Host.Logged.MemberID; id != 0 {
			founding.Removed = append(founding.Removed, id)
		}
	}
	return founding
}

func idFrom(text string) raft.ID {
	sum := sha256.Sum256([]byte(text))
	return raft.ID(binary.BigEndian.Uint64(sum[:]))
}

// Unwell lists how a recovered cluster falls short of its plan. Members that have joined since are no fault.
func Unwell(plan recovering.Plan, etcd observed.Etcd) (problems []string) {
	for _, peer := range plan.Peers() {
		i := slices.IndexFunc(etcd.Members, func(member raft.Member) bool { return slices.Contains(member.PeerURLs, peer) })
		if i < 0 {
			problems = append(problems, "no member at "+netname.URLHost(peer)+" has answered")
		} else if condition := etcd.Condition(etcd.Members[i].ID); condition.Health != raft.Healthy {
			problems = append(problems, fmt.Sprintf("member %s is not healthy: %s", etcd.Members[i], condition.Reason))
		}
	}
	for _, lost := range plan.Lost {
		if member, listed := etcd.Member(lost.MemberID); listed {
			problems = append(problems, fmt.Sprintf("the lost member %s is still listed", member))
		}
	}
	return problems
}
