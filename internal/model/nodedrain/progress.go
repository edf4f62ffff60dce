package nodedrain

import "time"

// Progress is how far a drain has come. It is bounded in size, and holds all that a retry needs.
type Progress struct {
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
	// CordonRejected and EvictionRejected are the API server's answers that the drain of a dead kubelet went past.
	CordonRejected   string `json:"cordonRejected,omitempty"`
	EvictionRejected string `json:"evictionRejected,omitempty"`

	Blockers  List[Blocker]  `json:"blockers,omitzero"`
	Returning List[Returner] `json:"returning,omitzero"`

	// Seen holds a fingerprint of each pod that has to go and of each such pod's owner, so that
	// a retry can tell a replacement from a pod that was there at the start.
	Seen []byte `json:"seen,omitempty"`
	// Detaching lists the volumes to wait for, since a Node stops listing one before it is detached.
	Detaching []string `json:"detaching,omitempty"`
}
