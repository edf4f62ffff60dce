package machine

import (
	"fmt"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/plumbing/english"
	"github.com/unseat/unseat/internal/plumbing/shellword"
)

// kubectl returns a command on one object. The API server has validated the names, so a shell can take them.
func kubectl(verb, group string, object k8s.Object, more ...string) string {
	words := []string{"kubectl", "-n", object.Namespace, verb, strings.ToLower(object.Kind) + "." + group, object.Name}
	return strings.Join(append(words, more...), " ")
}

func onMachine(verb string, m k8s.Machine, more ...string) string {
	return kubectl(verb, string(m.API), m.Object, more...)
}

// deleteCommand is the native way. A Node's annotations are anyone's text, so they are quoted.
func deleteCommand(ref k8s.MachineRef) string {
	return fmt.Sprintf("kubectl -n %s delete machine.%s %s", shellword.Quote(ref.Namespace), ref.API, shellword.Quote(ref.Name))
}

// Standing says what the deletion of a Machine waits for.
func Standing(m k8s.Machine) []string {
	lines := []string{fmt.Sprintf("%s was marked deleted at %s, and is at %s", m.Object, m.DeletedAt.UTC().Format(time.RFC3339), m.Stage)}
	if m.Paused {
		lines = append(lines, "it is paused, so its controller does nothing")
	}
	if m.StageDetail != "" {
		lines = append(lines, "its controller says: "+m.StageDetail)
	}
	for _, hook := range m.Hooks {
		if hook.Stage == m.Stage {
			lines = append(lines, "it waits for "+hook.String())
		}
	}
	if m.Stage == k8s.StageOtherFinalizer {
		lines = append(lines, "it waits for finalizer "+strings.Join(m.Finalizers, ", "))
	}
	return lines
}

// replacement says what the owner does about a Machine that is deleted, or nothing if it does nothing.
func replacement(m k8s.Machine) string {
	switch owner := m.Owner; {
	case owner == nil || owner.Replicas == 0:
		return ""
	case owner.Replicas < 0:
		return fmt.Sprintf("%s could not be read, and may replace each Machine that is deleted", owner.Object)
	default:
		return fmt.Sprintf("%s has replicas: %d, and replaces each Machine that is deleted with a new one from its template", owner.Object, owner.Replicas)
	}
}

// stopRemaking is the repair for an owner whose Machines cannot work.
func stopRemaking(m k8s.Machine) string {
	if m.ControlPlane {
		return fmt.Sprintf("Correct the template of %s, or the new Machines fail in the same way.", m.Owner.Object)
	}
	return fmt.Sprintf("Correct the template of %s, or the new Machines fail in the same way. If none of its Machines is needed: %s",
		m.Owner.Object, kubectl("scale", m.Owner.Group, m.Owner.Object, "--replicas=0"))
}

func few(names []string) string { return english.Few(names, 5) }
