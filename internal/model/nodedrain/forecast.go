package nodedrain

import (
	"fmt"

	"github.com/unseat/unseat/internal/model/k8s"
)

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

// NeedsConsent returns the flags that the drain lacks, each with a line of evidence.
// With none, it may go ahead.
func (f Forecast) NeedsConsent(deleteEmptydirData, deleteUnmanagedPods bool) (flags []string, evidence []string) {
	if f.EmptyDirPods.Total > 0 && !deleteEmptydirData {
		flags = append(flags, "--delete-emptydir-data")
		evidence = append(evidence, "the emptyDir data of "+drainNames("pod", f.EmptyDirPods)+" will be lost")
	}
	if f.UnmanagedPods.Total > 0 && !deleteUnmanagedPods {
		flags = append(flags, "--delete-unmanaged-pods")
		evidence = append(evidence, "no controller will replace "+drainNames("pod", f.UnmanagedPods))
	}
	return flags, drainOnNode(f.Node, evidence)
}

// Blocking returns one line for each thing that holds a drain of the node now.
func (f Forecast) Blocking() []string {
	return drainOnNode(f.Node, drainLines(f.Blockers, "blocker", Blocker.String))
}

// Warnings returns Blocking, then one line for each thing to know before the drain.
// It leaves out what NeedsConsent reports.
func (f Forecast) Warnings() []string {
	lines := drainLines(f.Returning, "returning owner", Returner.String)
	lines = append(lines, drainLines(f.Finalizers, "finalizer", func(h Finalizers) string {
		return fmt.Sprintf("pod %s has finalizer %s, which the drain waits for and never removes", h.Pod, h.Finalizers)
	})...)
	if f.NodeFinalizers != "" {
		lines = append(lines, fmt.Sprintf("the Node has finalizer %s, which can hold up its deletion", f.NodeFinalizers))
	}
	lines = append(lines, drainLines(f.LocalVolumes, "local volume", func(v Volume) string {
		return fmt.Sprintf("volume %s (claim %s) is local: its data stays on this host, and pod %s cannot take it elsewhere", v.Volume, v.Claim, v.Pod)
	})...)
	if f.StatefulPods.Total > 0 {
		lines = append(lines, fmt.Sprintf("the kubelet is dead, so %s can start elsewhere only after the removal; if the host still runs, there will be two of each",
			drainNames("StatefulSet pod", f.StatefulPods)))
	}
	lines = append(lines, drainLines(f.AttachedVolumes, "attached volume", func(v Volume) string {
		return fmt.Sprintf("the kubelet is dead, so volume %s (claim %s, pod %s) is detached without an unmount; if the host still writes to it, its data can be damaged", v.Volume, v.Claim, v.Pod)
	})...)
	return append(f.Blocking(), drainOnNode(f.Node, lines)...)
}
