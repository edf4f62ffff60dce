package drain

import (
	"time"

	"github.com/unseat/unseat/internal/model/nodedrain"
)

const (
	// maxDetaching bounds the volumes that a retry is told of. It finds others in the Node's own list.
	maxDetaching = 128
	// slowAnswer is how long an eviction may go unanswered before that is news.
	slowAnswer = 3 * time.Second
)

// progress reports the state, with what a retry needs to carry on from it.
func (s *state) progress(now time.Time) nodedrain.Progress {
	p := s.resumed
	if !s.admittedAt.IsZero() {
		p = nodedrain.Progress{
			Node: s.Node, StartedAt: p.StartedAt, Total: s.total, Seen: s.seen.encode(), Returning: s.returning.list(),
		}
	}
	p.Elapsed, p.KubeletDead, p.NodeGone, p.Done = s.elapsed(now), s.KubeletDead, s.nodeListed && s.node == nil, false
	if p.NodeGone {
		return nodedrain.Progress{Node: p.Node, StartedAt: p.StartedAt, Elapsed: p.Elapsed, NodeGone: true}
	}
	if s.admittedAt.IsZero() {
		return p
	}
	held := blockers{}
	if s.cordonLifted() {
		held.add(nodedrain.Blocker{Kind: nodedrain.Uncordoned})
	}
	for _, r := range s.order {
		if r.fate == stays {
			p.Stay++
		}
		if r.fate != leaves {
			continue
		}
		if r.evicted() {
			p.Stopping++
		} else {
			p.Waiting++
		}
		if blocker, ok := s.holds(r, now); ok {
			held.add(blocker, nameOf(r.pod))
		}
	}
	volumes := s.undetached()
	if p.Waiting+p.Stopping == 0 { // Until then it is the pods that hold them.
		for _, volume := range volumes {
			held.add(s.volumeBlocker(volume))
		}
	}
	p.Detaching, p.Blockers = volumes[:min(len(volumes), maxDetaching)], held.list()
	return p
}

// holds says why a pod that has to go is still there. Once time is up there is always an answer.
func (s *state) holds(r *resident, now time.Time) (nodedrain.Blocker, bool) {
	if r.evicted() && s.KubeletDead {
		return nodedrain.Blocker{}, false
	}
	if terminating(r.pod) {
		return terminatingBlocker(r.pod, s.node, now), true
	}
	if blocker, ok := budgetBlocker(r.pod, r.budgets); ok && !r.accepted {
		return blocker, true
	}
	if r.refusal != "" && (r.versions == "" || r.versions == r.version()) {
		return nodedrain.Blocker{Kind: nodedrain.EvictionRefused, Detail: r.refusal}, true
	}
	f, sent := s.inFlight[r.pod.UID]
	return nodedrain.Blocker{Kind: nodedrain.EvictionPending}, s.late(now) || sent && now.Sub(f.sentAt) >= slowAnswer
}
