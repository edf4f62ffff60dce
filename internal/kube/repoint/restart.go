package repoint

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/kube/paged"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

const (
	poll = 250 * time.Millisecond
	// steady is how long new pods must be Ready. One with no probe is Ready until it crashes. Before the first
	// wave, it also lets the second of a ConfigMap's change pass.
	steady = time.Second
)

// Heartbeat says when a Node's kubelet last renewed its Lease, and whether the Node is Ready.
func (c Client) Heartbeat(ctx context.Context, name string) (renewed time.Time, ready bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	lease, err := c.Typed.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, name, metav1.GetOptions{})
	if err != nil || lease.Spec.RenewTime == nil {
		return renewed, false, unlessAbsent(err)
	}
	node, err := c.Typed.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	return lease.Spec.RenewTime.Time, err == nil && nodeReady(node), unlessAbsent(err)
}

func unlessAbsent(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func nodeReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
		return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
	})
}

func podReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}

// Restart replaces the pods that run with the old setting, and waits after each wave until the new ones work. It
// deletes them itself, since the rollout of a DaemonSet would wait for ever on a dead Node.
func (c Client) Restart(ctx context.Context, restart depend.Restart) error {
	r := rollout{Client: c, Restart: restart, skipped: map[string]bool{}, excused: map[string]bool{}}
	now, err := r.begin(ctx)
	if err != nil || r.wanted == 0 {
		return err
	}
	// A Deployment replaces its pods by itself when its template changes, and knows best how.
	rollsItself := restart.Workload.Kind == "Deployment" && restart.Move.Object.Kind != "ConfigMap"
	for total := len(now.old); ; {
		if now, err = r.await(ctx, rollsItself); err != nil || len(now.old) == 0 {
			return err
		}
		if err := restart.Permit(); err != nil {
			return err
		}
		total = max(total, len(now.old))
		for _, pod := range now.old[:depend.WaveSize(total-len(now.old), total, 1)] {
			if err := r.delete(ctx, pod); err != nil {
				return err
			}
		}
	}
}

// rollout is the restart of one workload.
type rollout struct {
	Client
	depend.Restart
	// skipped holds the Nodes on which no pod can restart, and excused those on which the old pod did not work either.
	skipped, excused map[string]bool
	// wanted is how many pods there were.
	wanted int
	// proved holds the new pods that have been seen to work.
	proved []*corev1.Pod
}

// census is a workload's pods at one moment.
type census struct {
	old, fresh, ending []*corev1.Pod
	// unheard means that the workload's controller would still make pods with the old setting.
	unheard bool
}

func (r *rollout) begin(ctx context.Context) (census, error) {
	err := paged.Each(ctx, r.Typed.CoreV1().Nodes().List, metav1.ListOptions{Limit: paged.Size}, requestTimeout,
		func(node *corev1.Node) { r.skipped[node.Name] = !nodeReady(node) })
	if err != nil {
		return census{}, err
	}
	r.skipped[""] = true
	if r.LeavingDead || r.Workload.Kind == "DaemonSet" {
		r.skipped[r.Leaving] = true
	}
	now, err := r.count(ctx)
	for _, pod := range now.old {
		r.excused[pod.Spec.NodeName] = !podReady(pod)
	}
	if r.Workload.Kind == "DaemonSet" {
		nodes := map[string]bool{}
		for _, pod := range slices.Concat(now.old, now.fresh, now.ending) {
			nodes[pod.Spec.NodeName] = true
		}
		r.wanted = len(nodes)
	} else {
		// In the middle of a rollout, a Deployment has more pods than it will keep.
		r.wanted = max(len(now.old), len(now.fresh), len(now.ending))
	}
	return now, err
}

func (r *rollout) count(ctx context.Context) (now census, err error) {
	reading, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	w, err := r.workload(reading, r.Workload)
	if err != nil {
		return now, err
	}
	now.unheard = w.observed < w.Generation
	options := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(w.selector), Limit: paged.Size}
	err = paged.Each(ctx, r.Typed.CoreV1().Pods(w.Namespace).List, options, requestTimeout, func(pod *corev1.Pod) {
		owner := metav1.GetControllerOf(pod)
		owned := owner != nil && (owner.UID == w.UID || owner.Name == w.Name+"-"+pod.Labels["pod-template-hash"])
		switch ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed; {
		case !owned || r.skipped[pod.Spec.NodeName]:
		case pod.DeletionTimestamp != nil:
			now.ending = append(now.ending, pod)
		case ended:
		case r.isOld(pod):
			now.old = append(now.old, pod)
		default:
			now.fresh = append(now.fresh, pod)
		}
	})
	slices.SortStableFunc(now.old, func(a, b *corev1.Pod) int { return lists.FalseFirst(podReady(a), podReady(b)) })
	return now, err
}

// isOld takes a pod from the very second of a ConfigMap's change for an old one.
func (r *rollout) isOld(pod *corev1.Pod) bool {
	if r.Move.Object.Kind != "ConfigMap" {
		return len(editPod(pod.Spec, r.Move.Edits)) > 0
	}
	return !pod.CreationTimestamp.After(r.Written) && !pod.CreationTimestamp.Time.Before(r.Since)
}

// await waits until the workload is whole again. The time begins anew with each old pod that goes.
func (r *rollout) await(ctx context.Context, untilNoneOld bool) (census, error) {
	var since time.Time
	for left, deadline := -1, time.Now(); ; {
		now, err := r.count(ctx)
		if err != nil {
			return now, err
		}
		if len(now.old) != left {
			left, deadline = len(now.old), time.Now().Add(depend.ProofTime)
		}
		lack := r.lack(now, untilNoneOld)
		switch {
		case lack != "" && time.Now().After(deadline):
			return now, depend.Overdue("%s", lack)
		case lack != "":
			since = time.Time{}
		case !since.IsZero() && time.Since(since) >= steady:
			r.proved = now.fresh
			return now, nil
		case since.IsZero():
			since = time.Now()
		}
		if err := background.Pause(ctx, poll); err != nil {
			return now, err
		}
	}
}

// lack says in which way the workload is not whole, if it is not.
func (r *rollout) lack(now census, untilNoneOld bool) string {
	for _, pod := range now.fresh {
		node := pod.Spec.NodeName
		proved := slices.ContainsFunc(r.proved, func(other *corev1.Pod) bool { return other.UID == pod.UID })
		switch {
		case r.excused[node]:
		case !podReady(pod):
			return fmt.Sprintf("its pod %s on node %s is not Ready", pod.Name, node)
		case !proved && r.Adrift(node):
			return fmt.Sprintf("its pod %s on node %s has no connection to the API", pod.Name, node)
		}
	}
	switch pods := len(now.old) + len(now.fresh); {
	case now.unheard:
		return "the controller of " + r.Workload.String() + " has not taken up the change"
	case pods < r.wanted:
		return fmt.Sprintf("%s has %d of its %d pods", r.Workload, pods, r.wanted)
	case untilNoneOld && len(now.old) > 0:
		return "its pod " + now.old[0].Name + " has not been replaced"
	}
	return ""
}

func (r *rollout) delete(ctx context.Context, pod *corev1.Pod) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	options := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
	return unlessAbsent(r.Typed.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, options))
}
