package hostinfo

import "github.com/unseat/unseat/internal/model/raft"

// FenceState says which commands a host still takes from a run.
type FenceState string

// The states of a fence.
const (
	FenceStopped FenceState = "stopped" // a run stopped the service, and may have to start it again
	FenceClosed  FenceState = "closed"  // the run was undone, and its late commands are refused
	FenceLeft    FenceState = "left"    // the member is gone, and the service must never start again
)

// Fence is the file on a host that orders the commands of all runs.
type Fence struct {
	raft.Identity
	Epoch int64      `json:"epoch"`
	State FenceState `json:"state"`
}
