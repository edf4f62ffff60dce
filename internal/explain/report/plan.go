package report

import (
	"strings"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// Plan says what a removal will do, on what grounds, and at what risk.
func Plan(style Style, plan op.Plan) string {
	p := page{style: style}
	p.spans(span{strong, "Plan: " + Goal(plan)}, span{faint, "  (digest " + plan.Digest + ")"})
	for i, part := range plan.Parts {
		p.gap()
		p.line(strong, "%d of %d: %s", i+1, len(plan.Parts), Goal(part))
		p.plan(part)
	}
	if len(plan.Parts) == 0 {
		p.plan(plan)
	}
	return p.String()
}

func (p *page) plan(plan op.Plan) {
	p.section(strong, "Evidence", plan.Evidence...)
	if steps := explain.Actions(plan); len(steps) > 0 {
		p.gap()
		p.line(strong, "Steps")
		for i, step := range steps {
			p.line(actionTone(step), "  %d. %s", i+1, step.Text)
		}
	}
	if plan.Goal == op.RemoveMember || plan.Goal == op.RecoverQuorum || plan.Goal == op.AddMember && !plan.Idle {
		p.gap()
		p.line(strong, "Quorum")
		p.line(plain, "  now:    %s", explain.Tolerance(plan.Before))
		p.line(toleranceTone(plan.After), "  after:  %s", explain.Tolerance(plan.After))
	}
	p.section(wary, "Warnings", plan.Warnings...)
}

// Goal says in a few words what a plan is for.
func Goal(plan op.Plan) string { return explain.Goal(reason.GoalOf(plan)) }

// Question asks for consent to a plan.
func Question(plan op.Plan) string {
	goal := Goal(plan)
	if plan.Wipe && plan.Goal == op.RemoveSeveral {
		goal += ", and wipe those that answer"
	} else if plan.Wipe && plan.Goal == op.AddMember {
		goal += ", after wiping it"
	} else if plan.Recovery != nil && len(plan.Recovery.Lost) > 0 {
		goal += ", and give up " + strings.Join(texts(plan.Recovery.Lost), ", ") + " for good"
	} else if plan.Wipe {
		goal += ", and wipe the host"
	}
	for _, part := range append([]op.Plan{plan}, plan.Parts...) {
		if part.Machine != nil {
			goal += ", and destroy the instance of " + part.Machine.String()
		}
	}
	return Safe(strings.ToUpper(goal[:1]) + goal[1:] + "?")
}

func actionTone(action explain.Action) tone {
	switch {
	case action.Destroys:
		return bad
	case action.Final:
		return strong
	}
	return plain
}

func toleranceTone(tolerance op.Tolerance) tone {
	switch {
	case tolerance.Spare < 0:
		return bad
	case tolerance.Spare == 0:
		return wary
	}
	return plain
}
