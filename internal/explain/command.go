package explain

import (
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

const (
	correctCommand = "Correct the command and run it again."
	noTerminal     = "there is no terminal at which to ask whether to %s"
)

func (w Writer) commandRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.BadUsage:
		return say("%s", w.usageFault(f)).Then(correctCommand)
	case reason.SeveralRunsOpen:
		var runs []string
		for _, run := range f.Runs {
			runs = append(runs, run.Run+" for "+run.Subject.String())
		}
		return say("cluster %s has %d unfinished removals; name one run: %s", w.Cluster, len(runs), strings.Join(runs, ", ")).
			Then(correctCommand)
	case reason.InventoryUnreadable:
		return say("%s. `unseat hosts --kubeconfig FILE` drafts an inventory from the cluster's Nodes", f.Error).
			Then("Correct the inventory and run the same command again.")
	case reason.StoreBroken:
		return w.storeBroken(f)
	case reason.NoRunOnRecord:
		return say("no removal is on record for %q", f.Name).Then("List the removals with unseat status.")
	case reason.CommandInterrupted:
		return say("%s was interrupted", f.Command)
	case reason.CommandFailed:
		return say("%s", f.Error).
			Then("Fix that, then run the same command again. If the cause is not clear, add --verbose to see the log.")
	case reason.CannotAskToRemove:
		return say(noTerminal, Goal(f.Plan)).Then("To consent in advance:\n%s", w.RemoveCommand(f.Again, "--yes"))
	case reason.PlanNotConfirmed:
		return say("the plan to %s was not confirmed", Goal(f.Plan))
	case reason.CannotAskToApprove:
		return say(noTerminal, Goal(f.Plan)).
			Then("To approve this plan:\n%s", w.Command("approve", f.Run, "--digest", f.Digest))
	case reason.NotAwaitingApproval:
		return say("%s is not waiting for an approval", f.Subject.Operation()).Because(OpenRun(f.Open)).
			Then("See where it stands:\n%s", w.Command("status", f.Open.Run))
	case reason.StaleDigest:
		return say("the plan to %s %s has the digest %s, not %s", f.Subject.Change.Verb(), f.Subject, f.Waiting, f.Given).
			Then("Read the plan as it is now:\n%s", w.Command("approve", f.Run))
	case reason.AnswerNotTaken:
		return say("%s did not take the answer: %s", f.Subject.Operation(), f.Error)
	case reason.AnswerNotSent:
		return say("no answer was sent, and %s still waits", f.Subject.Operation()).Then("To end it, add --reject.")
	}
	return nil
}

func (w Writer) usageFault(f reason.BadUsage) string {
	switch f.Fault {
	case reason.UsageUnparsed:
		return f.Error + "; see " + f.Value + " --help"
	case reason.UsageBadFormat:
		return fmt.Sprintf("-o takes text or json, not %q", f.Value)
	case reason.UsageBadLimit:
		return "--limit cannot be negative"
	case reason.UsageNeedsInventory:
		return "this command reaches the hosts itself, so it needs the inventory of cluster " + f.Value +
			": give it with -c"
	case reason.UsageKubeconfigNotEnough:
		return "a host is removed over SSH, so --kubeconfig is not enough: give the inventory with -c"
	case reason.UsageContextAlone:
		return "--context needs --kubeconfig"
	case reason.UsageKubeconfigUnreadable:
		return "the kubeconfig cannot be read: " + f.Error
	case reason.UsagePasswordUnreadable:
		return "no password for sudo can be read from " + f.Error
	case reason.UsageManagementUnreadable:
		return "the management cluster's kubeconfig cannot be read: " + f.Error
	case reason.UsageSavedAndLive:
		return "--from reads saved output alone, so it goes with neither -c nor --kubeconfig"
	case reason.UsageSavedUnreadable:
		return f.Error
	case reason.UsageStateDirUnreadable:
		return "the state dir cannot be read: " + f.Error
	case reason.UsageTemporalConfigUnreadable:
		return "Temporal's configuration cannot be read: " + f.Error
	case reason.UsageTemporalConfigUnusable:
		return "Temporal's configuration cannot be used: " + f.Error
	case reason.UsageNeedsAddress:
		return "--cluster, --namespace, --task-queue and --profile are for a Temporal server, and no address is set: " +
			"give --address or TEMPORAL_ADDRESS"
	case reason.UsageNeedsCluster:
		return "name the cluster with --cluster, since the Temporal server at " + f.Value + " runs the removal"
	case reason.UsageLocalFilesOnFleet:
		return "the workers at " + f.Value +
			" use their own files, so " +
			"kubeconfigs, contexts, --backup-dir and --sudo-password-file belong in their inventory"
	case reason.UsageNeedsRun:
		return "give --cluster, or the ID of a run that has not ended; unseat status lists them"
	case reason.UsageNoStore:
		return "there is nothing to show: no removal has been started"
	case reason.UsageSeveralStores:
		return fmt.Sprintf("the state dir holds the stores of %d clusters; "+
			"name one with -c, or with --kubeconfig if its removals had no inventory", f.Count)
	case reason.UsageUIOnFleet:
		return "ui serves an embedded store, and the Temporal server at " + f.Value + " has a Web UI of its own"
	case reason.UsageNoOpenRun:
		if f.Value != "" {
			return fmt.Sprintf("cluster %s has no unfinished removal of %q; unseat status lists its runs", w.Cluster, f.Value)
		}
		return "cluster " + w.Cluster + " has no unfinished removal; unseat status lists its runs"
	}
	return string(f.Fault)
}
