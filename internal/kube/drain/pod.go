package drain

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// class is what a drain does with a pod, and what that needs consent for.
type class struct {
	stays     bool
	emptyDir  bool
	unmanaged bool
}

// classify follows the filters of kubectl drain --ignore-daemonsets. Importing them would cost a
// DaemonSet lookup for each pod; daemonSets holds one answer for each DaemonSet.
func classify(pod *corev1.Pod, daemonSets map[types.NamespacedName]bool) class {
	if _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; mirror {
		return class{stays: true}
	}
	if finished(pod) {
		return class{}
	}
	daemonSet, daemon := daemonSetOf(pod)
	if daemon && daemonSets[daemonSet] {
		return class{stays: true}
	}
	if terminating(pod) {
		return class{} // Someone else has deleted it: there is nothing left to consent to.
	}
	return class{
		emptyDir:  slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil }),
		unmanaged: daemon || metav1.GetControllerOfNoCopy(pod) == nil,
	}
}

// daemonSetOf names the apps/v1 DaemonSet that controls the pod, if one does.
func daemonSetOf(pod *corev1.Pod) (types.NamespacedName, bool) {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil || owner.Kind != "DaemonSet" || owner.APIVersion != appsv1.SchemeGroupVersion.String() {
		return types.NamespacedName{}, false
	}
	return types.NamespacedName{Namespace: pod.Namespace, Name: owner.Name}, true
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func terminating(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil }

func ready(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func nameOf(object metav1.Object) string { return object.GetNamespace() + "/" + object.GetName() }

// ownerOf names what replaces the pod, as its user knows it. The name outlives a rollout, which a
// ReplicaSet's UID does not.
func ownerOf(pod *corev1.Pod) string {
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return "a client of namespace " + pod.Namespace
	}
	kind, name := owner.Kind, owner.Name
	deployment, ok := strings.CutSuffix(name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	if ok && kind == "ReplicaSet" {
		kind, name = "Deployment", deployment
	}
	return kind + " " + pod.Namespace + "/" + name
}

var cordonTaint = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}

// wayPastCordon says what lets a pod like this one onto a cordoned node, or "" if nothing does.
func wayPastCordon(pod *corev1.Pod) string {
	if pinned(pod) {
		return "its spec.nodeName"
	}
	i := tolerationOf(pod, cordonTaint)
	if i < 0 {
		return ""
	}
	t := pod.Spec.Tolerations[i]
	var fields []string
	for _, field := range [][2]string{{"key", t.Key}, {"operator", string(t.Operator)}, {"effect", string(t.Effect)}} {
		if field[1] != "" {
			fields = append(fields, field[0]+": "+field[1])
		}
	}
	return fmt.Sprintf("toleration {%s}", strings.Join(fields, ", "))
}

// mayReturn says what would let the pod's replacement onto the node once it is cordoned, or "".
func mayReturn(pod *corev1.Pod, node *corev1.Node, daemonSets map[types.NamespacedName]bool) string {
	if finished(pod) || terminating(pod) || classify(pod, daemonSets).unmanaged || keptOff(pod, node) {
		return ""
	}
	return wayPastCordon(pod)
}

// keptOff reports whether one of the node's own taints stops the pod's replacement, as the
// unreachable taint does for a pod that tolerates only the cordon.
func keptOff(pod *corev1.Pod, node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && tolerationOf(pod, taint) < 0
	}) && !pinned(pod)
}

// tolerationOf returns the index of the pod's first toleration of the taint, or -1.
func tolerationOf(pod *corev1.Pod, taint corev1.Taint) int {
	return slices.IndexFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		return t.ToleratesTaint(logr.Discard(), &taint, true)
	})
}

// pinned reports whether the pod's creator chose the node. A scheduler's binding leaves no entry in
// managedFields, so only a creator can own spec.nodeName.
func pinned(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		if entry.Subresource != "" {
			return false
		}
		var fields struct {
			Spec struct {
				NodeName *struct{} `json:"f:nodeName"`
			} `json:"f:spec"`
		}
		return entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) == nil &&
			fields.Spec.NodeName != nil
	})
}
