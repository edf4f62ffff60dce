package main

import (
	"context"
	"errors"
	"time"

	"go.temporal.io/api/serviceerror"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/starter"
)

// drive takes up a run that was started earlier, and follows it to its end.
func (a *app) drive(ctx context.Context, s *session, run starter.Run) error {
	if err := a.work(s, run); err != nil {
		return err
	}
	if err := s.AwaitWorker(ctx, run.Ref); err != nil && ctx.Err() == nil {
		return err
	}
	a.console.endParagraph()
	var seen string
	if plan := run.Status.Result.Plan; plan != nil && (run.Cancelling || !starter.AwaitsApproval(run.Status)) {
		seen = plan.Digest
	}
	return a.follow(ctx, s, run, seen)
}

// follow shows a run until it ends, and reports its result. The end of ctx cancels the run, which is
// then followed through its undo. seen is the digest of a plan that need not be shown.
func (a *app) follow(ctx context.Context, s *session, run starter.Run, seen string) error {
	var result op.Result
	statuses, ended := make(chan op.Status), make(chan error, 1)
	go func() {
		var err error
		result, err = s.Follow(a.abandoned, run.Ref, func(status op.Status) { statuses <- status })
		ended <- err
	}()

	view := runView{app: a, seen: seen, began: time.Now()}
	frames := time.NewTicker(report.FrameInterval)
	defer frames.Stop()
	for interrupted := ctx.Done(); ; {
		select {
		case run.Status = <-statuses:
			view.update(run)
		case <-frames.C:
			view.update(run)
		case <-interrupted:
			interrupted = nil
			run.Cancelling = a.interrupt(s, run)
		case err := <-ended:
			if err != nil {
				result = a.unfollowed(run, err)
			}
			return a.conclude(result)
		}
	}
}

// interrupt cancels a run, and reports whether Temporal took the request.
func (a *app) interrupt(s *session, run starter.Run) bool {
	err := s.Cancel(a.abandoned, run.Ref)
	if _, over := errors.AsType[*serviceerror.NotFound](err); err != nil && !over {
		a.console.notice("The run could not be cancelled, and goes on: "+err.Error(),
			"Press Ctrl-C again to stop following it.")
	} else {
		a.console.notice("Cancelling. "+prospect(run), "Press Ctrl-C again to leave at once.")
	}
	a.console.endParagraph()
	return err == nil
}

// prospect says what a cancellation can still do.
func prospect(run starter.Run) string {
	switch step := run.Status.Step; {
	case step.Undoes() && run.Status.Waits():
		return "The undo gets one more attempt."
	case step == op.DeleteMachine || step == op.ReleaseMachine:
		return "What was done to a Machine stands, and the run stops waiting for it."
	case step == op.EtcdLeave || step == op.UpdateSANs || step == op.Cleanup || step == op.FinishJoin,
		step == op.ReplaceData || step == op.StartMembers || step == op.ResetClaim:
		return "The run has reached the point of no return, so it may finish instead."
	case step == op.Repoint:
		return "What is being repointed will first be proved, or put back."
	case run.Status.Request.Replaces():
		return "The part that is under way will be undone. One that is complete stays."
	}
	return "What the run has changed will be put back."
}

// unfollowed is the result of a run that had not ended when we stopped looking.
func (a *app) unfollowed(run starter.Run, cause error) op.Result {
	result := run.Status.Result
	result.Outcome, result.Cluster, result.Host = "", run.Status.Request.Cluster, run.Subject().Name
	facts := reason.RunUnfollowed{Subject: run.Subject(), Open: run.Facts()}
	if a.abandoned.Err() == nil {
		facts.Error = cause.Error()
	}
	result.Refusal, result.State = a.refuse(facts), explain.UnfollowedState(run.Status.Step)
	if facts, broken := a.brokenStore(); broken {
		if result.Plan != nil && result.Side != op.After && !run.Status.Request.OfMachines() {
			facts.Subject = &result.Plan.Subject
		}
		result.Refusal = a.refuse(facts)
	}
	// The run goes on, so only a leave that has happened is certain.
	if result.Side != op.After || run.Status.Request.Batch() {
		result.Side = op.Unknown
	}
	return result
}

func (a *app) conclude(result op.Result) error {
	a.keepInventoryTrue(&result)
	result = a.route().Result(result)
	text := func(style report.Style) string { return report.Result(style, result) }
	return conclusion[op.Result]{result, text, result.Refusal, result.State}.to(a.console)
}
