package drain

import (
	"cmp"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/nodedrain"
)

// facts is a node, its pods and what they refer to, as read at one moment.
type facts struct {
	node       *corev1.Node
	pods       []*corev1.Pod
	daemonSets map[types.NamespacedName]bool                     // whether each exists
	budgets    map[string][]*budget                              // by namespace
	volumes    map[types.NamespacedName]*corev1.PersistentVolume // by claim; nil if unbound
}

// forecast predicts a drain of the node.
func (f facts) forecast(kubeletDead bool, now time.Time) nodedrain.Forecast {
	forecast := nodedrain.Forecast{Node: f.node.Name, KubeletDead: kubeletDead, NodeFinalizers: joined(f.node.Finalizers)}
	var leaving []*corev1.Pod
	for _, pod := range f.pods {
		switch {
		case classify(pod, f.daemonSets).stays:
			forecast.Stay++
			continue
		case terminating(pod):
			forecast.Terminating++
		default:
			forecast.Evict++
		}
		leaving = append(leaving, pod)
	}
	forecast.EmptyDirPods, forecast.UnmanagedPods = atRisk(leaving, f.daemonSets)
	forecast.Blockers = f.blockers(leaving, kubeletDead, now)
	forecast.Returning = f.returning(leaving)
	forecast.LocalVolumes = f.volumesWhere(leaving, local)
	if !kubeletDead {
		forecast.Finalizers = finalizersOf(leaving)
		return forecast
	}
	forecast.StatefulPods, forecast.AttachedVolumes = namesWhere(leaving, stateful), f.volumesWhere(leaving, movable)
	for _, pod := range leaving {
		if stateful(pod) || f.volumesWhere([]*corev1.Pod{pod}, movable).Total > 0 {
			forecast.Singletons = append(forecast.Singletons, k8s.Object{
				Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: string(pod.UID),
			})
		}
	}
	return forecast
}

func stateful(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == "StatefulSet"
}

// movable reports whether a volume is attached to the node, and can be attached to another.
func movable(volume *corev1.PersistentVolume, node *corev1.Node) bool {
	return attached(volume, node) && !local(volume, node)
}

// atRisk names the pods whose eviction needs consent.
func atRisk(pods []*corev1.Pod, daemonSets map[types.NamespacedName]bool) (emptyDir, unmanaged nodedrain.List[string]) {
	return namesWhere(pods, func(pod *corev1.Pod) bool { return classify(pod, daemonSets).emptyDir }),
		namesWhere(pods, func(pod *corev1.Pod) bool { return classify(pod, daemonSets).unmanaged })
}

func (f facts) blockers(pods []*corev1.Pod, kubeletDead bool, now time.Time) nodedrain.List[nodedrain.Blocker] {
	found := blockers{}
	for _, pod := range pods {
		if blocker, ok := budgetBlocker(pod, budgetsOver(pod, f.budgets[pod.Namespace])); ok {
			found.add(blocker, nameOf(pod))
		}
		if terminating(pod) && !kubeletDead && now.Sub(pod.DeletionTimestamp.Time) >= overdueAfter {
			found.add(terminatingBlocker(pod, f.node, now), nameOf(pod))
		}
	}
	return found.list()
}

func (f facts) returning(pods []*corev1.Pod) nodedrain.List[nodedrain.Returner] {
	found := returners{}
	for _, pod := range pods {
		if through := mayReturn(pod, f.node, f.daemonSets); through != "" {
			found.add(returner(pod, through, f.budgets[pod.Namespace]))
		}
	}
	return found.list()
}

func (f facts) volumesWhere(
	pods []*corev1.Pod, match func(*corev1.PersistentVolume, *corev1.Node) bool,
) nodedrain.List[nodedrain.Volume] {
	var found []nodedrain.Volume
	for _, pod := range pods {
		for _, claim := range claimsOf(pod) {
			if volume := f.volumes[claim]; volume != nil && match(volume, f.node) {
				found = append(found, nodedrain.Volume{Volume: volume.Name, Claim: claim.String(), Pod: nameOf(pod)})
			}
		}
	}
	return bounded(found, maxItems, func(a, b nodedrain.Volume) int {
		return cmp.Or(strings.Compare(a.Pod, b.Pod), strings.Compare(a.Claim, b.Claim))
	})
}

func finalizersOf(pods []*corev1.Pod) nodedrain.List[nodedrain.Finalizers] {
	var found []nodedrain.Finalizers
	for _, pod := range pods {
		// Every Job's pod has this one, and the Job controller drops it at once.
		names := slices.DeleteFunc(slices.Clone(pod.Finalizers), func(name string) bool {
			return name == batchv1.JobTrackingFinalizer
		})
		if len(names) > 0 && !terminating(pod) {
			found = append(found, nodedrain.Finalizers{Pod: nameOf(pod), Finalizers: joined(names)})
		}
	}
	return bounded(found, maxItems, func(a, b nodedrain.Finalizers) int { return strings.Compare(a.Pod, b.Pod) })
}

func namesWhere(pods []*corev1.Pod, match func(*corev1.Pod) bool) nodedrain.List[string] {
	var names []string
	for _, pod := range pods {
		if match(pod) {
			names = append(names, nameOf(pod))
		}
	}
	return bounded(names, maxItems, strings.Compare)
}
