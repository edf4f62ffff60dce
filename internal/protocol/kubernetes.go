package protocol

import (
	"context"
	"errors"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
)

// Kubernetes finds an API server.
type Kubernetes interface {
	// API returns the API server of whichever of these hosts answers first.
	API(ctx context.Context, hosts []hostinfo.Host) (API, error)
}

// API is one Kubernetes API server.
type API interface {
	ClaimStore
	Nodes
	// Objects reads the claim, and the objects of the control plane and of these names.
	Objects(ctx context.Context, names netname.Names) (observed.Objects, error)
	// Delete deletes an object if it is still as it was read, and reports whether it did.
	Delete(ctx context.Context, object k8s.Object) (bool, error)
}

// ClaimStore keeps the cluster's claim.
type ClaimStore interface {
	Claim(ctx context.Context) (claims.Claim, error)
	// ChangeClaim reads the claim, and writes what change makes of it by compare-and-swap. It may call change again.
	ChangeClaim(ctx context.Context, change func(claims.Claim) (claims.Claim, error)) (claims.Claim, error)
}

// ErrNodeReplaced is from a cordon or an eviction that found another Node under the pinned one's name.
var ErrNodeReplaced = errors.New("the Node is not the pinned one")

// ErrRejected is from a write that RBAC or admission has refused, and that has certainly not happened.
var ErrRejected = errors.New("the API server has rejected the write")

// Nodes cordons and drains Nodes. A permit reads the claim afresh, and its error ends the call.
type Nodes interface {
	// Cordon reads the Node, asks permit, and writes only if the Node is still as it was read.
	Cordon(ctx context.Context, node k8s.Object, by string, permit func() error) error
	// Uncordon takes our cordon back in the same way. Unless that is rejected, it always changes the Node,
	// so that no cordon on its way can land.
	Uncordon(ctx context.Context, node k8s.Object, permit func() error) (bool, error)
	// Evict evicts the pods of the job's node, and returns how far it came, also with an error.
	Evict(ctx context.Context, job op.Job, eviction Eviction) (nodedrain.Progress, error)
	// Remainder says what is on the node after the drain that has seen these pods.
	Remainder(ctx context.Context, node k8s.Object, seen []byte) (nodedrain.Forecast, error)
	// ReleasePods reads the pods of a dead kubelet, asks permit, and lets them and their volumes go elsewhere.
	ReleasePods(ctx context.Context, node k8s.Object, permit func() error) error
}

// Eviction says how to evict the pods of a Node.
type Eviction struct {
	// KubeletDead means that nothing will stop the pods, so they are not waited for.
	KubeletDead bool
	// Uncordoned means that the cordon was rejected.
	Uncordoned bool
	Permit     func() error
	// Resume is the last progress of an earlier eviction, or nil. Watch hears of each new one.
	Resume *nodedrain.Progress
	Watch  func(nodedrain.Progress)
}

// Machines is the API that has the Machines. A change applies only to the object as it was read, and
// reports false if that has changed since.
type Machines interface {
	// Machine returns nil if it is gone.
	Machine(ctx context.Context, ref k8s.MachineRef) (*k8s.Machine, error)
	Tenants(ctx context.Context) (k8s.Tenants, error)
	Delete(ctx context.Context, m k8s.Machine) (bool, error)
	Annotate(ctx context.Context, m k8s.Machine, keys []string) (bool, error)
	Drop(ctx context.Context, m k8s.Machine, holder k8s.Object, finalizer string) (bool, error)
	Record(ctx context.Context, job op.Job, release k8s.Release, what string) error
}
