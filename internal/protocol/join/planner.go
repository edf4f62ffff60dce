package join

import (
	"context"

	"github.com/unseat/unseat/internal/decide/admit"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/protocol"
	"github.com/unseat/unseat/internal/protocol/removal"
)

// Planner makes the plans of joins and replacements. It has the observer read, and package admit decide, in turns.
type Planner struct {
	Removals removal.Planner
	Observer protocol.JoinObserver
}

// Plan says what the findings mean for their request. A replacement is judged whole before either part begins.
func (p Planner) Plan(ctx context.Context, findings observed.Findings) (op.Plan, error) {
	if why := p.Removals.Policy.Permit(findings.Request); why != nil {
		return op.Plan{}, why
	}
	found, why := admit.Find(findings)
	if why != nil {
		return op.Plan{}, why
	}
	old, err := p.removalIn(ctx, found)
	if err != nil {
		return op.Plan{}, err
	}
	draft, why := found.Begin(old)
	if why != nil {
		return op.Plan{}, why
	}
	var seen joining.Inspection
	if !draft.Plan.Join.Present {
		if seen, err = p.Observer.Inspect(ctx, draft); err != nil {
			return op.Plan{}, err
		}
	}
	return orRefused(draft.Complete(seen))
}

// removalIn plans the removal of the old controller. It returns nil if there is none.
func (p Planner) removalIn(ctx context.Context, found admit.Case) (*op.Plan, error) {
	findings, wanted, why := found.Removal()
	if !wanted {
		return orRefused[*op.Plan](nil, why)
	}
	planned, err := p.Removals.Plan(ctx, findings)
	return &planned, err
}
