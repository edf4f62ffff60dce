package nodedrain

import (
	"fmt"
	"time"

	"github.com/unseat/unseat/internal/plumbing/english"
)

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

	Blockers  List[Blocker]  `json:"blockers,omitzero"`
	Returning List[Returner] `json:"returning,omitzero"`

	// Seen holds a fingerprint of each pod that has to go and of each such pod's owner, so that
	// a retry can tell a replacement from a pod that was there at the start.
	Seen []byte `json:"seen,omitempty"`
	// Detaching lists the volumes to wait for, since a Node stops listing one before it is detached.
	Detaching []string `json:"detaching,omitempty"`
}

// Summary is one line for the live display.
func (p Progress) Summary() string {
	var text string
	switch {
	case p.NodeGone:
		text = "the Node is gone, so there is nothing to drain"
	case p.Done && p.Total == 0:
		text = "no pods to evict"
	case p.Done:
		text = english.Count(p.Total, "pod") + " evicted"
	default:
		text = fmt.Sprintf("%d of %s evicted", p.Total-p.Waiting, english.Count(p.Total, "pod"))
		if p.Stopping > 0 && !p.KubeletDead {
			text += fmt.Sprintf(", %d still stopping", p.Stopping)
		}
		if len(p.Blockers.Items) > 0 && p.Blockers.Items[0].Kind != PodStopping {
			text += "; " + p.Blockers.Items[0].String()
		}
	}
	return "node " + p.Node + ": " + text
}

// Lines lists the blockers, then the notes. The text changes only when the facts do.
func (p Progress) Lines() []string {
	lines := drainLines(p.Blockers, "blocker", Blocker.String)
	lines = append(lines, drainLines(p.Returning, "returning owner", Returner.String)...)
	if p.KubeletDead && p.Stopping > 0 {
		lines = append(lines, fmt.Sprintf("the kubelet is dead, so the drain does not wait for %s to stop", english.Count(p.Stopping, "evicted pod")))
	}
	return drainOnNode(p.Node, lines)
}
