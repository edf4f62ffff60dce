package plan

import (
	"slices"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// Details is what is read about a draft's host once it is known which host that is.
type Details struct {
	Dependants Dependants
	// Trials holds the addresses that were tried for them, if the request repoints any.
	Trials []dependants.Trial
	// Drain is nil if the host has no Node, or if DrainError says why it could not be read.
	Drain      *nodedrain.Forecast
	DrainError error
	// Running is those of the drain's singletons that a host still runs.
	Running RunningPods
	// AddOnObjects names what add-ons keep for the Node. With an AddOnError there may be more.
	AddOnObjects []string
	AddOnError   error
	// Advice is what the distribution wants done after any removal.
	Advice string
}

// Dependants is what was seen of all that may depend on a target.
type Dependants struct {
	Target dependants.Target
	Seen   dependants.Seen
}

// Refusal says why the target must not go, or is nil.
func (d Dependants) Refusal() *reason.Reason { return dependants.Refuse(d.Target, d.Seen) }

// RefusalOf is [Dependants.Refusal] with the job's request, so that the refusal can offer to repoint.
func (d Dependants) RefusalOf(job op.Job) *reason.Reason {
	why := d.Refusal()
	if why != nil {
		if facts, is := why.Facts.(reason.APIDependsOnTarget); is {
			facts.Again = job.Pinned()
			return reason.Of(facts)
		}
	}
	return why
}

// RunningPods is the pods that must not exist twice, and that a host still runs.
type RunningPods struct {
	Host hostinfo.Host
	Pods []k8s.Object
}

// Refusal is nil if there are no such pods. Deleting the Node would start each of them elsewhere, and take its
// volume from under it.
func (r RunningPods) Refusal() *reason.Reason {
	var names netname.Names
	for _, pod := range r.Pods {
		names = names.With(pod.Namespace + "/" + pod.Name)
	}
	if len(names) == 0 {
		return nil
	}
	return reason.Of(reason.PodsStillRun{Host: r.Host.String(), Pods: names})
}

// Complete returns the whole plan. The error is a *reason.Reason, unless it is the details' DrainError.
func Complete(draft Draft, details Details) (op.Plan, error) {
	if why := details.Dependants.RefusalOf(draft.Job()); why != nil {
		return op.Plan{}, why
	}
	if details.DrainError != nil {
		return op.Plan{}, details.DrainError
	}
	if why := details.Running.Refusal(); why != nil {
		return op.Plan{}, why
	}
	planned := draft.Plan
	planned.Remarks = slices.Clone(planned.Remarks)
	remark := func(remark op.Remark) { planned.Remarks = append(planned.Remarks, remark) }
	if details.Advice != "" && !planned.Idle {
		remark(reason.DistributionAdvice{Advice: details.Advice})
	}
	if forecast := details.Drain; forecast != nil {
		if why := Consent(draft.Job(), *forecast); why != nil {
			return op.Plan{}, why
		}
		planned.Drain = forecast
		remark(reason.DrainForecast{Forecast: *forecast})
	}
	target := details.Dependants.Target
	dependants.Advise(&planned, target, details.Dependants.Seen)
	if len(details.AddOnObjects) > 0 {
		remark(reason.AddOnObjects{Node: target.NodeName(), Objects: details.AddOnObjects})
	}
	if details.AddOnError != nil {
		remark(reason.AddOnsUnread{Failure: reason.FailureOf(details.AddOnError)})
	}
	job := op.Job{Request: draft.Findings.Request, Plan: planned}
	if why := dependants.Repoint(&job, details.Trials, target, details.Dependants.Seen); why != nil {
		return op.Plan{}, why
	}
	keepInventoryTrue(&job, draft)
	job.Plan.Seal()
	return job.Plan, nil
}

// Consent refuses a drain that would lose something which the job's request has not agreed to lose.
func Consent(job op.Job, forecast nodedrain.Forecast) *reason.Reason {
	losses := forecast.NeedsConsent(job.Request.DeleteEmptydirData, job.Request.DeleteUnmanagedPods)
	if losses.Any() {
		return reason.Of(reason.DrainLoses{Losses: losses, Again: job.Pinned()})
	}
	return nil
}
