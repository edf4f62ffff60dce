package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
)

// MachineState is a Machine, with whether it has had an instance.
type MachineState struct {
	// Machine has only its most telling errors, each cut short. MoreErrors counts the rest.
	Machine    k8s.Machine       `json:"machine"`
	MoreErrors int               `json:"moreErrors,omitempty"`
	Instance   k8s.Instance      `json:"instance"`
	Basis      k8s.InstanceBasis `json:"basis"`
}

// ResetOfGoneHost is a request to wipe a host that is gone, in a cluster that has no Machines.
type ResetOfGoneHost struct{}

// Code implements [Facts].
func (ResetOfGoneHost) Code() codes.Code { return codes.BadRequest }

// WorkerHasMachine is a worker that the controller of its Machine removes.
type WorkerHasMachine struct {
	Subject claims.Subject `json:"subject"`
	Machine k8s.MachineRef `json:"machine"`
}

// Code implements [Facts].
func (WorkerHasMachine) Code() codes.Code { return codes.ManagedElsewhere }

// MachineNodeChanged is a Node that was deleted or made anew while its Machine was looked for.
type MachineNodeChanged struct {
	Node string `json:"node"`
}

// Code implements [Facts].
func (MachineNodeChanged) Code() codes.Code { return codes.PlanChanged }

// MachineElsewhere is a Node whose Machine is not in the cluster that was read.
type MachineElsewhere struct {
	Node    string         `json:"node"`
	Machine k8s.MachineRef `json:"machine"`
	// Management is the cluster that was read, if that is not the Node's own.
	Management string `json:"management,omitempty"`
}

// Code implements [Facts].
func (MachineElsewhere) Code() codes.Code { return codes.ManagedElsewhere }

// MachineMismatch is a Node that names a Machine, which names another Node or instance.
type MachineMismatch struct {
	Node       string      `json:"node"`
	ProviderID string      `json:"providerID"`
	Machine    k8s.Machine `json:"machine"`
	Management string      `json:"management,omitempty"`
}

// Code implements [Facts].
func (MachineMismatch) Code() codes.Code { return codes.ManagedElsewhere }

// TwoMachines is a host without a Node, which either of two Machines may own.
type TwoMachines struct {
	Subject  claims.Subject    `json:"subject"`
	Machines [2]k8s.MachineRef `json:"machines"`
}

// Code implements [Facts].
func (TwoMachines) Code() codes.Code { return codes.ManagedElsewhere }

// MachinePaused is a Machine on which its controller does not act.
type MachinePaused struct {
	Machine k8s.MachineRef `json:"machine"`
}

// Code implements [Facts].
func (MachinePaused) Code() codes.Code { return codes.ManagedElsewhere }

// MachineNeedsConsent is a removal that would delete a Machine, without the consent to a wipe.
type MachineNeedsConsent struct {
	Subject claims.Subject `json:"subject"`
	Machine k8s.MachineRef `json:"machine"`
	// ReplacedBy is the owner that would replace it.
	ReplacedBy *k8s.MachineOwner `json:"replacedBy,omitempty"`
	Again      op.Request        `json:"again"`
}

// Code implements [Facts].
func (MachineNeedsConsent) Code() codes.Code { return codes.ConsentNeeded }

// MachineChanged is a Machine that is no longer the one that the plan pinned.
type MachineChanged struct {
	Machine k8s.MachineRef `json:"machine"`
	Again   op.Request     `json:"again"`
}

// Code implements [Facts].
func (MachineChanged) Code() codes.Code { return codes.PlanChanged }

// VMsRunning is a node that still has virtual machines.
type VMsRunning struct {
	Node string   `json:"node"`
	VMs  []string `json:"vms"`
}

// Code implements [Facts].
func (VMsRunning) Code() codes.Code { return codes.VMRunning }

// MachineIsMemberAgain is a removed member that is back before its Machine was deleted.
type MachineIsMemberAgain struct {
	Subject claims.Subject `json:"subject"`
}

// Code implements [Facts].
func (MachineIsMemberAgain) Code() codes.Code { return codes.WorkLeft }

// MachineNodeReused is a Machine whose node name has passed to another host.
type MachineNodeReused struct {
	Machine k8s.MachineRef `json:"machine"`
	Node    string         `json:"node"`
}

// Code implements [Facts].
func (MachineNodeReused) Code() codes.Code { return codes.WorkLeft }

// MachineRemains is a Machine that is still there when the time is up.
type MachineRemains struct {
	State   MachineState    `json:"state"`
	Waiting k8s.MachineWait `json:"waiting,omitzero"`
}

// Code implements [Facts].
func (MachineRemains) Code() codes.Code { return codes.WorkLeft }

// MachineOwnsNode ties a plan's node to its Machine.
type MachineOwnsNode struct {
	Machine k8s.MachineRef `json:"machine"`
	Node    string         `json:"node"`
}

// Section implements [op.Remark].
func (MachineOwnsNode) Section() op.Section { return op.Evidence }

// MachineAlreadyDeleting is a plan's Machine that someone has marked deleted.
type MachineAlreadyDeleting struct {
	Machine k8s.Machine `json:"machine"`
}

// Section implements [op.Remark].
func (MachineAlreadyDeleting) Section() op.Section { return op.Warnings }

// MachineGetsReplaced is an owner that will make a new Machine in place of the plan's.
type MachineGetsReplaced struct {
	Owner k8s.MachineOwner `json:"owner"`
}

// Section implements [op.Remark].
func (MachineGetsReplaced) Section() op.Section { return op.Warnings }

// MachineHasHooks is the hooks that will hold up the deletion of a plan's Machine.
type MachineHasHooks struct {
	Machine k8s.MachineRef    `json:"machine"`
	Hooks   []k8s.MachineHook `json:"hooks"`
}

// Section implements [op.Remark].
func (MachineHasHooks) Section() op.Section { return op.Warnings }

// WorkerBeingPromoted is a node that Harvester is turning into a member.
type WorkerBeingPromoted struct {
	Node string `json:"node"`
}

// Section implements [op.Remark].
func (WorkerBeingPromoted) Section() op.Section { return op.Warnings }

// WorkerMayBePromoted is a node in place of which Harvester will promote a worker.
type WorkerMayBePromoted struct {
	Node string `json:"node"`
}

// Section implements [op.Remark].
func (WorkerMayBePromoted) Section() op.Section { return op.Warnings }
