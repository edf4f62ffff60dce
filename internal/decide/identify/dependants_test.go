package identify_test

import (
	"slices"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

var writer = explain.Writer{Cluster: "prod", Selector: []string{"-c", "prod.yaml"}}

// planInWords plans, and words the result as an activity would.
func planInWords(findings observed.Findings) (op.Plan, *op.Refusal) {
	plan, why := identify.Plan(findings)
	return writer.Plan(plan), writer.Refusal(why)
}

// planWithDependants plans, and judges the dependants that the findings show with no further reads.
func planWithDependants(findings observed.Findings) (op.Plan, *op.Refusal) {
	plan, why := identify.Plan(findings)
	if why == nil {
		plan, why = withDependants(findings, plan, nil)
	}
	return writer.Plan(plan), writer.Refusal(why)
}

func withDependants(findings observed.Findings, plan op.Plan, earlier []op.Plan) (op.Plan, *reason.Reason) {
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
