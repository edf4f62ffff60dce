package reason

import (
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/op"
)

// APIDependsOnTarget is a target through which alone others reach the API.
type APIDependsOnTarget struct {
	Subject claims.Subject `json:"subject"`
	Found   depend.Found   `json:"found"`
	// Again is the request, if it is known.
	Again op.Request `json:"again,omitzero"`
}

// Code implements [Facts].
func (APIDependsOnTarget) Code() codes.Code { return codes.EndpointIsTarget }

// DependantsUnreadable is a kubeconfig that may not read all that could depend on the target.
type DependantsUnreadable struct {
	Subject claims.Subject `json:"subject"`
	// Denied holds the API server's errors.
	Denied []string `json:"denied"`
}

// Code implements [Facts].
func (DependantsUnreadable) Code() codes.Code { return codes.AccessDenied }

// LastReplicas is a node that has the one good copy of some Longhorn volumes.
type LastReplicas struct {
	Node    string   `json:"node"`
	Volumes []string `json:"volumes"`
}

// Code implements [Facts].
func (LastReplicas) Code() codes.Code { return codes.LastReplica }

// DependantsRemain is what still needs a host that has been removed.
type DependantsRemain struct {
	Found depend.Found `json:"found"`
}

// Code implements [Facts].
func (DependantsRemain) Code() codes.Code { return codes.WorkLeft }

// KubeletsSilent is kubelets that have not renewed their Leases since the target was stopped.
type KubeletsSilent struct {
	Nodes       []string        `json:"nodes"`
	Replacement depend.Endpoint `json:"replacement"`
}

// Code implements [Facts].
func (KubeletsSilent) Code() codes.Code { return codes.WorkLeft }

// FloatingAddressDown is a floating address of the API that has not come back on another host.
type FloatingAddressDown struct {
	Address string `json:"address"`
	Error   string `json:"error"`
}

// Code implements [Facts].
func (FloatingAddressDown) Code() codes.Code { return codes.WorkLeft }

// ClusterUnwell is all that is wrong with a cluster after a removal. It has at least one problem.
type ClusterUnwell struct {
	Subject  claims.Subject `json:"subject"`
	Problems []*Reason      `json:"problems"`
	Again    op.Request     `json:"again"`
}

// Code implements [Facts].
func (ClusterUnwell) Code() codes.Code { return codes.WorkLeft }

// SoleDependency is a controller, present or former, on which things depend alone.
type SoleDependency struct {
	Host  string       `json:"host"`
	Found depend.Found `json:"found"`
	// NoBalancer means that the repair only moves the dependency to another controller.
	NoBalancer bool `json:"noBalancer,omitempty"`
}

// Kind implements [Problem].
func (SoleDependency) Kind() op.FindingKind { return op.FindingSoleDependency }

// DependantsUnseen is what the doctor could not look at in its search for dependants.
type DependantsUnseen struct {
	// Denied holds the API server's errors.
	Denied []string `json:"denied,omitempty"`
	// Kubelets and Proxies hold the Nodes on which those could not be asked for their server.
	Kubelets []string `json:"kubelets,omitempty"`
	Proxies  []string `json:"proxies,omitempty"`
}
