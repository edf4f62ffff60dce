package removal

import (
	"context"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// Abandon ends the hold that an operator has seen, on its holder's behalf: it takes the claim over,
// and undoes what the hold records. The job's plan needs only the subject and the hosts.
//
// With force, the claim is freed even if that cannot be done, or a request may still commit.
func (r Removal) Abandon(ctx context.Context, seen claims.Hold, force bool) (op.Report, error) {
	api, err := r.Cluster.Kubernetes.API(ctx, r.withTarget())
	if err != nil {
		return op.Report{}, err
	}
	seized, err := api.ChangeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
		hold := claim.Own(current, seen.Holder)
		switch {
		case hold == nil:
			return current, reason.Of(reason.ClaimChangedHands{})
		case hold.Phase() == claims.Leaving && !force:
			return current, reason.Of(reason.RemovalMayCommit{Hold: withoutFacts(*hold), Store: r.Plan.Membership.Store()})
		}
		return orRefused(claim.Seize(current, r.Job, hold.Since))
	})
	if err != nil {
		return op.Report{}, err
	}

	r.Epoch = seized.Epoch
	report, err := r.Undo(ctx, true)
	switch {
	case err != nil:
	case report.Standing == op.TakenOver:
		return report, reason.Of(reason.ClaimChangedHands{})
	case report.Problem != nil:
		err, report.Problem = report.Problem, nil
	}
	if err != nil && !force {
		err = reason.Of(reason.HoldNotUndone{Subject: seen.Subject, Failure: reason.FailureOf(err)})
	} else if err != nil {
		report.Remarks = append(report.Remarks, reason.ForcedPastUndo{Failure: reason.FailureOf(err)})
		_, err = api.ChangeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
			return claim.Break(current, r.Holder), nil
		})
	}
	if err == nil {
		report.Changes = append(report.Changes, freedClaim(seen))
	}
	if seen.Phase() == claims.Leaving {
		report.Remarks = append(report.Remarks, reason.ForcedPastRemoval{Subject: seen.Subject})
	}
	return report, err
}

// withoutFacts leaves out of a hold what no refusal needs, and would make one large.
func withoutFacts(hold claims.Hold) claims.Hold {
	hold.Host = nil
	return hold
}
