package claim_test

import (
	"testing"
	"time"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

func TestARecoverySupersedesOnlyAHolderFromBeforeIt(t *testing.T) {
	planned, members := time.Unix(1000, 0), raft.Membership{Members: []raft.Member{{ID: 0xd1}}}
	job := op.Job{Holder: claims.Holder{Run: "removal"}}
	heldSince := func(second int64, member raft.ID) claims.Claim {
		hold := claims.Hold{Holder: job.Holder, Since: time.Unix(second, 0), Sends: []string{"open"}}
		hold.Subject.MemberID = member
		return claims.Claim{Epoch: 5, Hold: &hold}
	}

	job.Plan.Subject.MemberID, job.Plan.Membership.Members = 0xc1, []raft.Member{{ID: 0xc1}, {ID: 0xc2}}
	if claim.Left(heldSince(999, 0xc1), job, members) {
		t.Error("the old run takes the recovery for its own success")
	}
	reset := claim.Reset(heldSince(999, 0xc1), "recovery", planned, members)
	_, standing := claim.Abort(reset, job, members)
	if reset.Hold != nil || reset.Epoch <= 5 || standing != op.TakenOver || claim.CheckCleanup(reset, job) == nil {
		t.Errorf("the old run may go on, with the claim %+v", reset)
	}
	reset.Hold = heldSince(999, 0xc1).Hold
	if again := claim.Reset(reset, "recovery", planned, members); again.Hold == nil || again.Epoch != reset.Epoch {
		t.Errorf("a late attempt has made it %+v", again)
	}
	for _, later := range []claims.Claim{heldSince(1001, 0), heldSince(999, 0xd1)} {
		if got := claim.Reset(later, "recovery", planned, members); got.Hold == nil || got.Epoch != 5 {
			t.Errorf("the hold %+v of the new cluster was taken", later.Hold)
		}
	}
}
