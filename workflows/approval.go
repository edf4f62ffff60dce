package workflows

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// mostAnswerBytes bounds what a person adds to each later copy of the status.
const mostAnswerBytes = 4096

// gate is where a run waits for a person.
type gate struct {
	required bool
	waiting  bool
	// answer and approved are set once the wait is over.
	answer   *Approval
	approved bool
	// granted is the digest of a plan that was approved as part of its batch.
	granted string
}

// hearAnswers takes approvals and rejections, by update and by signal.
func (r *run) hearAnswers(ctx workflow.Context) error {
	for _, name := range []string{ApproveName, RejectName} {
		accept := func(answer Approval) {
			r.gate.waiting, r.gate.answer, r.gate.approved = false, &answer, name == ApproveName
		}
		err := workflow.SetUpdateHandlerWithOptions(ctx, name,
			func(_ workflow.Context, answer Approval) error { accept(answer); return nil },
			workflow.UpdateHandlerOptions{Validator: r.checkAnswer, Description: "Takes digest, approver and reason."})
		if err != nil {
			return err
		}
		workflow.Go(ctx, func(ctx workflow.Context) {
			for signals := workflow.GetSignalChannel(ctx, name); ; {
				// The SDK would drop a signal that does not decode. A signal has no reply, so the
				// status must say why it did nothing.
				var input json.RawMessage
				signals.Receive(ctx, &input)
				var answer Approval
				//workflowcheck:ignore (it takes all reflection for chance)
				err := answer.UnmarshalJSON(input)
				if err = cmp.Or(err, r.checkAnswer(answer)); err != nil {
					r.status.LastError = fmt.Sprintf("the signal %s was ignored: %v", name, err)
					r.publish(ctx)
				} else {
					accept(answer)
				}
			}
		})
	}
	return nil
}

func (r *run) checkAnswer(answer Approval) error {
	switch {
	case !r.gate.waiting:
		return errors.New("the run is not waiting for an approval")
	case answer.Digest != r.job.Plan.Digest:
		return fmt.Errorf("digest %.40q is not that of the plan that is waiting; read the plan again", answer.Digest)
	case strings.TrimSpace(answer.Approver) == "":
		return errors.New("the answer names no approver")
	case len(answer.Approver)+len(answer.Reason) > mostAnswerBytes:
		return fmt.Errorf("the approver and the reason are longer than %d bytes together", mostAnswerBytes)
	}
	return nil
}

// closedTo reports whether a plan has yet to be approved.
func (g gate) closedTo(plan Plan) bool { return g.required && g.granted != plan.Digest }

// lookAgain plans afresh after an approval, which may have taken hours. It refuses unless that gives the
// plan that was approved.
func (r *run) lookAgain(ctx workflow.Context) *Refusal {
	if !since(ctx, "look-again-after-approval") {
		return nil
	}
	approved := r.job.Plan
	findings, refusal := r.look(ctx)
	if refusal != nil {
		return refusal
	}
	if etcd := findings.Snapshot.Etcd; etcd.Quorum && len(approved.Membership.Diff(etcd.Membership)) > 0 {
		return nil // the claim comes next, and says what has changed
	}
	var fresh Plan
	if refusal := r.execute(ctx, r.planner(), &fresh, findings); refusal != nil {
		return refusal
	}
	if fresh.Digest != approved.Digest {
		r.mayReplan = true
		return r.refuse(reason.AgreedPlanChanged{
			Subject: approved.Subject, Agreed: approved.Digest, Fresh: fresh.Digest, Approved: true, Again: r.job.Pinned(),
		})
	}
	return r.adopt(ctx, fresh, findings.Facts.MustApprove)
}

// awaitApproval waits for a yes to this plan.
func (r *run) awaitApproval(ctx workflow.Context) (refusal *Refusal) {
	if !r.gate.closedTo(r.job.Plan) {
		return nil
	}
	r.gate.waiting, r.gate.answer = true, nil
	index := r.beginStep(ctx, op.Approve)
	defer func() { r.endStep(ctx, index, refusal) }()

	plan, wait := r.job.Plan, r.job.Request.ApprovalWait()
	timer, stopTimer := workflow.WithCancel(ctx)
	defer stopTimer()
	label := workflow.TimerOptions{Summary: "Wait for an approval of plan " + plan.Digest}
	answered, err := workflow.AwaitWithOptions(timer, workflow.AwaitOptions{Timeout: wait, TimerOptions: label},
		func() bool { return r.gate.answer != nil })
	r.gate.waiting = false
	switch answer := r.gate.answer; {
	case err != nil:
		return r.cancelled()
	case !answered:
		return r.refuse(reason.ApprovalTimedOut{Subject: plan.Subject, Waited: Duration(wait), Again: r.job.Pinned()})
	case !r.gate.approved:
		return r.refuse(reason.PlanRejected{Subject: plan.Subject, Answer: *answer, Again: r.job.Pinned()})
	default:
		r.status.Result.Approval = answer
		return nil
	}
}
