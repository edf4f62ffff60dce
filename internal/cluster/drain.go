package cluster

import (
	"fmt"
	"strings"
	"time"
)

// DrainList is the first few items of a sorted list, and the length of the whole.
type DrainList[T any] struct {
	Items []T `json:"items,omitempty"`
	Total int `json:"total,omitempty"`
}

// DrainBlockerKind says why a drain cannot finish yet.
type DrainBlockerKind string

// The reasons for which a drain waits or stops.
const (
	DrainUncordoned      DrainBlockerKind = "Uncordoned"      // someone lifted the cordon
	DrainBudgetsOverlap  DrainBlockerKind = "BudgetsOverlap"  // the API server refuses such a pod for good
	DrainBudgetExhausted DrainBlockerKind = "BudgetExhausted" // the budget allows no disruption now
	DrainBudgetStale     DrainBlockerKind = "BudgetStale"     // its status is older than its spec
	DrainEvictionRefused DrainBlockerKind = "EvictionRefused" // by a webhook or a policy, say
	DrainEvictionPending DrainBlockerKind = "EvictionPending" // the API server is slow, or the time was short
	DrainFinalizer       DrainBlockerKind = "Finalizer"       // the pod has stopped, and its object is held
	DrainPodOverdue      DrainBlockerKind = "PodOverdue"      // its grace period is over
	DrainPodStopping     DrainBlockerKind = "PodStopping"     // its grace period still runs
	DrainVolumeAttached  DrainBlockerKind = "VolumeAttached"  // its pods are gone, and it is not detached
)

// DrainBudget is a PodDisruptionBudget and its numbers.
type DrainBudget struct {
	Name     string `json:"name"` // namespace/name
	Allowed  int32  `json:"disruptionsAllowed"`
	Healthy  int32  `json:"currentHealthy"`
	Needed   int32  `json:"desiredHealthy"`
	Expected int32  `json:"expectedPods"`
}

// String names the budget with its numbers.
func (b DrainBudget) String() string {
	return fmt.Sprintf("%s (%d of %d pods healthy, %d needed, %s allowed)",
		b.Name, b.Healthy, b.Expected, b.Needed, drainCount(int(b.Allowed), "disruption"))
}

// DrainBlocker is one cause of delay, with the pods that share it.
type DrainBlocker struct {
	Kind    DrainBlockerKind  `json:"kind"`
	Pods    DrainList[string] `json:"pods,omitzero"` // namespace/name
	Budgets []DrainBudget     `json:"budgets,omitempty"`
	Volume  string            `json:"volume,omitempty"`
	// Detail is the finalizers, the grace period, or what the cluster gave as its reason.
	Detail string `json:"detail,omitempty"`
}

// String says what is held and by what.
func (b DrainBlocker) String() string {
	pods := drainNames("pod", b.Pods)
	budgets := make([]string, len(b.Budgets))
	for i, budget := range b.Budgets {
		budgets[i] = budget.String()
	}
	budget, detail := strings.Join(budgets, " and "), ""
	if b.Detail != "" {
		detail = ": " + b.Detail
	}
	switch b.Kind {
	case DrainUncordoned:
		return "it was uncordoned during the drain, so evicted pods can come back"
	case DrainBudgetsOverlap:
		return fmt.Sprintf("budgets %s overlap on %s; Kubernetes evicts no pod that has more than one", budget, pods)
	case DrainBudgetExhausted:
		return fmt.Sprintf("budget %s holds %s%s", budget, pods, detail)
	case DrainBudgetStale:
		return fmt.Sprintf("budget %s holds %s until the controller manager has processed its latest change", budget, pods)
	case DrainEvictionRefused:
		return fmt.Sprintf("the API server refuses to evict %s%s", pods, detail)
	case DrainEvictionPending:
		return "the API server has not yet confirmed the eviction of " + pods
	case DrainFinalizer:
		return fmt.Sprintf("finalizer %s holds %s", b.Detail, pods)
	case DrainPodOverdue:
		return fmt.Sprintf("the grace period is over, and the kubelet has not confirmed the end of %s%s", pods, detail)
	case DrainPodStopping:
		return fmt.Sprintf("waiting for %s to stop, within a grace period of %s", pods, b.Detail)
	case DrainVolumeAttached:
		return fmt.Sprintf("volume %s is still attached%s", b.Volume, detail)
	}
	return fmt.Sprintf("%s: %s%s", b.Kind, pods, detail)
}

