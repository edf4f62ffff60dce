package observe

import (
	"context"
	"slices"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
)

// tryDestinations tries the addresses to which a draft's dependants could move, until one is fit.
func (o Observer) tryDestinations(
	ctx context.Context, client *kube.Client, draft plan.Draft, found plan.Dependants,
) (trials []dependants.Trial) {
	target, seen := found.Target, found.Seen
	if !target.Repointed || found.Refusal() != nil || len(dependants.Movable(target, seen)) == 0 {
		return nil
	}
	others, serviceIPs := draft.Plan.Others, client.ServiceIPs(ctx)
	certificates := o.cluster.APICertificates(ctx, others)
	fit := func(trial dependants.Trial) bool { return dependants.Unfit(trial, target, seen) == nil }
	for _, to := range dependants.Destinations(draft.Findings.Request.Repoint, target, seen) {
		trial := dependants.Trial{To: to, ServiceIPs: serviceIPs}
		for i, certificate := range certificates {
			if certificate != nil && certificate.VerifyHostname(to.Host) == nil {
				trial.Certified = append(trial.Certified, others[i])
			} else if certificate != nil {
				trial.Uncertified = append(trial.Uncertified, others[i])
			}
		}
		if fit(trial) {
			trial.Resolved = o.leadsTo(ctx, trial.Certified[0], to.Host)
		}
		if fit(trial) {
			problems := o.cluster.Reach(ctx, dependants.Dialers(target, seen), to, dependants.MayAnswer(draft.Plan))
			for _, problem := range slices.DeleteFunc(problems, func(problem error) bool { return problem == nil }) {
				trial.Unreached = append(trial.Unreached, problem.Error())
			}
		}
		if trials = append(trials, trial); fit(trial) {
			break
		}
	}
	return trials
}

func (o Observer) leadsTo(ctx context.Context, on hostinfo.Host, address string) netname.Names {
	if netname.IsIP(address) {
		return netname.NamesOf(address)
	}
	return o.cluster.Resolve(ctx, on, address)
}
