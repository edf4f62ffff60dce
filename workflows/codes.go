package workflows

import "github.com/unseat/unseat/internal/cluster"

// Bad input.
const (
	BadRequest     = cluster.BadRequest
	BadInventory   = cluster.BadInventory
	UnknownCluster = cluster.UnknownCluster
	UnknownHost    = cluster.UnknownHost
	UnknownMachine = cluster.UnknownMachine
	AccessDenied   = cluster.AccessDenied
)

// Refusals: this run did not remove the member.
const (
	Cancelled         = cluster.Cancelled
	NotApproved       = cluster.NotApproved
	Forbidden         = cluster.Forbidden
	ConsentNeeded     = cluster.ConsentNeeded
	NotInInventory    = cluster.NotInInventory
	HostUnreachable   = cluster.HostUnreachable
	APIUnavailable    = cluster.APIUnavailable
	NoIdentity        = cluster.NoIdentity
	NoMatch           = cluster.NoMatch
	Ambiguous         = cluster.Ambiguous
	AddressChanged    = cluster.AddressChanged
	ForeignCluster    = cluster.ForeignCluster
	HostAlive         = cluster.HostAlive
	HostChanged       = cluster.HostChanged
	MembershipChanged = cluster.MembershipChanged
	PlanChanged       = cluster.PlanChanged
	LastVoter         = cluster.LastVoter
	SingleVoterLeft   = cluster.SingleVoterLeft
	OtherVoterDown    = cluster.OtherVoterDown
	WouldLoseQuorum   = cluster.WouldLoseQuorum
	NoQuorum          = cluster.NoQuorum
	AlarmActive       = cluster.AlarmActive
	Busy              = cluster.Busy
	EndpointIsTarget  = cluster.EndpointIsTarget
	DrainBlocked      = cluster.DrainBlocked
	BackupFailed      = cluster.BackupFailed
	HasInstance       = cluster.HasInstance
	InstanceUnknown   = cluster.InstanceUnknown
	LastReplica       = cluster.LastReplica
	VMRunning         = cluster.VMRunning
	ManagedElsewhere  = cluster.ManagedElsewhere
	Unsupported       = cluster.Unsupported
)

// Failures before the leave.
const (
	Failed     = cluster.Failed
	UndoFailed = cluster.UndoFailed
	NoWorker   = cluster.NoWorker
)

// At or after the leave.
const (
	LeaveUnknown  = cluster.LeaveUnknown
	WorkLeft      = cluster.WorkLeft
	VolumeMounted = cluster.VolumeMounted
)