// DrainReturner is an owner whose pods get past the cordon.
type DrainReturner struct {
	Owner string `json:"owner"` // such as "Deployment fleet/agent"
	Pod   string `json:"pod"`
	// Through is what lets the pod in, such as "toleration {operator: Exists}".
	Through string `json:"through"`
	// Budget is a budget that counts the pod, and so loses it when the node stops.
	Budget string `json:"budget,omitempty"`
	// Returned is true if Pod is a replacement that was seen to land, and false for a prediction.
	Returned bool `json:"returned,omitempty"`
}

// String names the owner and its way in, and says what becomes of its pod.
func (r DrainReturner) String() string {
	text := fmt.Sprintf("%s can return through %s; pod %s is evicted once, and a replacement that lands here", r.Owner, r.Through, r.Pod)
	if r.Returned {
		text = fmt.Sprintf("%s keeps returning through %s; pod %s", r.Owner, r.Through, r.Pod)
	}
	text += " goes down with the node"
	if r.Budget != "" {
		text += ", although budget " + r.Budget + " counts on it"
	}
	return text
}

// DrainFinalizers is a pod that stays after its eviction until its finalizers are done.
type DrainFinalizers struct {
	Pod        string `json:"pod"`
	Finalizers string `json:"finalizers"`
}

// DrainVolume is a PersistentVolume and the pod that uses it.
type DrainVolume struct {
	Volume string `json:"volume"`
	Claim  string `json:"claim"`
	Pod    string `json:"pod"`
}

// DrainForecast is what a drain of one node would do and meet, as the cluster stands.
type DrainForecast struct {
	Node        string `json:"node"`
	Evict       int    `json:"evict"`
	Terminating int    `json:"terminating,omitempty"` // pods that are already being deleted
	Stay        int    `json:"stay,omitempty"`        // DaemonSet and mirror pods
	KubeletDead bool   `json:"kubeletDead,omitempty"`

	EmptyDirPods  DrainList[string] `json:"emptyDirPods,omitzero"`
	UnmanagedPods DrainList[string] `json:"unmanagedPods,omitzero"`

	// Blockers hold any drain of the node now, whoever runs it.
	Blockers       DrainList[DrainBlocker]    `json:"blockers,omitzero"`
	Returning      DrainList[DrainReturner]   `json:"returning,omitzero"`
	Finalizers     DrainList[DrainFinalizers] `json:"finalizers,omitzero"`
	NodeFinalizers string                     `json:"nodeFinalizers,omitempty"`
	LocalVolumes   DrainList[DrainVolume]     `json:"localVolumes,omitzero"`

	// With a dead kubelet, these cannot move until the node is released.
	StatefulPods    DrainList[string]      `json:"statefulPods,omitzero"`
	AttachedVolumes DrainList[DrainVolume] `json:"attachedVolumes,omitzero"`
}

