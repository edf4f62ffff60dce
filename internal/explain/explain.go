// Package explain turns reasons, plans and results into sentences and commands. No other package words a decision.
package explain

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// mostFacts bounds, in bytes, the facts that go into a workflow's history and memo.
const mostFacts = 32 << 10

// Writer words things for one cluster.
type Writer struct {
	Cluster string
	// Selector is the flags that name the cluster on a command line.
	Selector []string
	// suggested gathers the command lines of the refusal or the plan that is being worded.
	suggested *[]string
}

// Refusal words a reason. It returns nil for nil.
func (w Writer) Refusal(why *reason.Reason) *op.Refusal {
	if why == nil {
		return nil
	}
	w = w.noting()
	for _, subject := range []func(reason.Facts) *op.Refusal{
		w.identityRefusal, w.quorumRefusal, w.claimRefusal, w.machineRefusal, w.dependantRefusal, w.drainRefusal,
		w.backupRefusal, w.accessRefusal, w.fenceRefusal, w.protocolRefusal, w.runRefusal, w.commandRefusal,
		w.sickRefusal, w.joinRefusal, w.repointRefusal, w.inventoryRefusal, w.lostQuorumRefusal, w.survivorsRefusal,
	} {
		if refusal := subject(why.Facts); refusal != nil {
			refusal.Code, refusal.Commands = why.Code, w.suggestedIn(refusal.Next)
			refusal.Reason, refusal.Facts = encode(why.Facts)
			return refusal
		}
	}
	panic(fmt.Sprintf("explain has no words for %T", why.Facts))
}

// RefusalIn returns the refusal that an error carries, as a reason or already worded, or else nil.
func (w Writer) RefusalIn(err error) *op.Refusal {
	if why, found := errors.AsType[*reason.Reason](err); found {
		return w.Refusal(why)
	}
	refusal, _ := errors.AsType[*op.Refusal](err)
	return refusal
}

// Plan returns a plan with its remarks worded, and those of its parts.
func (w Writer) Plan(plan op.Plan) op.Plan {
	w = w.noting()
	w.suggest(plan.Commands...)
	parts := plan.Parts
	plan.Parts = nil
	for _, part := range parts {
		plan.Parts = append(plan.Parts, w.Plan(part))
	}
	for _, remark := range plan.Remarks {
		switch lines := w.Remark(remark); remark.Section() {
		case op.Evidence:
			plan.Evidence = append(plan.Evidence, lines...)
		case op.Warnings:
			plan.Warnings = append(plan.Warnings, lines...)
		case op.FollowUps:
			plan.FollowUps = english.AppendNew(plan.FollowUps, lines)
		}
	}
	plan.Remarks, plan.Commands = nil, w.suggestedIn(plan.FollowUps...)
	return plan
}

// Remark words one remark on a plan, in one or more lines.
func (w Writer) Remark(remark op.Remark) []string {
	for _, subject := range []func(op.Remark) ([]string, bool){
		w.identityRemark, w.machineRemark, w.dependantRemark, w.drainRemark, w.accessRemark, w.protocolRemark,
		w.sickRemark, w.joinRemark, w.repointRemark, w.inventoryRemark, w.recoveryRemark,
	} {
		if lines, known := subject(remark); known {
			return lines
		}
	}
	panic(fmt.Sprintf("explain has no words for %T", remark))
}

// Finding words a problem that the doctor has found.
func (w Writer) Finding(problem reason.Problem) op.Finding {
	for _, subject := range []func(reason.Problem) *op.Finding{
		w.identityFinding, w.machineFinding, w.dependantFinding, w.inventoryFinding,
	} {
		if finding := subject(problem); finding != nil {
			finding.Kind = problem.Kind()
			finding.Reason, finding.Facts = encode(problem)
			return *finding
		}
	}
	panic(fmt.Sprintf("explain has no words for %T", problem))
}

// encode returns the name of the facts' type, and their JSON unless that is too long.
func encode[T any](facts T) (name string, encoded json.RawMessage) {
	encoded, err := json.Marshal(facts)
	if err != nil || len(encoded) > mostFacts {
		encoded = nil
	}
	return reason.Name(facts), encoded
}

// say begins a refusal with its message.
func say(format string, args ...any) *op.Refusal {
	return &op.Refusal{Message: fmt.Sprintf(format, args...), Evidence: []string{}}
}
