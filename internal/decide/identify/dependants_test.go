package identify_test

import (
	"slices"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
)

// planWithDependants plans, and judges the dependants that the findings show with no further reads.
func planWithDependants(findings observed.Findings) (op.Plan, *op.Refusal) {
	plan, refusal := identify.Plan(findings)
	if refusal != nil {
		return plan, refusal
	}
	return withDependants(findings, plan, nil)
}

func withDependants(
	findings observed.Findings,
	plan op.Plan,
	earlier []op.Plan,
) (op.Plan, *op.Refusal) {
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
		return op.Plan{}, refusal
	}
	dependants.Advise(&plan, target, seen)
	return plan, nil
}
