package identify_test

import (
	"slices"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/dependants"
	"github.com/unseat/unseat/internal/identify"
)

// planWithDependants plans, and judges the dependants that the findings show with no further reads.
func planWithDependants(findings cluster.Findings) (cluster.Plan, *cluster.Refusal) {
	plan, refusal := identify.Plan(findings)
	if refusal != nil {
		return plan, refusal
	}
	return withDependants(findings, plan, nil)
}

func withDependants(
	findings cluster.Findings,
	plan cluster.Plan,
	earlier []cluster.Plan,
) (cluster.Plan, *cluster.Refusal) {
	target := dependants.TargetOf(plan)
	for _, part := range earlier {
		target.Earlier = append(target.Earlier, dependants.TargetOf(part))
	}
	seen := dependants.SeenIn(findings)
	seen.APIPort = "6443"
	balanced, controllers := dependants.Replacements(target, seen)
	if places := slices.Concat(balanced, controllers); len(places) > 0 {
		seen.Replacement = places[0]
	}
	if refusal := dependants.Refuse(target, seen); refusal != nil {
		return cluster.Plan{}, refusal
	}
	dependants.Advise(&plan, target, seen)
	return plan, nil
}
