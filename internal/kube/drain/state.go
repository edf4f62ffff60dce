package drain

import (
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/model/nodedrain"
)

// change is news of some objects: one event, or a whole list that replaces what was known.
type change[T any] struct {
	whole            bool
	present, deleted []T
}

// fate is what the drain has decided for a pod.
type fate int

const (
	undecided fate = iota
	leaves
	stays    // a DaemonSet's or a mirror pod
	returned // a replacement for a pod that left; chasing it would never end
)

// resident is a pod on the node, and what the drain has done about it.
type resident struct {
	pod     *corev1.Pod
	fate    fate
	budgets []*budget
	eviction
}

// evicted reports whether the pod is on its way out, by our hand or another's.
func (r *resident) evicted() bool { return r.accepted || terminating(r.pod) }

// attachment is what is known of a volume that the Node has listed.
type attachment struct {
	known  bool // false until its VolumeAttachment has been looked for
	object *storagev1.VolumeAttachment
}

// state is all that one attempt at a drain knows.
type state struct {
	Options
	resumed nodedrain.Progress // what earlier attempts left
	began   time.Time          // of this attempt

	nodeListed, podsListed bool
	node                   *corev1.Node // nil if it is gone
	pods                   map[types.UID]*resident
	order                  []*resident          // the same pods, by arrival
	budgets                map[string][]*budget // by namespace, once listed
	attachments            map[string]attachment
	daemonSets             map[types.NamespacedName]bool
	claims                 map[types.NamespacedName]string // to the names of their volumes

	admittedAt  time.Time // when the pods of the first list got their fates
	total       int
	seen        fingerprints
	usualAnswer time.Duration // a moving average of the time that an eviction takes
	returning   returners
	inFlight    map[types.UID]flight
}

func newState(options Options, resume *nodedrain.Progress, now time.Time) *state {
	s := &state{
		Options:     options,
		resumed:     nodedrain.Progress{Node: options.Node, StartedAt: now.UTC()},
		began:       now,
		pods:        map[types.UID]*resident{},
		budgets:     map[string][]*budget{},
		attachments: map[string]attachment{},
		daemonSets:  map[types.NamespacedName]bool{},
		claims:      map[types.NamespacedName]string{},
		usualAnswer: firstAnswer,
		returning:   returners{},
		inFlight:    map[types.UID]flight{},
	}
	if resume != nil && resume.Node == options.Node {
		s.resumed = *resume
	}
	if s.seen = decodeFingerprints(s.resumed.Seen); len(s.seen) > 0 {
		s.total = s.resumed.Total
	}
	s.expectDetach(s.resumed.Detaching)
	for _, r := range s.resumed.Returning.Items {
		s.returning.add(r)
	}
	return s
}

func (s *state) listed() bool { return s.nodeListed && s.podsListed }

func (s *state) cordonLifted() bool { return !s.node.Spec.Unschedulable && !s.Uncordoned }

func (s *state) elapsed(now time.Time) time.Duration { return s.resumed.Elapsed + now.Sub(s.began) }

func (s *state) late(now time.Time) bool { return s.elapsed(now) >= s.Timeout }

func (s *state) setNode(c change[*corev1.Node]) {
	s.nodeListed, s.node = true, nil
	for _, node := range c.present {
		s.node = node
		s.expectDetach(volumesOf(node))
	}
}

func (s *state) setPods(c change[*corev1.Pod]) {
	s.podsListed = true
	gone := map[types.UID]*resident{}
	if c.whole {
		gone = maps.Clone(s.pods)
	}
	for _, pod := range c.deleted {
		gone[pod.UID] = nil
	}
	for _, pod := range c.present {
		delete(gone, pod.UID)
		r := s.pods[pod.UID]
		if r == nil {
			r = &resident{}
			s.pods[pod.UID], s.order = r, append(s.order, r)
		}
		if r.pod != nil && !reflect.DeepEqual(r.pod.OwnerReferences, pod.OwnerReferences) {
			r.fate = undecided // An orphan needs consent.
		}
		r.pod, r.budgets = pod, budgetsOver(pod, s.budgets[pod.Namespace])
	}
	for uid := range gone {
		delete(s.seen, fingerprint(string(uid)))
		if r := s.pods[uid]; r != nil {
			delete(s.pods, uid)
			s.order = slices.DeleteFunc(s.order, func(other *resident) bool { return other == r })
		}
	}
}

func (s *state) setBudgets(namespace string, c change[*policyv1.PodDisruptionBudget]) {
	budgets := s.budgets[namespace]
	if c.whole {
		budgets = nil
	}
	rematch := c.whole || len(c.deleted) > 0
	for _, pdb := range c.deleted {
		budgets = slices.DeleteFunc(budgets, func(b *budget) bool { return b.UID == pdb.UID })
	}
	for _, pdb := range c.present {
		i := slices.IndexFunc(budgets, func(b *budget) bool { return b.UID == pdb.UID })
		switch {
		case i < 0:
			budgets, rematch = append(budgets, newBudget(pdb)), true
		case budgets[i].Generation != pdb.Generation:
			budgets[i], rematch = newBudget(pdb), true
		default: // Only its status changed, as it does with every eviction.
			budgets[i].PodDisruptionBudget = pdb
		}
	}
	s.budgets[namespace] = budgets
	for _, r := range s.order {
		if rematch && r.pod.Namespace == namespace {
			r.budgets = budgetsOver(r.pod, budgets)
		}
	}
}

func (s *state) podsThat(fates ...fate) []*corev1.Pod {
	var pods []*corev1.Pod
	for _, r := range s.order {
		if slices.Contains(fates, r.fate) {
			pods = append(pods, r.pod)
		}
	}
	return pods
}
