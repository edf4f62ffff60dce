package explain

import (
	"fmt"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

func requestRefusal(facts reason.Facts) *op.Refusal {
	const correctInput = "Correct the input and start it again."
	switch f := facts.(type) {
	case reason.InvalidRequest:
		return say("%s", requestFault(f)).Then("Correct the request and start it again.")
	case reason.UnreadableInput:
		return say("%s", f.Error).Then(correctInput)
	case reason.SurplusInput:
		return say("the workflow takes one input, a JSON object with all the fields").Then(correctInput)
	case reason.WrongWorkflowType:
		return say("%s takes host, %s hosts, and %s machines or machineSet", f.OneHost, f.SeveralHosts, f.Machines).
			Because(f.Join+" takes new, "+f.Replace+" old, with or without new, and "+f.Recover+" lost or fromBackup").
			Then("Start this request as %s.", f.Wanted)
	case reason.UnpinnedRecurrence:
		return unpinnedRecurrence(f)
	}
	return nil
}

func requestFault(f reason.InvalidRequest) string {
	switch f.Fault {
	case reason.FaultNoCluster:
		return "the request names no cluster"
	case reason.FaultNoTarget:
		return "the request names neither a host nor a member ID"
	case reason.FaultOddName:
		return fmt.Sprintf("a cluster or host name has at most %d characters, and no control characters", f.Limit)
	case reason.FaultNegativeTimeout:
		return "a time-out cannot be negative"
	case reason.FaultPinsWithoutHosts:
		return "memberIDs is for a request for several hosts"
	case reason.FaultBadPins:
		return "a request for several hosts pins at most one member for each, and none that is blank"
	case reason.FaultHostAndHosts:
		return "a request for several hosts takes neither host nor memberID"
	case reason.FaultTooManyHosts:
		return fmt.Sprintf("a request names at most %d hosts, not %d", f.Limit, f.Count)
	case reason.FaultBlankHost:
		return "one of the hosts is blank"
	case reason.FaultRepeatedHost:
		return "one of the hosts is named twice"
	case reason.FaultReleaseOfHost:
		return "release is for a Machine that has no node: name it with machines or machineSet"
	case reason.FaultHostAndMachines:
		return "a request names a host or Machines, and not both"
	case reason.FaultTooManyMachines:
		return fmt.Sprintf("a request names at most %d Machines", f.Limit)
	case reason.FaultMachinesAndSet:
		return "a request names Machines or a MachineSet, and not both"
	case reason.FaultBadMachineName:
		return fmt.Sprintf("a Machine or a MachineSet is named NAMESPACE/NAME, and not %q", f.Value)
	case reason.FaultHostOption:
		return f.Value + " is for a host, and means nothing for a Machine that has no node"
	}
	return string(f.Fault)
}

var recurrences = map[op.Recurrence]string{
	op.Retried: "a retry policy", op.Cron: "a cron schedule", op.Scheduled: "a Temporal Schedule",
}

func unpinnedRecurrence(f reason.UnpinnedRecurrence) *op.Refusal {
	const once = "start it once, with no schedule and no retry policy."
	started := "it was started by " + recurrences[f.How]
	if f.Caller != "" {
		started = "its caller, workflow " + f.Caller + ", was started by " + recurrences[f.How]
	}
	pin, subject := "memberID", f.Request.Subject()
	switch f.Request.Target().(type) {
	case op.Machines:
		return say("the removal of %s cannot be repeated safely, and %s", subject, started).
			Because("names get reused, and a request cannot pin a Machine").Then("To go on, " + once)
	case op.LostQuorum:
		return say("a recovery cannot be repeated safely, and %s", started).
			Because("only a person can judge that hosts are lost for good").Then("To go on, " + once)
	case op.SeveralHosts:
		pin = "memberIDs for all its hosts"
	}
	return say("%s must pin %s, because %s", subject.Operation(), pin, started).
		Because("names get reused, so a later run would remove a successor of the same name").
		Then("Add %s; a dry run finds them. A worker has no member ID. Or else %s", pin, once)
}
