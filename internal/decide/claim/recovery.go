package claim

import (
	"time"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/raft"
)

// lostEpochs is more than the holders that a claim can have had in the writes that a recovery has lost. The hosts'
// fences remember those.
const lostEpochs = 1000

// afterRecovery is the round under which a recovery is on record. No removal has it.
const afterRecovery = -2

// Reset frees a claim that has come with the data of a recovery, which was planned at that time. The holder's run may
// still go on, and is told that it was superseded. No request of it can commit, since all members are new.
func Reset(c claims.Claim, recovery string, planned time.Time, members raft.Membership) claims.Claim {
	by := claims.Holder{Run: recovery, Round: afterRecovery}
	if WasReset(c, recovery) {
		return c
	}
	if hold := c.Hold; hold != nil {
		if hold.Since.After(planned) || members.Has(hold.Subject.MemberID) {
			return retire(c, by, claims.Finished) // it is a run's in the new cluster
		}
		c = retire(c, hold.Holder, claims.Superseded)
	}
	c.Hold, c.Epoch = nil, c.Epoch+lostEpochs
	return retire(c, by, claims.Finished)
}

// WasReset reports whether [Reset] has been applied for a recovery.
func WasReset(c claims.Claim, recovery string) bool {
	return fate(c, claims.Holder{Run: recovery, Round: afterRecovery}) != ""
}
