package removal

import (
	"context"

	"github.com/unseat/unseat/internal/claim"
	"github.com/unseat/unseat/internal/cluster"
)

// Abandon ends the hold that an operator has seen, on its holder's behalf: it takes the claim over,
// and undoes what the hold records. The job's plan needs only the subject and the hosts.
//
// With force, the claim is freed even if that cannot be done, or a request may still commit.
func (r Removal) Abandon(ctx context.Context, seen cluster.Hold, force bool) (cluster.Report, error) {
	api, err := r.Cluster.API(ctx, r.withTarget())
	if err != nil {
		return cluster.Report{}, err
	}
	seized, err := api.ChangeClaim(ctx, func(current cluster.Claim) (cluster.Claim, error) {
		hold := claim.Own(current, seen.Holder)
		switch {
		case hold == nil:
			return current, r.changedHands()
		case hold.Phase() == cluster.Leaving && !force:
			return current, r.inFlight(*hold)
		}
		return orRefused(claim.Seize(current, r.Job, hold.Since))
	})
	if err != nil {
		return cluster.Report{}, err
	}

	r.Epoch = seized.Epoch
	report, err := r.Undo(ctx, true)
	switch {
	case err != nil:
	case report.Standing == cluster.TakenOver:
		return report, r.changedHands()
	case report.Left != nil:
		err, report.Left = report.Left, nil
	}
	if err != nil && force {
		report.Notes = append(report.Notes, "the undo failed, so a late command may still stop the host, and its node may be cordoned: "+err.Error())
		_, err = api.ChangeClaim(ctx, func(current cluster.Claim) (cluster.Claim, error) { return claim.Break(current, r.Holder), nil })
	}
	if err == nil {
		report.Changes = append(report.Changes, "freed the claim that "+seen.Holder.String()+" held for "+seen.Subject.String())
	}
	if seen.Phase() == cluster.Leaving {
		report.Notes = append(report.Notes, InFlightRisk(seen.Subject))
	}
	return report, err
}

// InFlightRisk says what an operator accepts by forcing a claim that is leaving.
func InFlightRisk(subject cluster.Subject) string {
	return "a request to remove " + subject.String() + " may still commit; if it does during another removal, the cluster loses two members and can lose its quorum"
}

func (r Removal) changedHands() *cluster.Refusal {
	return cluster.Refuse(cluster.Busy, "the claim of cluster %s has just changed hands", r.Plan.Cluster).Then("Run the same command again.")
}

func (r Removal) inFlight(hold cluster.Hold) *cluster.Refusal {
	return cluster.Refuse(cluster.Busy, "a request to remove %s was sent, and its fate is unknown", hold.Subject).
		Because(hold.String(), InFlightRisk(hold.Subject)).
		Then("Finish that removal:\n%s\nOr restart %s on every other controller in turn, check the members, and accept the risk:\n%s",
			cluster.Request{Host: hold.Subject.Name, MemberID: hold.Subject.MemberID}.Command(r.Plan.Selector), r.Plan.Membership.Store(),
			cluster.Command("unlock", "", append([]string{"--force"}, r.Plan.Selector...)...))
}
