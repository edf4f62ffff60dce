package nodedrain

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

// Blocker is one cause of delay, with the pods that share it.
type Blocker struct {
	Kind    BlockerKind  `json:"kind"`
	Pods    List[string] `json:"pods,omitzero"` // namespace/name
	Budgets []Budget     `json:"budgets,omitempty"`
	Volume  string       `json:"volume,omitempty"`
	// Detail is the finalizers, the grace period, or what the cluster gave as its reason.
	Detail string `json:"detail,omitempty"`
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
