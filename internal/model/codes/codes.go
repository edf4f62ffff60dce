package codes

// Code is the kind of a refusal, and the type of the workflow's error.
type Code string

// Bad input.
const (
	BadRequest     Code = "BadRequest"
	BadInventory   Code = "BadInventory"
	UnknownCluster Code = "UnknownCluster"
	UnknownHost    Code = "UnknownHost"
	UnknownMachine Code = "UnknownMachine"
	AccessDenied   Code = "AccessDenied"
)

// Refusals: this run did not remove the member.
const (
	Cancelled         Code = "Cancelled"
	NotApproved       Code = "NotApproved"
	Forbidden         Code = "Forbidden"
	ConsentNeeded     Code = "ConsentNeeded"
	NotInInventory    Code = "NotInInventory"
	HostUnreachable   Code = "HostUnreachable"
	APIUnavailable    Code = "APIUnavailable"
	NoIdentity        Code = "NoIdentity"
	NoMatch           Code = "NoMatch"
	Ambiguous         Code = "Ambiguous"
	AddressChanged    Code = "AddressChanged"
	ForeignCluster    Code = "ForeignCluster"
	HostAlive         Code = "HostAlive"
	HostChanged       Code = "HostChanged"
	MembershipChanged Code = "MembershipChanged"
	PlanChanged       Code = "PlanChanged"
	LastVoter         Code = "LastVoter"
	SingleVoterLeft   Code = "SingleVoterLeft"
	OtherVoterDown    Code = "OtherVoterDown"
	WouldLoseQuorum   Code = "WouldLoseQuorum"
	NoQuorum          Code = "NoQuorum"
	AlarmActive       Code = "AlarmActive"
	Busy              Code = "Busy"
	EndpointIsTarget  Code = "EndpointIsTarget"
	DrainBlocked      Code = "DrainBlocked"
	AdmissionDenied   Code = "AdmissionDenied"
	BackupFailed      Code = "BackupFailed"
	HasInstance       Code = "HasInstance"
	InstanceUnknown   Code = "InstanceUnknown"
	LastReplica       Code = "LastReplica"
	VMRunning         Code = "VMRunning"
	ManagedElsewhere  Code = "ManagedElsewhere"
	NotBlank          Code = "NotBlank"
	HostUnfit         Code = "HostUnfit"
	Unsupported       Code = "Unsupported"
)

// Failures before the leave.
const (
	Failed        Code = "Failed"
	UndoFailed    Code = "UndoFailed"
	StoreUnusable Code = "StoreUnusable"
	NoWorker      Code = "NoWorker"
)

// At or after the leave.
const (
	LeaveUnknown  Code = "LeaveUnknown"
	WorkLeft      Code = "WorkLeft"
	VolumeMounted Code = "VolumeMounted"
)
