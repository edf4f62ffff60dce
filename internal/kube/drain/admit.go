package drain

import (
	"cmp"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unseat/unseat/internal/model/nodedrain"
)

// cordonLag is how long a scheduler may take to notice the cordon. Until then a pod that lands
// without a way past it is an accident, and is evicted like the rest.
const cordonLag = 10 * time.Second

// admit gives each new pod its fate, and refuses if one needs consent. Pods that arrive together
// are judged together, so that none is taken for the replacement of its sibling.
func (s *state) admit(now time.Time) error {
	if s.admittedAt.IsZero() {
		s.admittedAt = now
	}
	var leaving, doomed []*corev1.Pod
	for _, r := range s.order {
		switch {
		case r.fate != undecided:
		case classify(r.pod, s.daemonSets).stays:
			r.fate = stays
		case s.cameBack(r.pod, now):
			r.fate, doomed = returned, append(doomed, r.pod) // It is not evicted, but it goes down with the node.
			through := cmp.Or(wayPastCordon(r.pod), "a scheduler that ignores the cordon")
			back := returner(r.pod, through, s.budgets[r.pod.Namespace])
			back.Returned = true
			s.returning.add(back)
		default:
			r.fate, leaving, doomed = leaves, append(leaving, r.pod), append(doomed, r.pod)
		}
	}
	for _, pod := range leaving {
		if !s.seen.has(string(pod.UID)) {
			s.total++
		}
		s.seen.add(string(pod.UID))
		s.seen.add(ownerOf(pod))
		// The drain may be over before the replacement lands, so the owner is named in advance.
		if through := mayReturn(pod, s.node, s.daemonSets); through != "" {
			s.returning.add(returner(pod, through, s.budgets[pod.Namespace]))
		}
	}
	f := nodedrain.Forecast{Node: s.Node}
	f.EmptyDirPods, f.UnmanagedPods = atRisk(doomed, s.daemonSets)
	if losses := f.NeedsConsent(s.DeleteEmptydirData, s.DeleteUnmanagedPods); losses.Any() {
		return &ConsentError{losses}
	}
	return nil
}

// cameBack reports whether the pod is new, of an owner that the drain has met, and would land here again.
// The lag counts from this attempt: between two attempts the node may have been open to any pod.
func (s *state) cameBack(pod *corev1.Pod, now time.Time) bool {
	if s.seen.has(string(pod.UID)) || !s.seen.has(ownerOf(pod)) {
		return false
	}
	return wayPastCordon(pod) != "" || s.admittedAt.Add(cordonLag).Before(now)
}
