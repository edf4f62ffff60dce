package nodedrain

import "github.com/unseat/unseat/internal/model/k8s"

// Forecast is what a drain of one node would do and meet, as the cluster stands.
type Forecast struct {
	Node        string `json:"node"`
	Evict       int    `json:"evict"`
	Terminating int    `json:"terminating,omitempty"` // pods that are already being deleted
	Stay        int    `json:"stay,omitempty"`        // DaemonSet and mirror pods
	KubeletDead bool   `json:"kubeletDead,omitempty"`

	EmptyDirPods  List[string] `json:"emptyDirPods,omitzero"`
	UnmanagedPods List[string] `json:"unmanagedPods,omitzero"`

	// Blockers hold any drain of the node now, whoever runs it.
	Blockers       List[Blocker]    `json:"blockers,omitzero"`
	Returning      List[Returner]   `json:"returning,omitzero"`
	Finalizers     List[Finalizers] `json:"finalizers,omitzero"`
	NodeFinalizers string           `json:"nodeFinalizers,omitempty"`
	LocalVolumes   List[Volume]     `json:"localVolumes,omitzero"`

	// With a dead kubelet, these cannot move until the node is released.
	StatefulPods    List[string] `json:"statefulPods,omitzero"`
	AttachedVolumes List[Volume] `json:"attachedVolumes,omitzero"`
	// Singletons holds all the pods behind those two lists. It is not stored.
	Singletons []k8s.Object `json:"-"`
}

// NeedsHostOff reports whether the drain would do harm if the dead kubelet's host still ran its pods.
func (f Forecast) NeedsHostOff() bool { return f.StatefulPods.Total+f.AttachedVolumes.Total > 0 }

// Finalizers is a pod that stays after its eviction until its finalizers are done.
type Finalizers struct {
	Pod        string `json:"pod"`
	Finalizers string `json:"finalizers"`
}

// Volume is a PersistentVolume and the pod that uses it.
type Volume struct {
	Volume string `json:"volume"`
	Claim  string `json:"claim"`
	Pod    string `json:"pod"`
}

// Blocked reports whether anything holds a drain of the node now.
func (f Forecast) Blocked() bool { return f.Blockers.Total > 0 }

// Losses is what a drain destroys for good. Each kind needs its own consent.
type Losses struct {
	Node          string       `json:"node"`
	EmptyDirPods  List[string] `json:"emptyDirPods,omitzero"`
	UnmanagedPods List[string] `json:"unmanagedPods,omitzero"`
}

// Any reports whether anything is lost.
func (l Losses) Any() bool { return l.EmptyDirPods.Total+l.UnmanagedPods.Total > 0 }

// Losses returns all that the drain would lose.
func (f Forecast) Losses() Losses { return Losses{f.Node, f.EmptyDirPods, f.UnmanagedPods} }

// NeedsConsent returns the losses that were not agreed to. With none, the drain may go ahead.
func (f Forecast) NeedsConsent(deleteEmptydirData, deleteUnmanagedPods bool) Losses {
	losses := f.Losses()
	if deleteEmptydirData {
		losses.EmptyDirPods = List[string]{}
	}
	if deleteUnmanagedPods {
		losses.UnmanagedPods = List[string]{}
	}
	return losses
}
