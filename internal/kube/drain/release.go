package drain

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/unseat/unseat/internal/plumbing/background"
)

// Release gives the two answers that a dead kubelet never will: that its deleted pods have stopped,
// and that its volumes are unmounted. Deleting the Node alone leaves the pods for about a minute and
// the volumes for six. Call it before the Node is deleted, and only when the host runs nothing.
//
// Called again once the Node is gone, it deletes the pods that stayed on it, which Kubernetes would
// do a minute later. It does nothing to a Node with another UID, and removes no finalizer.
//
// permit, if given, is asked once the pods are read, and before anything is changed.
func Release(ctx context.Context, client kubernetes.Interface, node, uid string, permit func() error) error {
	if err := release(ctx, client, node, uid, permit); err != nil && !errors.Is(err, ErrNodeReplaced) {
		return fmt.Errorf("release node %s: %w", node, err)
	}
	return nil
}

func release(ctx context.Context, client kubernetes.Interface, node, uid string, permit func() error) error {
	// The pods are read first, so that none of them can belong to a successor that the next read misses.
	pods, err := reader{client}.pods(ctx, node)
	if err != nil {
		return err
	}
	permitted := func() error { return nil }
	if permit != nil {
		// The answer comes while the Node is read.
		permitted = background.Check(permit)
	}
	err = reportUnmounted(ctx, client, node, uid, permitted)
	nodeGone := apierrors.IsNotFound(err)
	if err != nil && !nodeGone {
		return err
	}
	if err := permitted(); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxRequests)
	for _, pod := range pods {
		if terminating(pod) || nodeGone {
			group.Go(func() error { return reportStopped(ctx, client, pod) })
		}
	}
	return group.Wait()
}

// reportUnmounted empties status.volumesInUse, which is what holds back a detach. The out-of-service
// taint has the same effect, but only for as long as the Node exists.
func reportUnmounted(ctx context.Context, client kubernetes.Interface, name, uid string, permitted func() error) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := pinnedNode(ctx, client, name, uid)
		if err != nil || len(node.Status.VolumesInUse) == 0 {
			return err
		}
		if err := permitted(); err != nil {
			return err
		}
		patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"volumesInUse":null}}`, node.ResourceVersion)
		_, err = client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		return err
	})
}

func reportStopped(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod) error {
	err := client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64),
		Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
	})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return fmt.Errorf("delete pod %s: %w", nameOf(pod), err)
	}
	return nil
}
