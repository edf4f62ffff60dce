package protocol

import (
	"context"

	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
)

// Observer reads what a plan is made from. It changes nothing and decides nothing.
type Observer interface {
	// Look collects the hosts' facts and takes a snapshot.
	Look(ctx context.Context, request op.Request) (observed.Findings, error)
	// SurveyMachines reads the Machines through one of these hosts or, with none, through any API server.
	SurveyMachines(ctx context.Context, hosts []hostinfo.Host) (k8s.MachineSurvey, error)
	// Details reads what completes the draft of a plan.
	Details(ctx context.Context, draft plan.Draft) (plan.Details, error)
}

// Inspector reads, while a plan is carried out, how the rest of the cluster stands to the plan's host. It changes
// nothing and decides nothing.
type Inspector interface {
	// Dependants reads again what may depend on the host.
	Dependants(ctx context.Context, planned op.Plan) (plan.Dependants, error)
	// RunningPods says which of these pods still have a process or a mount on the host.
	RunningPods(ctx context.Context, planned op.Plan, pods []k8s.Object) (plan.RunningPods, error)
	// Afterwards reads how the cluster does once the host is removed, and gives it a while to settle.
	Afterwards(ctx context.Context, planned op.Plan) (plan.Afterwards, error)
}
