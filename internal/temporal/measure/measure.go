// Package measure reports what removals do to a Temporal metrics handler, so that a worker of any
// make can export it. No label is ever blank, and none repeats a name that meant nothing.
package measure

import (
	"cmp"
	"slices"

	"go.temporal.io/sdk/client"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
)

// The metrics, with their labels besides cluster and node.
const (
	Runs         = "unseat_runs"          // outcome
	Refusals     = "unseat_refusals"      // code
	StepDuration = "unseat_step_duration" // step
	DrainBlocked = "unseat_drain_blocked" // blocker
)

// The labels.
const (
	ClusterLabel = "cluster"
	NodeLabel    = "node"
	OutcomeLabel = "outcome"
	CodeLabel    = "code"
	StepLabel    = "step"
	BlockerLabel = "blocker"
)

// unknown stands for a name that the worker did not recognise.
const unknown = "unknown"

// Node returns the label of what a plan removes: its Node's name, or else its own.
func Node(plan op.Plan) string {
	if plan.Node != nil {
		return plan.Node.Name
	}
	return cmp.Or(plan.Subject.Name, unknown)
}

// Run records a removal that has ended. A dry run counts as Planned, even if it was refused: it
// has done its job, and should page nobody.
func Run(handler client.MetricsHandler, request op.Request, result op.Result, steps []op.StepStatus) {
	name, node := request.Cluster, request.Subject().String()
	var code codes.Code
	if result.Refusal != nil {
		code = result.Refusal.Code
	}
	switch {
	case result.Plan != nil:
		node = Node(*result.Plan)
	case code == codes.BadRequest || code == codes.UnknownCluster || len(steps) == 0:
		name, node = unknown, unknown
	case code == codes.UnknownHost:
		node = unknown
	}
	handler = handler.WithTags(map[string]string{ClusterLabel: name, NodeLabel: node})
	with := func(label, value string) client.MetricsHandler {
		return handler.WithTags(map[string]string{label: value})
	}

	outcome := string(result.Outcome)
	if request.DryRun {
		outcome = string(op.Planned)
	} else if code != "" {
		outcome = cmp.Or(outcome, "Refused")
		with(CodeLabel, string(code)).Counter(Refusals).Inc(1)
	}
	with(OutcomeLabel, outcome).Counter(Runs).Inc(1)
	for _, step := range steps {
		with(StepLabel, string(step.Step)).Timer(StepDuration).Record(step.Ended.Sub(step.Began))
	}
}

// Drain shows what holds one attempt at a drain.
type Drain struct {
	handler client.MetricsHandler
	shown   client.MetricsGauge
	blocker string
}

// NewDrain returns the measure of a job's drain. Close it when the attempt ends.
func NewDrain(handler client.MetricsHandler, job op.Job) *Drain {
	return &Drain{
		handler: handler.WithTags(map[string]string{ClusterLabel: job.Request.Cluster, NodeLabel: Node(job.Plan)}),
	}
}

// Update shows the first blocker: a budget by its name, any other by its kind. A pod that is still
// within its grace period blocks nothing.
func (d *Drain) Update(progress nodedrain.Progress) {
	blockers, blocker := progress.Blockers.Items, ""
	if i := slices.IndexFunc(blockers, func(b nodedrain.Blocker) bool { return b.Kind != nodedrain.PodStopping }); i >= 0 {
		if blocker = string(blockers[i].Kind); len(blockers[i].Budgets) > 0 {
			blocker = "budget " + blockers[i].Budgets[0].Name
		}
	}
	if blocker != d.blocker {
		d.Close()
	}
	if blocker != "" {
		d.blocker, d.shown = blocker, d.handler.WithTags(map[string]string{BlockerLabel: blocker}).Gauge(DrainBlocked)
		d.shown.Update(1)
	}
}

// Close shows that nothing is blocked.
func (d *Drain) Close() {
	if d.shown != nil {
		d.shown.Update(0)
	}
	d.blocker, d.shown = "", nil
}
