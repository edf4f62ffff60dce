package removal

import (
	"context"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// Abandon ends the hold that an operator has seen, on its holder's behalf: it takes the claim over,
// and undoes what the hold records. The job's plan needs only the subject and the hosts.
//
// With force, the claim is freed even if that cannot be done, or a request may still commit.
func (r Removal) Abandon(ctx context.Context, seen claims.Hold, force bool) (op.Report, error) {
	api, err := r.Cluster.API(ctx, r.withTarget())
	if err != nil {
		return op.Report{}, err
	}
	seized, err := api.ChangeClaim(ctx, func(current claims.Claim) (claims.Claim, error) {
		hold := claim.Own(current, seen.Holder)
		switch {
		case hold == nil:
			return current, r.changedHands()
		case hold.Phase() == claims.Leaving && !force:
			return current, r.inFlight(*hold)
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
		return report, r.changedHands()
	case report.Left != nil:
		err, report.Left = report.Left, nil
	}
	if err != nil && force {
		report.Notes = append(report.Notes, "the undo failed, so a late command may still stop the host, and its node may be cordoned: "+err.Error())
		_, err = api.ChangeClaim(ctx, func(current claims.Claim) (claims.Claim, error) { return claim.Break(current, r.Holder), nil })
	}
	if err == nil {
		report.Changes = append(report.Changes, "freed the claim that "+seen.Holder.String()+" held for "+seen.Subject.String())
	}
	if seen.Phase() == claims.Leaving {
		report.Notes = append(report.Notes, InFlightRisk(seen.Subject))
	}
	return report, err
}

// InFlightRisk says what an operator accepts by forcing a claim that is leaving.
func InFlightRisk(subject claims.Subject) string {
	return "a request to remove " + subject.String() + " may still commit; if it does during another removal, the cluster loses two members and can lose its quorum"
}

func (r Removal) changedHands() *reason.Reason {
	return op.Refuse(codes.Busy, "the claim of cluster %s has just changed hands", r.Plan.Cluster).Then("Run the same command again.")
}

func (r Removal) inFlight(hold claims.Hold) *reason.Reason {
	return op.Refuse(codes.Busy, "a request to remove %s was sent, and its fate is unknown", hold.Subject).
		Because(hold.String(), InFlightRisk(hold.Subject)).
		Then("Finish that removal:\n%s\nOr restart %s on every other controller in turn, check the members, and accept the risk:\n%s",
			op.Request{Host: hold.Subject.Name, MemberID: hold.Subject.MemberID}.Command(r.Plan.Selector), r.Plan.Membership.Store(),
			op.Command("unlock", "", append([]string{"--force"}, r.Plan.Selector...)...))
}
