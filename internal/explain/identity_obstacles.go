package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// obstacleRefusal words what stands in the way of a subject that is known.
func (w Writer) obstacleRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.OtherMemberLeaving:
		return sayAbout(f.Observations, "another removal is under way: %s", asksToLeave(f.Record)).
			Then("Wait until member %s has left, then run the same command again. If it should stay:\n%s",
				f.Member, clearLeave(f.Record))
	case reason.KubeletOutsideService:
		return sayAbout(f.Observations, "%s is Ready, and no service that unseat knows runs its kubelet on host %s",
			f.Node, f.Host).
			Then("Stop the kubelet for good by hand. Once the Node is no longer Ready, run the same command again.")
	case reason.MemberOutsideService:
		return sayAbout(f.Observations,
			"%s runs on host %s outside the distribution's service, so it can be neither stopped nor started again",
			f.Store, f.Host).
			Then("Start the service, or stop that process by hand, then run the same command again.")
	case reason.NodeOnlySharesName:
		return sayAbout(f.Observations, "only the inventory's name ties host %s to %s, which is at %s",
			f.Host, f.Node.Object, f.Node.InternalIPs).
			Then("If that Node is the one that you mean, name it:\n%s", w.RemoveCommand(f.Request))
	case reason.NonMemberUnreached:
		refusal := say("no host in the inventory answers for %s", f.Subject)
		if f.Entry != nil {
			refusal = hostNotAnswering(*f.Entry)
		}
		if refusal.Because(whyNoMember(f.Identification)...); f.Entry != nil && f.Entry.Answer.ShowsLife() {
			return refusal.Then(hostMustStop)
		}
		return refusal.Then("Make the host reachable. Or, if it is dead for good:\n%s", w.RemoveCommand(f.Request))
	case reason.WorkerStillReady:
		return say("%s is still Ready, so its kubelet may be alive on a host that cannot be stopped from here", f.Node).
			Because(identification(f.Identification)...).
			Then("Make the host reachable and leave out --gone. Or power it off, " +
				"wait the minute that Kubernetes takes to notice, and run the same command again.")
	case reason.NonMemberAnswers:
		return say("host %s is not gone: it answers over SSH", f.Host).
			Because(identification(f.Identification)...).Then("%s", w.withoutGone(f.Request))
	case reason.NodeWouldNotBeDrained:
		return sayAbout(f.Observations, "%s is Ready at the address of host %s, whose kubelet has no such name",
			f.Node, f.Host).
			Because("the name of its kubelet is " + cmp.Or(f.KubeletName, "not known")).
			Then("If that Node's kubelet runs on this host, drain the Node and stop the kubelet. " +
				"Once the Node is no longer Ready, run the same command again.")
	case reason.NoHostToWipe:
		return say("%s cannot be wiped, because the inventory has no host for it", f.Subject).
			Because(identification(f.Identification)...).
			Then("Add its host to the inventory, and run the same command again. Or leave out --reset:\n%s",
				w.RemoveCommand(f.Request))
	case reason.WipeUnproved:
		return say("host %s cannot be wiped, because nothing proves that its data is that of %s", f.Host, f.Subject).
			Because(identification(f.Identification)...).
			Then("Leave out --reset. If the host still has that data, wipe it by hand afterwards:\n%s",
				w.RemoveCommand(f.Request))
	}
	return nil
}

// asksToLeave words a record's request to leave.
func asksToLeave(record k8s.Record) string {
	switch {
	case record.Annotations == "":
		return record.String() + " has spec.leave set"
	case record.Deleting:
		return record.String() + " is being deleted, and its member with it"
	}
	return record.String() + " has the annotation " + record.Annotations + "remove"
}

// clearLeave returns the command that takes back a record's request to leave.
func clearLeave(record k8s.Record) string {
	// The API server allows nothing in a name that a shell would act on.
	switch {
	case record.Annotations != "" && record.Deleting:
		return "A deletion cannot be taken back: join the host again afterwards."
	case record.Annotations != "":
		return fmt.Sprintf("kubectl annotate node %s %sremove-", record.Name, record.Annotations)
	}
	return fmt.Sprintf(`kubectl patch %s %s --type merge -p '{"spec":{"leave":false}}'`,
		strings.ToLower(record.Kind), record.Name)
}
