package reason

import (
	"time"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
)

// OpenRun is a run that has not ended.
type OpenRun struct {
	Workflow   string    `json:"workflow"`
	Run        string    `json:"run"`
	Started    time.Time `json:"started"`
	StartedBy  string    `json:"startedBy,omitempty"`
	Step       op.Step   `json:"step,omitempty"`
	Cancelling bool      `json:"cancelling,omitempty"`
	// Resume is the request that resumes it. It is nil for a run that a command line cannot resume.
	Resume *op.Request `json:"resume,omitempty"`
}

// OtherRunOpen is a removal that must wait for that of something else.
type OtherRunOpen struct {
	Cluster string         `json:"cluster"`
	Wanted  claims.Subject `json:"wanted"`
	Subject claims.Subject `json:"subject"`
	Open    OpenRun        `json:"open"`
}

// Code implements [Facts].
func (OtherRunOpen) Code() codes.Code { return codes.Busy }

// OptionsDiffer is a request for the subject of an open run, with other options.
type OptionsDiffer struct {
	Cluster       string         `json:"cluster"`
	Subject       claims.Subject `json:"subject"`
	OnlyInRun     []op.Option    `json:"onlyInRun,omitempty"`
	OnlyInRequest []op.Option    `json:"onlyInRequest,omitempty"`
	Open          OpenRun        `json:"open"`
}

// Code implements [Facts].
func (OptionsDiffer) Code() codes.Code { return codes.Busy }

// WorkflowIDTaken is a workflow that is no removal, under the ID of a cluster's removals.
type WorkflowIDTaken struct {
	Workflow string `json:"workflow"`
}

// Code implements [Facts].
func (WorkflowIDTaken) Code() codes.Code { return codes.Busy }

// QueueUnpolled is a task queue that no worker polls, as a client finds it.
type QueueUnpolled struct {
	TaskQueue string `json:"taskQueue"`
	Namespace string `json:"namespace"`
}

// Code implements [Facts].
func (QueueUnpolled) Code() codes.Code { return codes.NoWorker }

// PingUnanswered is a task queue on which no worker of unseat's answers a calling workflow.
type PingUnanswered struct {
	TaskQueue string `json:"taskQueue"`
	Namespace string `json:"namespace"`
	Error     string `json:"error"`
}

// Code implements [Facts].
func (PingUnanswered) Code() codes.Code { return codes.NoWorker }

// RunCutShort is a run that was ended from outside, so that it wrote no result.
type RunCutShort struct {
	Subject claims.Subject `json:"subject"`
	Error   string         `json:"error"`
	// Again is nil if nothing was changed.
	Again *op.Request `json:"again,omitempty"`
	// Planned is the subject of the plan that was under way, which in a batch is one host.
	Planned claims.Subject `json:"planned"`
}

// Code implements [Facts].
func (RunCutShort) Code() codes.Code { return codes.Failed }

// RunUnfollowed is a run that had not ended when the command stopped looking. Its code is Failed, since
// that of a refusal would promise that the member stays.
type RunUnfollowed struct {
	Subject claims.Subject `json:"subject"`
	// Error is empty if the operator would not wait.
	Error string  `json:"error,omitempty"`
	Open  OpenRun `json:"open"`
}

// Code implements [Facts].
func (RunUnfollowed) Code() codes.Code { return codes.Failed }

// RunWithoutPlan is a dry run that ended with neither a plan nor a refusal.
type RunWithoutPlan struct {
	Workflow string `json:"workflow"`
}

// Code implements [Facts].
func (RunWithoutPlan) Code() codes.Code { return codes.Failed }

// ClusterNotServed is a cluster for which the workers have no inventory.
type ClusterNotServed struct {
	Cluster   string `json:"cluster"`
	TaskQueue string `json:"taskQueue"`
	// Known holds the first of the clusters that they have, and More counts the rest.
	Known []string `json:"known"`
	More  int      `json:"more,omitempty"`
}

// Code implements [Facts].
func (ClusterNotServed) Code() codes.Code { return codes.UnknownCluster }

// WorkerInventoryBad is a worker's inventory that cannot be used.
type WorkerInventoryBad struct {
	Cluster string `json:"cluster"`
	// Files is set if the cluster has two, and Error otherwise.
	Files []string `json:"files,omitempty"`
	Error string   `json:"error,omitempty"`
}

// Code implements [Facts].
func (WorkerInventoryBad) Code() codes.Code { return codes.BadInventory }
