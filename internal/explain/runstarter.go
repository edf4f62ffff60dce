package explain

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

func (w Writer) starterRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.OtherRunOpen:
		return say("%s must wait: %s has not ended", f.Wanted, f.Subject.OperationOn(f.Cluster)).
			Because(OpenRun(f.Open)).Then("%s", w.Choices(f.Open))
	case reason.OptionsDiffer:
		return say("%s was started with other flags, and has not ended", f.Subject.OperationOn(f.Cluster)).
			Because(optionLines("the run has %s, and this command does not", f.OnlyInRun)...).
			Because(optionLines("this command has %s, and the run does not", f.OnlyInRequest)...).
			Because(OpenRun(f.Open)).Then("%s", w.Choices(f.Open))
	case reason.WorkflowIDTaken:
		return say("workflow %s is running and is no removal, but has the ID that this removal needs", f.Workflow).
			Then("See what it is, and end it with Temporal's own tools.")
	case reason.QueueUnpolled:
		return say("no worker polls task queue %q in namespace %q", f.TaskQueue, f.Namespace).
			Then("Start unseat-worker on that queue, then run the same command again. " +
				"Or name another queue with --task-queue.")
	case reason.PingUnanswered:
		return say("no unseat worker polls task queue %q in namespace %q", f.TaskQueue, f.Namespace).
			Because(f.Error).Then("Start unseat-worker on that queue, or name another.")
	case reason.RunCutShort:
		return w.runCutShort(f)
	case reason.RunUnfollowed:
		refusal := say("left before %s had ended", f.Subject.Operation())
		if f.Error != "" {
			refusal = say("%s could not be followed to its end: %s", f.Subject.Operation(), f.Error)
		}
		return refusal.Then("%s", w.Choices(f.Open))
	case reason.RunWithoutPlan:
		return say("workflow %s ended with no plan", f.Workflow)
	case reason.ClusterNotServed:
		known := cmp.Or(strings.Join(f.Known, ", "), "none")
		if f.More > 0 {
			known += fmt.Sprintf(", and %d more", f.More)
		}
		return say("the workers of task queue %q have no cluster %q", f.TaskQueue, f.Cluster).Because("they have " + known).
			Then("Correct the name or the task queue, or give those workers the cluster's inventory.")
	case reason.WorkerInventoryBad:
		if len(f.Files) > 0 {
			f.Error = "there are two, " + strings.Join(f.Files, " and ")
		}
		return say("the inventory of cluster %s cannot be used: %s", f.Cluster, f.Error).
			Then("Correct it on the workers, which need no restart, and start the run again.")
	}
	return nil
}

func optionLines(format string, options []op.Option) []string {
	var lines []string
	for _, option := range options {
		lines = append(lines, fmt.Sprintf(format, strings.TrimSpace(Flag(option)+" "+option.Value)))
	}
	return lines
}

func (w Writer) runCutShort(f reason.RunCutShort) *op.Refusal {
	refusal := say("%s ended without a result: %s", f.Subject.Operation(), f.Error)
	switch {
	case f.Again == nil:
		return refusal.Then("Start it again.")
	case f.Again.OfMachines():
		return refusal.Then("To finish:\n%s", w.RemoveCommand(*f.Again))
	}
	if f.Again.Joins() {
		return refusal.Then("To finish:\n%s\nOr, to undo the part that was under way:\n%s",
			w.RemoveCommand(*f.Again), w.Command("unlock", ""))
	}
	return refusal.Then("To finish the removal:\n%s\nOr, if the member has not left, to put the host back:\n%s",
		w.RemoveCommand(*f.Again), w.RestoreCommand(f.Planned.Name, f.Planned.MemberID))
}

// OpenRun says which run this is and how far it has come.
func OpenRun(run reason.OpenRun) string {
	started := run.Started.UTC().Format("2006-01-02 15:04:05Z")
	text := fmt.Sprintf("run %s of workflow %s, started %s", run.Run, run.Workflow, started)
	if run.StartedBy != "" {
		text += " by " + run.StartedBy
	}
	if run.Step != "" {
		text += ", has reached " + string(run.Step)
	}
	return text
}

// Choices says how to carry on with a run that has not ended, and how to give it up.
func (w Writer) Choices(run reason.OpenRun) string {
	cancel := w.Command("cancel", run.Run)
	switch {
	case run.Cancelling:
		return "It was cancelled. To see that through:\n" + cancel
	case run.Resume == nil:
		return "To cancel it:\n" + cancel
	}
	return fmt.Sprintf("To resume it:\n%s\nTo cancel it:\n%s", w.RemoveCommand(*run.Resume), cancel)
}

// HowToApprove says how to answer the plan that a run waits with.
func (w Writer) HowToApprove(run, digest string, wait time.Duration) string {
	return fmt.Sprintf("The plan needs an approval within %s. To give it, or with --reject to refuse it:\n%s",
		wait, w.Command("approve", run, "--digest", digest))
}
