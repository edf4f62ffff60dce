package nodedrain

import (
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/plumbing/english"
)

// BlockerKind says why a drain cannot finish yet.
type BlockerKind string

// The reasons for which a drain waits or stops.
const (
	Uncordoned      BlockerKind = "Uncordoned"      // someone lifted the cordon
	BudgetsOverlap  BlockerKind = "BudgetsOverlap"  // the API server refuses such a pod for good
	BudgetExhausted BlockerKind = "BudgetExhausted" // the budget allows no disruption now
	BudgetStale     BlockerKind = "BudgetStale"     // its status is older than its spec
	EvictionRefused BlockerKind = "EvictionRefused" // by a webhook or a policy, say
	EvictionPending BlockerKind = "EvictionPending" // the API server is slow, or the time was short
	Finalizer       BlockerKind = "Finalizer"       // the pod has stopped, and its object is held
	PodOverdue      BlockerKind = "PodOverdue"      // its grace period is over
	PodStopping     BlockerKind = "PodStopping"     // its grace period still runs
	VolumeAttached  BlockerKind = "VolumeAttached"  // its pods are gone, and it is not detached
)

// Budget is a PodDisruptionBudget and its numbers.
type Budget struct {
	Name     string `json:"name"` // namespace/name
	Allowed  int32  `json:"disruptionsAllowed"`
	Healthy  int32  `json:"currentHealthy"`
	Needed   int32  `json:"desiredHealthy"`
	Expected int32  `json:"expectedPods"`
}

// String names the budget with its numbers.
func (b Budget) String() string {
	return fmt.Sprintf("%s (%d of %d pods healthy, %d needed, %s allowed)",
		b.Name, b.Healthy, b.Expected, b.Needed, english.Count(int(b.Allowed), "disruption"))
}

// Blocker is one cause of delay, with the pods that share it.
type Blocker struct {
	Kind    BlockerKind  `json:"kind"`
	Pods    List[string] `json:"pods,omitzero"` // namespace/name
	Budgets []Budget     `json:"budgets,omitempty"`
	Volume  string       `json:"volume,omitempty"`
	// Detail is the finalizers, the grace period, or what the cluster gave as its reason.
	Detail string `json:"detail,omitempty"`
}

// String says what is held and by what.
func (b Blocker) String() string {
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
	case Uncordoned:
		return "it was uncordoned during the drain, so evicted pods can come back"
	case BudgetsOverlap:
		return fmt.Sprintf("budgets %s overlap on %s; Kubernetes evicts no pod that has more than one", budget, pods)
	case BudgetExhausted:
		return fmt.Sprintf("budget %s holds %s%s", budget, pods, detail)
	case BudgetStale:
		return fmt.Sprintf("budget %s holds %s until the controller manager has processed its latest change", budget, pods)
	case EvictionRefused:
		return fmt.Sprintf("the API server refuses to evict %s%s", pods, detail)
	case EvictionPending:
		return "the API server has not yet confirmed the eviction of " + pods
	case Finalizer:
		return fmt.Sprintf("finalizer %s holds %s", b.Detail, pods)
	case PodOverdue:
		return fmt.Sprintf("the grace period is over, and the kubelet has not confirmed the end of %s%s", pods, detail)
	case PodStopping:
		return fmt.Sprintf("waiting for %s to stop, within a grace period of %s", pods, b.Detail)
	case VolumeAttached:
		return fmt.Sprintf("volume %s is still attached%s", b.Volume, detail)
	}
	return fmt.Sprintf("%s: %s%s", b.Kind, pods, detail)
}

// Returner is an owner whose pods get past the cordon.
type Returner struct {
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
func (r Returner) String() string {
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
