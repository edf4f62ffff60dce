package reason

import (
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
)

// NoSuchMachine is a request for a Machine, or for a MachineSet, that does not exist.
type NoSuchMachine struct {
	Name       string `json:"name"`
	OfSet      bool   `json:"ofSet,omitempty"`
	Cluster    string `json:"cluster"`
	Management string `json:"management,omitempty"`
	// WithoutNode holds the Machines that could have been meant.
	WithoutNode []string `json:"withoutNode,omitempty"`
}

// Code implements [Facts].
func (NoSuchMachine) Code() codes.Code { return codes.UnknownMachine }

// MachineInBothAPIs is a name that a Machine has under Cluster API, and another under OpenShift.
type MachineInBothAPIs struct {
	Machines [2]k8s.MachineRef `json:"machines"`
}

// Code implements [Facts].
func (MachineInBothAPIs) Code() codes.Code { return codes.Ambiguous }

// InstanceCouldLeak is a Machine that has an instance, or may have one.
type InstanceCouldLeak struct {
	State MachineState `json:"state"`
}

// Code implements [Facts].
func (f InstanceCouldLeak) Code() codes.Code {
	if f.State.Instance == k8s.InstanceExists {
		return codes.HasInstance
	}
	return codes.InstanceUnknown
}

// MachineHeld is a Machine that never had an instance, and waits for something other than its provider.
type MachineHeld struct {
	Machine k8s.MachineRef  `json:"machine"`
	By      MachineHold     `json:"by"`
	Hook    k8s.MachineHook `json:"hook,omitzero"`
	// Holder is the object that should have the provider's finalizer, and Finalizer that one's name if it is known.
	Holder    k8s.Object `json:"holder,omitzero"`
	Finalizer string     `json:"finalizer,omitempty"`
}

// Code implements [Facts].
func (MachineHeld) Code() codes.Code { return codes.ManagedElsewhere }

// MachineHold says what keeps a Machine from being released.
type MachineHold string

// What can hold a Machine.
const (
	HeldByHook                MachineHold = "Hook"
	HeldWithoutInfrastructure MachineHold = "NoInfrastructure" // it has no infrastructure object
	HeldByUnclearFinalizer    MachineHold = "UnclearFinalizer" // the provider has no finalizer, or several
	HeldByOtherFinalizer      MachineHold = "OtherFinalizer"
)

// ReleaseNeedsConsent is a plan to release Machines, which the request has not agreed to.
type ReleaseNeedsConsent struct {
	Request   op.Request `json:"request"`
	Finalizer string     `json:"finalizer"`
	// Remarks are the plan's.
	Remarks []op.Remark `json:"remarks"`
	// NotDeleting is a Machine that the plan would delete, which takes the consent to a wipe.
	NotDeleting *k8s.MachineRef `json:"notDeleting,omitempty"`
}

// Code implements [Facts].
func (ReleaseNeedsConsent) Code() codes.Code { return codes.ConsentNeeded }

// ReleaseChanged is a Machine that something else holds than when its release was planned.
type ReleaseChanged struct {
	Machine k8s.MachineRef `json:"machine"`
}

// Code implements [Facts].
func (ReleaseChanged) Code() codes.Code { return codes.PlanChanged }

// NeverHadInstance is why a plan's Machines can be released: the state of the first, and the names of the rest.
type NeverHadInstance struct {
	First  MachineState `json:"first"`
	Others []string     `json:"others,omitempty"`
}

// Section implements [op.Remark].
func (NeverHadInstance) Section() op.Section { return op.Evidence }

// ProviderNotAsked is the risk of any release: an instance that was never recorded would leak.
type ProviderNotAsked struct{}

// Section implements [op.Remark].
func (ProviderNotAsked) Section() op.Section { return op.Warnings }

// OwnerRemakesMachines is an owner that will make new Machines in place of those released.
type OwnerRemakesMachines struct {
	Owner k8s.MachineOwner `json:"owner"`
}

// Section implements [op.Remark].
func (OwnerRemakesMachines) Section() op.Section { return op.Warnings }

// MachinesLeftAlone is the Machines of a set that cannot be released.
type MachinesLeftAlone struct {
	Names []string `json:"names"`
}

// Section implements [op.Remark].
func (MachinesLeftAlone) Section() op.Section { return op.Warnings }

// CorrectTemplate is an owner whose new Machines will fail like those released.
type CorrectTemplate struct {
	Owner        k8s.MachineOwner `json:"owner"`
	ControlPlane bool             `json:"controlPlane,omitempty"`
}

// Section implements [op.Remark].
func (CorrectTemplate) Section() op.Section { return op.FollowUps }

// MoreMachines counts the Machines that did not fit into one plan.
type MoreMachines struct {
	Count int `json:"count"`
}

// Section implements [op.Remark].
func (MoreMachines) Section() op.Section { return op.FollowUps }

// CheckProvider is the released Machines, for which a VM may have leaked.
type CheckProvider struct {
	Names []string `json:"names"`
}

// Section implements [op.Remark].
func (CheckProvider) Section() op.Section { return op.FollowUps }
