package drain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/plumbing/printable"
)

// Bounds on what a forecast or a progress report holds, since both go into Temporal's history.
const (
	maxItems       = 10  // of any list
	maxBlockerPods = 3   // pods, and budgets, named by one blocker
	maxDetail      = 300 // bytes of text that the cluster wrote
)

// overdueAfter is how long past its grace period a pod may take before it counts as stuck.
const overdueAfter = 30 * time.Second

// severity puts first what needs a person most.
var severity = []nodedrain.BlockerKind{
	nodedrain.Uncordoned, nodedrain.BudgetsOverlap, nodedrain.BudgetExhausted, nodedrain.BudgetStale,
	nodedrain.EvictionRefused, nodedrain.Finalizer, nodedrain.PodOverdue, nodedrain.VolumeAttached,
	nodedrain.EvictionPending, nodedrain.PodStopping,
}

// budgetBlocker says how the budgets over a pod hold it, if they do.
func budgetBlocker(pod *corev1.Pod, budgets []*budget) (nodedrain.Blocker, bool) {
	var blocker nodedrain.Blocker
	switch {
	case len(budgets) > 1:
		blocker.Kind = nodedrain.BudgetsOverlap
	case len(budgets) == 0 || budgets[0].admits(pod):
		return blocker, false
	case budgets[0].stale() && budgets[0].failure() == "":
		blocker.Kind = nodedrain.BudgetStale
	default:
		blocker.Kind, blocker.Detail = nodedrain.BudgetExhausted, clip(budgets[0].failure())
	}
	for _, b := range budgets[:min(len(budgets), maxBlockerPods)] {
		blocker.Budgets = append(blocker.Budgets, b.numbers())
	}
	return blocker, true
}

// terminatingBlocker says why a deleted pod is still there.
func terminatingBlocker(pod *corev1.Pod, node *corev1.Node, now time.Time) nodedrain.Blocker {
	var grace time.Duration
	if seconds := pod.DeletionGracePeriodSeconds; seconds != nil {
		grace = time.Duration(*seconds) * time.Second
	}
	switch {
	case grace == 0 && len(pod.Finalizers) > 0: // The kubelet zeroes the grace period when the pod has stopped.
		return nodedrain.Blocker{Kind: nodedrain.Finalizer, Detail: joined(pod.Finalizers)}
	case now.Sub(pod.DeletionTimestamp.Time) < overdueAfter:
		return nodedrain.Blocker{Kind: nodedrain.PodStopping, Detail: grace.String()}
	case unreachable(node):
		return nodedrain.Blocker{Kind: nodedrain.PodOverdue, Detail: "the kubelet has stopped reporting"}
	}
	return nodedrain.Blocker{Kind: nodedrain.PodOverdue}
}

func unreachable(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionUnknown
	})
}

// blockers gathers pods under their causes, so that a budget over a hundred pods is one line.
type blockers map[string]*nodedrain.Blocker

// causeOf tells one cause from another, whichever pods each holds.
func causeOf(b nodedrain.Blocker) string {
	return fmt.Sprintln(b.Kind, b.Budgets, b.Volume, b.Detail)
}

func (all blockers) add(cause nodedrain.Blocker, pods ...string) {
	key := causeOf(cause)
	if all[key] == nil {
		all[key] = &cause
	}
	all[key].Pods.Items = append(all[key].Pods.Items, pods...)
}

func (all blockers) list() nodedrain.List[nodedrain.Blocker] {
	var list []nodedrain.Blocker
	for _, b := range all {
		b.Pods = bounded(b.Pods.Items, maxBlockerPods, strings.Compare)
		list = append(list, *b)
	}
	return bounded(list, maxItems, func(a, b nodedrain.Blocker) int {
		if order := cmp.Compare(slices.Index(severity, a.Kind), slices.Index(severity, b.Kind)); order != 0 {
			return order
		}
		return strings.Compare(causeOf(a), causeOf(b))
	})
}

func returner(pod *corev1.Pod, through string, budgets []*budget) nodedrain.Returner {
	r := nodedrain.Returner{Owner: ownerOf(pod), Pod: nameOf(pod), Through: through}
	if counting := selecting(pod, budgets); len(counting) > 0 {
		r.Budget = nameOf(counting[0])
	}
	return r
}

// returners keeps one pod for each owner: the first by name, of those that did return if any did.
type returners map[string]nodedrain.Returner

func (all returners) add(r nodedrain.Returner) {
	known, ok := all[r.Owner]
	if !ok || r.Returned && !known.Returned || r.Returned == known.Returned && r.Pod < known.Pod {
		all[r.Owner] = r
	}
}

func (all returners) list() nodedrain.List[nodedrain.Returner] {
	return bounded(slices.Collect(maps.Values(all)), maxItems, func(a, b nodedrain.Returner) int {
		return strings.Compare(a.Owner, b.Owner)
	})
}

func bounded[T any](items []T, limit int, compare func(a, b T) int) nodedrain.List[T] {
	slices.SortFunc(items, compare)
	return nodedrain.List[T]{Items: items[:min(len(items), limit)], Total: len(items)}
}

func joined(finalizers []string) string {
	return clip(strings.Join(slices.Sorted(slices.Values(finalizers)), ", "))
}

// clip makes one short printable line of text that a webhook or a driver wrote.
func clip(text string) string {
	return printable.Line(printable.Replace(text, func(rune) string { return " " }), maxDetail)
}
