package drain

import (
	"cmp"
	"time"

	"github.com/unseat/unseat/internal/cluster"
)

// maxDetaching bounds the volumes that a retry is told of. It finds others in the Node's own list.
const maxDetaching = 128

// progress reports the state, with what a retry needs to carry on from it.
func (s *state) progress(now time.Time) cluster.DrainProgress {
	if !s.admitted {
		p := s.resumed
		p.Elapsed = s.elapsed(now)
		return p
	}
	p := cluster.DrainProgress{
		Node:        s.Node,
		StartedAt:   s.resumed.StartedAt,
		Elapsed:     s.elapsed(now),
		Total:       s.total,
		NodeGone:    s.node == nil,
		KubeletDead: s.KubeletDead,
		Seen:        s.seen.encode(),
	}
	if p.NodeGone {
		return p
	}
	held, back := blockers{}, returners{}
	if !s.node.Spec.Unschedulable {
		held.add(cluster.DrainBlocker{Kind: cluster.DrainUncordoned})
	}
	for _, r := range s.order {
		switch {
		case r.fate == stays:
			p.Stay++
		case r.fate == returned:
			back.add(r.pod, cmp.Or(wayPastCordon(r.pod), "a scheduler that ignores the cordon"), s.budgets[r.pod.Namespace])
		case r.fate == leaves && r.evicted():
			p.Stopping++
			if terminating(r.pod) && !s.KubeletDead {
				held.add(terminatingBlocker(r.pod, s.node, now), nameOf(r.pod))
			}
		case r.fate == leaves:
			p.Waiting++
			if blocker, ok := budgetBlocker(r.pod, r.budgets); ok {
				held.add(blocker, nameOf(r.pod))
			} else if r.refusal != "" {
				held.add(cluster.DrainBlocker{Kind: cluster.DrainEvictionRefused, Detail: r.refusal}, nameOf(r.pod))
			}
		}
	}
	volumes := s.undetached()
	if p.Waiting+p.Stopping == 0 { // Until then it is the pods that hold them.
		for _, volume := range volumes {
			held.add(s.volumeBlocker(volume))
		}
	}
	p.Detaching = volumes[:min(len(volumes), maxDetaching)]
	p.Blockers, p.Returning = held.list(), back.list()
	return p
}
