package workflows

import "github.com/unseat/unseat/internal/model/codes"

// Bad input.
const (
	BadRequest     = codes.BadRequest
	BadInventory   = codes.BadInventory
	UnknownCluster = codes.UnknownCluster
	UnknownHost    = codes.UnknownHost
	UnknownMachine = codes.UnknownMachine
	AccessDenied   = codes.AccessDenied
)

// Refusals: this run did not remove the member.
const (
	Cancelled         = codes.Cancelled
	NotApproved       = codes.NotApproved
	Forbidden         = codes.Forbidden
	ConsentNeeded     = codes.ConsentNeeded
	NotInInventory    = codes.NotInInventory
	HostUnreachable   = codes.HostUnreachable
	APIUnavailable    = codes.APIUnavailable
	NoIdentity        = codes.NoIdentity
	NoMatch           = codes.NoMatch
	Ambiguous         = codes.Ambiguous
	AddressChanged    = codes.AddressChanged
	ForeignCluster    = codes.ForeignCluster
	HostAlive         = codes.HostAlive
	HostChanged       = codes.HostChanged
	MembershipChanged = codes.MembershipChanged
	PlanChanged       = codes.PlanChanged
	LastVoter         = codes.LastVoter
	SingleVoterLeft   = codes.SingleVoterLeft
	OtherVoterDown    = codes.OtherVoterDown
	WouldLoseQuorum   = codes.WouldLoseQuorum
	NoQuorum          = codes.NoQuorum
	AlarmActive       = codes.AlarmActive
	Busy              = codes.Busy
	EndpointIsTarget  = codes.EndpointIsTarget
	DrainBlocked      = codes.DrainBlocked
	AdmissionDenied   = codes.AdmissionDenied
	BackupFailed      = codes.BackupFailed
	HasInstance       = codes.HasInstance
	InstanceUnknown   = codes.InstanceUnknown
	LastReplica       = codes.LastReplica
	VMRunning         = codes.VMRunning
	ManagedElsewhere  = codes.ManagedElsewhere
	NotBlank          = codes.NotBlank
	HostUnfit         = codes.HostUnfit
	Unsupported       = codes.Unsupported
)

// Failures before the leave.
const (
	Failed        = codes.Failed
	UndoFailed    = codes.UndoFailed
	StoreUnusable = codes.StoreUnusable
	NoWorker      = codes.NoWorker
)

// At or after the leave.
const (
	LeaveUnknown  = codes.LeaveUnknown
	WorkLeft      = codes.WorkLeft
	VolumeMounted = codes.VolumeMounted
)
