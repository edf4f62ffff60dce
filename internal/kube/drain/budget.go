package drain

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/unseat/unseat/internal/model/nodedrain"
)

// budget is a PodDisruptionBudget with its selector parsed.
type budget struct {
	*policyv1.PodDisruptionBudget
	selector labels.Selector
}

func newBudget(pdb *policyv1.PodDisruptionBudget) *budget {
	selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
	if err != nil {
		selector = labels.Nothing() // as the API server reads it
	}
	return &budget{pdb, selector}
}

// budgetsOver returns, sorted, those of its namespace's budgets that the API server consults before
// it evicts the pod.
func budgetsOver(pod *corev1.Pod, budgets []*budget) []*budget {
	if finished(pod) || terminating(pod) || pod.Status.Phase == corev1.PodPending {
		return nil
	}
	return selecting(pod, budgets)
}

func selecting(pod *corev1.Pod, budgets []*budget) []*budget {
	var found []*budget
	for _, b := range budgets {
		if b.selector.Matches(labels.Set(pod.Labels)) {
			found = append(found, b)
		}
	}
	slices.SortFunc(found, func(a, b *budget) int { return strings.Compare(a.Name, b.Name) })
	return found
}

func (b *budget) stale() bool { return b.Status.ObservedGeneration < b.Generation }

// admits predicts the API server's answer to the eviction of a pod that only this budget selects.
func (b *budget) admits(pod *corev1.Pod) bool {
	if !ready(pod) {
		policy := b.Spec.UnhealthyPodEvictionPolicy
		if policy != nil && *policy == policyv1.AlwaysAllow {
			return true
		}
		if b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy {
			return true
		}
	}
	return !b.stale() && b.Status.DisruptionsAllowed > 0
}

// failure is why the controller manager cannot compute the budget, if it cannot. It then allows nothing.
func (b *budget) failure() string {
	c := meta.FindStatusCondition(b.Status.Conditions, policyv1.DisruptionAllowedCondition)
	if c == nil || c.Reason != policyv1.SyncFailedReason {
		return ""
	}
	return c.Message
}

func (b *budget) numbers() nodedrain.Budget {
	return nodedrain.Budget{
		Name:     nameOf(b),
		Allowed:  b.Status.DisruptionsAllowed,
		Healthy:  b.Status.CurrentHealthy,
		Needed:   b.Status.DesiredHealthy,
		Expected: b.Status.ExpectedPods,
	}
}