// NeedsConsent returns the flags that the drain lacks, each with a line of evidence.
// With none, it may go ahead.
func (f DrainForecast) NeedsConsent(deleteEmptydirData, deleteUnmanagedPods bool) (flags []string, evidence []string) {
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
func (f DrainForecast) Blocking() []string {
	return drainOnNode(f.Node, drainLines(f.Blockers, "blocker", DrainBlocker.String))
}

// Warnings returns Blocking, then one line for each thing to know before the drain.
// It leaves out what NeedsConsent reports.
func (f DrainForecast) Warnings() []string {
	lines := drainLines(f.Returning, "returning owner", DrainReturner.String)
	lines = append(lines, drainLines(f.Finalizers, "finalizer", func(h DrainFinalizers) string {
		return fmt.Sprintf("pod %s has finalizer %s, which the drain waits for and never removes", h.Pod, h.Finalizers)
	})...)
	if f.NodeFinalizers != "" {
		lines = append(lines, fmt.Sprintf("the Node has finalizer %s, which can hold up its deletion", f.NodeFinalizers))
	}
	lines = append(lines, drainLines(f.LocalVolumes, "local volume", func(v DrainVolume) string {
		return fmt.Sprintf("volume %s (claim %s) is local: its data stays on this host, and pod %s cannot take it elsewhere", v.Volume, v.Claim, v.Pod)
	})...)
	if f.StatefulPods.Total > 0 {
		lines = append(lines, fmt.Sprintf("the kubelet is dead, so %s can start elsewhere only after the removal; if the host still runs, there will be two of each",
			drainNames("StatefulSet pod", f.StatefulPods)))
	}
	lines = append(lines, drainLines(f.AttachedVolumes, "attached volume", func(v DrainVolume) string {
		return fmt.Sprintf("the kubelet is dead, so volume %s (claim %s, pod %s) is detached without an unmount; if the host still writes to it, its data can be damaged", v.Volume, v.Claim, v.Pod)
	})...)
	return append(f.Blocking(), drainOnNode(f.Node, lines)...)
}

// DrainProgress is how far a drain has come. It is bounded in size, and holds all that a retry needs.
type DrainProgress struct {
	Node      string    `json:"node"`
	StartedAt time.Time `json:"startedAt,omitzero"`
	// Elapsed is the time spent draining, over all attempts. It stands still while no worker runs.
	Elapsed time.Duration `json:"elapsed,omitempty"`

	Total    int `json:"total"`              // pods that have to go
	Waiting  int `json:"waiting,omitempty"`  // of those, not evicted yet
	Stopping int `json:"stopping,omitempty"` // evicted, and still there
	Stay     int `json:"stay,omitempty"`     // DaemonSet and mirror pods

	Done        bool `json:"done,omitempty"`
	NodeGone    bool `json:"nodeGone,omitempty"`
	KubeletDead bool `json:"kubeletDead,omitempty"`

	Blockers  DrainList[DrainBlocker]  `json:"blockers,omitzero"`
	Returning DrainList[DrainReturner] `json:"returning,omitzero"`

	// Seen holds a fingerprint of each pod that has to go and of each such pod's owner, so that
	// a retry can tell a replacement from a pod that was there at the start.
	Seen []byte `json:"seen,omitempty"`
	// Detaching lists the volumes to wait for, since a Node stops listing one before it is detached.
	Detaching []string `json:"detaching,omitempty"`
}

// Summary is one line for the live display.
func (p DrainProgress) Summary() string {
	var text string
	switch {
	case p.NodeGone:
		text = "the Node is gone, so there is nothing to drain"
	case p.Done && p.Total == 0:
		text = "no pods to evict"
	case p.Done:
		text = drainCount(p.Total, "pod") + " evicted"
	default:
		text = fmt.Sprintf("%d of %s evicted", p.Total-p.Waiting, drainCount(p.Total, "pod"))
		if p.Stopping > 0 && !p.KubeletDead {
			text += fmt.Sprintf(", %d still stopping", p.Stopping)
		}
		if len(p.Blockers.Items) > 0 && p.Blockers.Items[0].Kind != DrainPodStopping {
			text += "; " + p.Blockers.Items[0].String()
		}
	}
	return "node " + p.Node + ": " + text
}

// Lines lists the blockers, then the notes. The text changes only when the facts do.
func (p DrainProgress) Lines() []string {
	lines := drainLines(p.Blockers, "blocker", DrainBlocker.String)
	lines = append(lines, drainLines(p.Returning, "returning owner", DrainReturner.String)...)
	if p.KubeletDead && p.Stopping > 0 {
		lines = append(lines, fmt.Sprintf("the kubelet is dead, so the drain does not wait for %s to stop", drainCount(p.Stopping, "evicted pod")))
	}
	return drainOnNode(p.Node, lines)
}

func drainLines[T any](list DrainList[T], noun string, line func(T) string) []string {
	var lines []string
	for _, item := range list.Items {
		lines = append(lines, line(item))
	}
	if more := list.Total - len(list.Items); more > 0 {
		lines = append(lines, "and "+drainCount(more, "more "+noun))
	}
	return lines
}

func drainOnNode(node string, lines []string) []string {
	for i, line := range lines {
		lines[i] = "node " + node + ": " + line
	}
	return lines
}

func drainNames(noun string, list DrainList[string]) string {
	if list.Total > 1 {
		noun += "s"
	}
	text := noun + " " + strings.Join(list.Items, ", ")
	if more := list.Total - len(list.Items); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

func drainCount(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
