package machineapi

import (
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/k8s"
)

func readOpenShift(m *k8s.Machine, f fields) {
	status, hooks := f.Status, f.Spec.LifecycleHooks
	m.Paused = m.Paused || status.AuthoritativeAPI != "" && status.AuthoritativeAPI != "MachineAPI"
	switch exists := status.Conditions.of("InstanceExists"); {
	case exists.Status == "True":
		m.Traces = append(m.Traces, "its provider has seen the instance")
	case exists.Reason == "InstanceMissing":
		m.Traces = append(m.Traces, "its provider saw the instance once, and no longer finds it")
	case exists.Reason == "InstanceNotCreated":
		m.NotCreated = true
	default:
		complain(m, exists.Message)
	}
	// The controller clears errorMessage when the deletion begins. These stay.
	for _, each := range status.ProviderStatus.Conditions {
		if each.Status != "True" {
			complain(m, each.Message)
		} else if strings.HasPrefix(each.Type, "MachineCreat") {
			m.Traces = append(m.Traces, "its provider says that it created the instance")
		}
	}
	for _, each := range hooks.PreDrain {
		m.Hooks = append(m.Hooks, k8s.MachineHook{Stage: k8s.StagePreDrainHook, Name: each.Name, Owner: each.Owner})
	}
	for _, each := range hooks.PreTerminate {
		m.Hooks = append(m.Hooks, k8s.MachineHook{Stage: k8s.StagePreTerminateHook, Name: each.Name, Owner: each.Owner})
	}
	// With no Node there is nothing to drain, and older releases have no condition that says so.
	switch drained := status.Conditions.of("Drained").Status == "True" || m.Node == ""; {
	case !m.Deleting:
	case !slices.Contains(m.Finalizers, k8s.OpenShiftFinalizer):
		m.Stage = k8s.StageOtherFinalizer
	case status.Phase != "Deleting":
		m.Stage = k8s.StageNotBegun
	case !drained && len(hooks.PreDrain) > 0:
		m.Stage = k8s.StagePreDrainHook
	case !drained:
		m.Stage = k8s.StageDrain
	case len(hooks.PreTerminate) > 0:
		m.Stage = k8s.StagePreTerminateHook
	default:
		m.Stage = k8s.StageInfrastructure
	}
}
