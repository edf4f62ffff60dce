package removal

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/unseat/unseat/internal/decide/machine"
	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/protocol"
)

// Planner makes plans. It has the observer read, and package plan decide, in turns.
type Planner struct {
	Observer protocol.Observer
	Policy   plan.Policy
	// Selector is copied into a plan for Machines, which has no facts to take it from.
	Selector []string
}

// Plan says what the findings mean for their request. A batch looks at each of its hosts again.
func (p Planner) Plan(ctx context.Context, findings observed.Findings) (op.Plan, error) {
	if why := p.Policy.Permit(findings.Request); why != nil {
		return op.Plan{}, why
	}
	if findings.Request.Batch() {
		return p.planBatch(ctx, findings.Request)
	}
	draft, why := plan.Begin(findings)
	if why != nil {
		return op.Plan{}, underAlarm(why, findings.Snapshot.Etcd)
	}
	planned, err := p.complete(ctx, draft)
	return planned, underAlarm(err, findings.Snapshot.Etcd)
}

// planBatch looks at each host as its own removal will, and plans them together.
func (p Planner) planBatch(ctx context.Context, request op.Request) (op.Plan, error) {
	looks := make([]observed.Findings, len(request.Hosts))
	var looking errgroup.Group
	for i, host := range request.Hosts {
		looking.Go(func() (err error) {
			looks[i], err = p.Observer.Look(ctx, request.Only(host, request.Gone))
			return err
		})
	}
	if err := looking.Wait(); err != nil {
		return op.Plan{}, err
	}
	batch, err := orRefused(plan.BeginBatch(request, looks))
	for i := 0; i < len(batch.Parts) && err == nil; i++ {
		batch.Parts[i], err = p.complete(ctx, batch.Draft(i))
	}
	if err != nil {
		return op.Plan{}, err
	}
	return op.Combine(batch.Parts), nil
}

// complete adds to a draft what only further reads can tell.
func (p Planner) complete(ctx context.Context, draft plan.Draft) (op.Plan, error) {
	if plan.NeedsMachines(draft) {
		survey, err := p.Observer.SurveyMachines(ctx, draft.Plan.Others)
		if err == nil {
			draft.Plan, err = orRefused(plan.WithMachine(draft, survey))
		}
		if err != nil {
			return op.Plan{}, err
		}
	}
	details, err := p.Observer.Details(ctx, draft)
	if err != nil {
		return op.Plan{}, err
	}
	return plan.Complete(draft, details)
}

// PlanRelease plans a request that names Machines.
func (p Planner) PlanRelease(ctx context.Context, request op.Request) (op.Plan, error) {
	if why := p.Policy.Permit(request); why != nil {
		return op.Plan{}, why
	}
	survey, err := p.Observer.SurveyMachines(ctx, nil)
	if err != nil {
		return op.Plan{}, err
	}
	planned, why := machine.PlanRelease(request, survey)
	planned.Selector = p.Selector
	return orRefused(planned, why)
}
