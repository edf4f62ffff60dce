package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// mostMachines bounds a list of names in a line about Machines.
const mostMachines = 5

const nameManagement = "Name the cluster that manages it with --management-kubeconfig."

// kubectlOn returns a command on one object of an API group.
func kubectlOn(verb, group string, object k8s.Object, more ...string) string {
	words := []string{verb, strings.ToLower(object.Kind) + "." + group, object.Name}
	return kubectl(object.Namespace, append(words, more...)...)
}

func onMachine(verb string, m k8s.MachineRef, more ...string) string {
	return kubectlOn(verb, string(m.API), k8s.Object{Kind: "Machine", Namespace: m.Namespace, Name: m.Name}, more...)
}

func deleteEither(machines [2]k8s.MachineRef) string {
	return onMachine("delete", machines[0]) + "\n" + onMachine("delete", machines[1])
}

// MachineWait says what the deletion of a Machine waits for.
func MachineWait(wait k8s.MachineWait) string {
	switch {
	case wait.Quorum:
		return "no quorum confirms that the member is gone"
	case wait.Joined != nil:
		return fmt.Sprintf("member %s has joined at its address", wait.Joined)
	}
	return string(wait.Stage)
}

func hookName(hook k8s.MachineHook) string {
	if hook.Owner == "" {
		return "hook " + hook.Name
	}
	return "hook " + hook.Name + " of " + hook.Owner
}

func markedDeleted(m k8s.Machine) string {
	return fmt.Sprintf("%s was marked deleted at %s, and is at %s",
		m.Object, m.DeletedAt.UTC().Format(time.RFC3339), m.Stage)
}

// deletionLines says how far the deletion of a Machine has come. There are none if it is not being deleted.
func deletionLines(m k8s.Machine) []string {
	if !m.Deleting {
		return nil
	}
	lines := []string{markedDeleted(m)}
	if m.Paused {
		lines = append(lines, "it is paused, so its controller does nothing")
	}
	if m.StageDetail != "" {
		lines = append(lines, "its controller says: "+m.StageDetail)
	}
	for _, hook := range m.Hooks {
		if hook.Stage == m.Stage {
			lines = append(lines, "it waits for "+hookName(hook))
		}
	}
	if m.Stage == k8s.StageOtherFinalizer {
		lines = append(lines, "it waits for finalizer "+strings.Join(m.Finalizers, ", "))
	}
	return lines
}

// providerLines quotes a Machine's provider.
func providerLines(state reason.MachineState) (lines []string) {
	for _, text := range state.Machine.Errors {
		lines = append(lines, "its provider says: "+text)
	}
	if state.MoreErrors > 0 {
		lines = append(lines, "its provider reports "+english.Count(state.MoreErrors, "more error"))
	}
	for _, text := range state.Machine.Events {
		lines = append(lines, "an Event says: "+text)
	}
	return lines
}

var instanceWords = map[k8s.Instance]string{
	k8s.InstanceNever:   "never had an instance",
	k8s.InstanceExists:  "has an instance",
	k8s.InstanceUnknown: "may or may not have an instance",
}

// instanceLines says how it is known whether a Machine has had an instance, and quotes its provider.
func instanceLines(state reason.MachineState) []string {
	if state.Basis == k8s.BasisTraces {
		return slices.Concat(state.Machine.Traces, providerLines(state))
	}
	basis := map[k8s.InstanceBasis]string{
		k8s.BasisUnread:     state.Machine.Unread,
		k8s.BasisNoAccess:   "its provider cannot look, and an instance is made before it is recorded",
		k8s.BasisNotCreated: "its provider last said that the instance has not been created",
		k8s.BasisRejected:   "its provider rejects its configuration, and a retry cannot change that",
		k8s.BasisNone:       "no lasting error rules an instance out, and one is made before it is recorded",
	}[state.Basis]
	return append([]string{"it has no provider ID, no address and no Node", basis}, providerLines(state)...)
}

// ownerReplaces says what an owner does about a Machine that is deleted.
func ownerReplaces(owner k8s.MachineOwner) string {
	if owner.Replicas < 0 {
		return fmt.Sprintf("%s could not be read, and may replace each Machine that is deleted", owner.Object)
	}
	return fmt.Sprintf("%s has replicas: %d, and replaces each Machine that is deleted with a new one from its template",
		owner.Object, owner.Replicas)
}

// correctTemplate is the repair for an owner whose Machines cannot work.
func correctTemplate(owner k8s.MachineOwner, controlPlane bool) string {
	text := fmt.Sprintf("Correct the template of %s, or the new Machines fail in the same way.", owner.Object)
	if controlPlane {
		return text
	}
	return text + " If none of its Machines is needed: " + kubectlOn("scale", owner.Group, owner.Object, "--replicas=0")
}

func ownedElsewhere(f reason.MachineElsewhere) string {
	return fmt.Sprintf("node %s is owned by Machine %s, which is not in %s",
		f.Node, f.Machine, cmp.Or(f.Management, "this cluster"))
}
