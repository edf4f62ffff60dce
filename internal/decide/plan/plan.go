// Package plan turns what was observed into a whole plan. It also says which hosts and objects must be read for
// one, and whether the cluster is well once the plan has been carried out. It does no I/O.
//
// A plan is made in three stages, with reads in between: [Begin] ties the request to a member, [WithMachine] adds
// the Machine that owns the host, and [Complete] adds what depends on the host and what its drain will meet.
package plan

import (
	"slices"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/decide/machine"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// Draft is a plan that is not complete yet.
type Draft struct {
	Findings observed.Findings
	Plan     op.Plan
	// In a batch, the Earlier plans are carried out before this one, and the Later ones after it.
	Earlier, Later []op.Plan
}

// Job returns the job that would carry the draft out.
func (d Draft) Job() op.Job { return op.Job{Request: d.Findings.Request, Plan: d.Plan} }

// Target returns the draft's host, with the other hosts of its batch.
func (d Draft) Target() dependants.Target {
	target := dependants.TargetOf(d.Plan)
	target.Repointed = d.Findings.Request.Repoint.On
	for _, part := range d.Earlier {
		target.Earlier = append(target.Earlier, dependants.TargetOf(part))
	}
	for _, part := range d.Later {
		target.Later = append(target.Later, dependants.TargetOf(part))
	}
	return target
}

// Begin drafts the plan of a request for one host.
func Begin(findings observed.Findings) (Draft, *reason.Reason) {
	if why := machine.Admit(findings); why != nil {
		return Draft{}, why
	}
	planned, why := identify.Plan(findings)
	return Draft{Findings: findings, Plan: planned}, why
}

// Batch is the drafts of a request for several hosts.
type Batch struct {
	// Parts holds the plans in the order in which they are carried out.
	Parts []op.Plan

	request op.Request
	looks   []observed.Findings
}

// BeginBatch drafts the plans of a batch from one look at each of its hosts.
func BeginBatch(request op.Request, looks []observed.Findings) (Batch, *reason.Reason) {
	parts, why := identify.PlanBatch(request, looks)
	if why != nil {
		return Batch{}, why
	}
	return Batch{Parts: parts, request: request.Pinned(op.Combine(parts)), looks: looks}, nil
}

// Draft returns one part. Its request is the whole batch's, so that a refusal suggests a command for all the hosts.
func (b Batch) Draft(i int) Draft {
	own := slices.IndexFunc(b.looks, func(look observed.Findings) bool {
		return look.Request.Host == b.Parts[i].Subject.Name
	})
	findings := b.looks[own]
	findings.Request = b.request
	return Draft{Findings: findings, Plan: b.Parts[i], Earlier: b.Parts[:i], Later: b.Parts[i+1:]}
}

// NeedsMachines reports whether a Machine may own the draft's host. A cluster without Machines is asked nothing more.
func NeedsMachines(draft Draft) bool { return machine.Concerned(draft.Findings.Snapshot, draft.Plan) }

// WithMachine returns the draft's plan with the Machine of its host.
func WithMachine(draft Draft, survey k8s.MachineSurvey) (op.Plan, *reason.Reason) {
	survey.Tenants = machine.After(draft.Earlier, survey.Tenants)
	return machine.Plan(draft.Job(), survey)
}
