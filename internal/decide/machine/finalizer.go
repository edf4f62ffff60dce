package machine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/reason"
)

// releaseOf finds the finalizer that waits for an instance which never was.
func releaseOf(m k8s.Machine) (k8s.Release, *reason.Reason) {
	release := k8s.Release{
		Machine: m.Ref(), UID: m.UID, Delete: !m.Deleting, Holder: m.Object, Finalizer: k8s.OpenShiftFinalizer,
	}
	if instance, _ := InstanceOf(m); instance != k8s.InstanceNever {
		return release, reason.Of(reason.InstanceCouldLeak{State: stateOf(m)})
	}
	if refusal := unpaused(m); refusal != nil {
		return release, refusal
	}
	// With no Node, both controllers skip the pre-drain hooks.
	if hook := find(m.Hooks, func(hook k8s.MachineHook) bool { return !isPreDrain(hook) }); hook != nil {
		return release, reason.Of(reason.MachineHeld{Machine: m.Ref(), By: reason.HeldByHook, Hook: *hook})
	}
	if m.API == k8s.ClusterAPI {
		// Cluster API's own finalizer only waits for the provider's. Without that one, it finishes by itself.
		infra := m.Infrastructure
		if infra == nil {
			return release, reason.Of(reason.MachineHeld{Machine: m.Ref(), By: reason.HeldWithoutInfrastructure})
		}
		own := slices.DeleteFunc(slices.Clone(infra.Finalizers), func(name string) bool {
			return !strings.Contains(name, infra.Group)
		})
		if len(own) != 1 {
			return release, reason.Of(reason.MachineHeld{
				Machine: m.Ref(), By: reason.HeldByUnclearFinalizer, Holder: infra.Object,
			})
		}
		release.Holder, release.Finalizer = infra.Object, own[0]
	}
	if !slices.Contains(release.Holder.Finalizers, release.Finalizer) {
		return release, reason.Of(reason.MachineHeld{
			Machine: m.Ref(), By: reason.HeldByOtherFinalizer, Holder: release.Holder, Finalizer: release.Finalizer,
		})
	}
	release.Holder.Version, release.Holder.Finalizers = "", nil
	return release, nil
}

// ReleaseMove is the next thing to do for a release. With nothing set, it is to wait.
type ReleaseMove struct {
	Delete bool
	// Drop is the holder as it now stands, if its finalizer may go.
	Drop *k8s.Object
}

// NextRelease diagnoses a Machine afresh, and moves only if that gives the release that was planned.
func NextRelease(planned k8s.Release, m k8s.Machine) (ReleaseMove, *reason.Reason) {
	holder := m.Object
	if m.API == k8s.ClusterAPI {
		if m.Infrastructure == nil && m.Unread == "" && m.Deleting {
			return ReleaseMove{}, nil
		}
		holder = cmp.Or(m.Infrastructure, &k8s.Infrastructure{}).Object
	}
	if m.Deleting && holder.UID == planned.Holder.UID && !slices.Contains(holder.Finalizers, planned.Finalizer) {
		return ReleaseMove{}, nil
	}
	now, refusal := releaseOf(m)
	switch {
	case refusal != nil:
		return ReleaseMove{}, refusal
	case now.Holder.UID != planned.Holder.UID || now.Finalizer != planned.Finalizer:
		return ReleaseMove{}, reason.Of(reason.ReleaseChanged{Machine: m.Ref()})
	case !m.Deleting:
		return ReleaseMove{Delete: planned.Delete}, nil
	case m.Stage == k8s.StageInfrastructure && holder.Deleting:
		// The controller has reached this stage, so no call of its own to create the instance is under way.
		return ReleaseMove{Drop: &holder}, nil
	}
	return ReleaseMove{}, nil
}
