package reason

import (
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
)

// ForbiddenByPolicy is a request with an option, named as in JSON, that the cluster's policy forbids.
type ForbiddenByPolicy struct {
	Option string `json:"option"`
}

// Code returns Forbidden.
func (ForbiddenByPolicy) Code() codes.Code { return codes.Forbidden }

// LoginDenied is a host that has turned our login away for good.
type LoginDenied struct {
	Error string `json:"error"`
}

// Code returns AccessDenied.
func (LoginDenied) Code() codes.Code { return codes.AccessDenied }

// UnreadHostAnswers means that the request calls a host gone which answers, although it gave no facts.
type UnreadHostAnswers struct {
	Host HostSeen `json:"host"`
}

// Code returns HostAlive.
func (UnreadHostAnswers) Code() codes.Code { return codes.HostAlive }

// APIDenied is an API server that has refused our credentials or our request.
type APIDenied struct {
	Error string `json:"error"`
}

// Code returns AccessDenied.
func (APIDenied) Code() codes.Code { return codes.AccessDenied }

// KubeconfigOfOtherCluster is a kubeconfig whose CA did not sign a host's API server.
type KubeconfigOfOtherCluster struct {
	Kubeconfig string `json:"kubeconfig"`
	Host       string `json:"host"`
}

// Code returns AccessDenied.
func (KubeconfigOfOtherCluster) Code() codes.Code { return codes.AccessDenied }

// KubeconfigUnusable is a kubeconfig that cannot be loaded: the cluster's own, or its management cluster's.
type KubeconfigUnusable struct {
	Management bool   `json:"management,omitempty"`
	Error      string `json:"error"`
}

// Code returns BadInventory.
func (KubeconfigUnusable) Code() codes.Code { return codes.BadInventory }

// NoAPIServerStays means that none of the hosts that stay runs an API server.
type NoAPIServerStays struct {
	Problems []string `json:"problems,omitempty"`
}

// Code returns APIUnavailable.
func (NoAPIServerStays) Code() codes.Code { return codes.APIUnavailable }

// NoWayToAPI means that neither a host nor a kubeconfig leads to an API server.
type NoWayToAPI struct {
	Problem string `json:"problem"`
}

// Code returns APIUnavailable.
func (NoWayToAPI) Code() codes.Code { return codes.APIUnavailable }

// PodsStillRun is a host with pods that must not exist twice, and that its kubelet cannot stop.
type PodsStillRun struct {
	Host string   `json:"host"`
	Pods []string `json:"pods,omitempty"`
}

// Code returns HostAlive.
func (PodsStillRun) Code() codes.Code { return codes.HostAlive }

// DistributionAdvice is what the distribution wants done after any removal.
type DistributionAdvice struct {
	Advice string `json:"advice"`
}

// Section says where the remark is shown.
func (DistributionAdvice) Section() op.Section { return op.FollowUps }

// AddOnsUnread means that the add-ons' objects for a Node could not all be read.
type AddOnsUnread struct {
	Failure Failure `json:"failure"`
}

// Section says where the remark is shown.
func (AddOnsUnread) Section() op.Section { return op.Warnings }
