package reason

import (
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/raft"
)

// ClusterNotWritable means that the store takes no change. It adds what the hosts show to the store's own reason.
type ClusterNotWritable struct {
	Cause *Reason `json:"cause"`
	// Unasked is set if the lack of a quorum may only be our lack of access.
	Unasked *ControllersUnasked `json:"unasked,omitempty"`
	// Stopped is a host that an earlier run has stopped, and StoppedID is its member.
	Stopped   *HostLabel `json:"stopped,omitempty"`
	StoppedID raft.ID    `json:"stoppedID,omitempty"`
	Unreached []string   `json:"unreached,omitempty"`
}

// ControllersUnasked means that the controllers which did not answer may have a quorum among themselves.
type ControllersUnasked struct {
	Controllers []HostLabel `json:"controllers"`
	// Denied means that at least one of them refused the login.
	Denied bool `json:"denied,omitempty"`
	Observations
}

// NoControllerShowsMember means that Host did not answer, and no other controller has a member.
type NoControllerShowsMember struct {
	Host HostSeen `json:"host"`
	Observations
}

// HostsOfSeveralClusters means that the hosts divide evenly between clusters.
type HostsOfSeveralClusters struct{ Observations }

// NoControllerListed means that the inventory has only workers.
type NoControllerListed struct {
	Cluster string `json:"cluster"`
}

// NoKnownDistribution means that every controller answered, and none has a member.
type NoKnownDistribution struct{ Observations }

// InstallationUnsupported means that a host is installed in a way that cannot be stopped or wiped.
type InstallationUnsupported struct {
	Host HostLabel `json:"host"`
	Why  string    `json:"why"` // as in [hostinfo.Installation]
	Observations
}

// StorageUnsupported means that a host's data store has no members.
type StorageUnsupported struct {
	Host    HostLabel `json:"host"`
	Storage string    `json:"storage"`
	Observations
}

// APIUnread means that the Kubernetes API could not be read.
type APIUnread struct {
	Problem string `json:"problem"`
	Observations
}

// APIBehindDeniedHost means that the Kubernetes API could not be read, and a controller refused the login.
type APIBehindDeniedHost struct {
	Host    HostSeen `json:"host"`
	Problem string   `json:"problem"`
}

// Code implements [Facts].
func (f ClusterNotWritable) Code() codes.Code { return f.Cause.Code }

// Code implements [Facts].
func (f ControllersUnasked) Code() codes.Code { return HostSeen{Denied: f.Denied}.accessCode() }

// Code implements [Facts].
func (f NoControllerShowsMember) Code() codes.Code { return f.Host.accessCode() }

// Code implements [Facts].
func (HostsOfSeveralClusters) Code() codes.Code { return codes.Ambiguous }

// Code implements [Facts].
func (NoControllerListed) Code() codes.Code { return codes.BadInventory }

// Code implements [Facts].
func (NoKnownDistribution) Code() codes.Code { return codes.Unsupported }

// Code implements [Facts].
func (InstallationUnsupported) Code() codes.Code { return codes.Unsupported }

// Code implements [Facts].
func (StorageUnsupported) Code() codes.Code { return codes.Unsupported }

// Code implements [Facts].
func (APIUnread) Code() codes.Code { return codes.APIUnavailable }

// Code implements [Facts].
func (APIBehindDeniedHost) Code() codes.Code { return codes.AccessDenied }
