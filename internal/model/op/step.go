package op

// Step is one step of a removal. All but Approve are activities, registered under these names.
type Step string

// The steps. [Plan.Steps] says which of them carry out a plan, and in what order.
const (
	CollectFacts Step = "CollectFacts"
	TakeSnapshot Step = "Snapshot"
	Revive       Step = "Revive"
	Identify     Step = "Identify"
	Approve      Step = "Approve"
	Isolate      Step = "Isolate"
	TakeClaim    Step = "Claim"
	Repoint      Step = "Repoint"
	Backup       Step = "Backup"
	Drain        Step = "Drain"
	HandOver     Step = "HandOver"
	StopHost     Step = "StopHost"
	EtcdLeave    Step = "EtcdLeave"
	UpdateSANs   Step = "UpdateSANs"
	Cleanup      Step = "Cleanup"
	Undo         Step = "Undo"
)

// The steps that concern Machines.
const (
	CheckMachine    Step = "CheckMachine"
	DeleteMachine   Step = "DeleteMachine"
	DiagnoseMachine Step = "DiagnoseMachine"
	ReleaseMachine  Step = "ReleaseMachine"
)

// Plans reports whether the step's result is the plan.
func (s Step) Plans() bool {
	return s == Identify || s == PlanJoin || s == PlanRecovery || s == DiagnoseMachine
}

// Undoes reports whether the step takes back what others have changed.
func (s Step) Undoes() bool { return s == Undo || s == UndoJoin || s == UndoRecovery }
