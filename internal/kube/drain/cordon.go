package drain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"
)

// CordonAnnotation is on a Node for as long as its cordon is ours to take back.
const CordonAnnotation = "unseat.io/cordoned-by"

// ErrNodeReplaced means that the name now belongs to a Node with another UID, which is left alone.
var ErrNodeReplaced = errors.New("another Node has taken its name")

// Cordon marks the node unschedulable and, in the same write, records mark in [CordonAnnotation].
// Someone else's cordon, and a missing node, are left as they are. A cordon of ours with another mark
// gets this one, which makes any [Uncordon] that is still on its way fail.
//
// permit, if given, is asked between each read of the Node and the write that rests on it.
func Cordon(ctx context.Context, client kubernetes.Interface, node, uid, mark string, permit func() error) error {
	_, err := changeCordon(ctx, client, node, uid, &mark, permit)
	if err != nil {
		return fmt.Errorf("cordon node %s: %w", node, err)
	}
	return nil
}

// Uncordon takes back a cordon that [Cordon] made, whatever its mark. It leaves alone anyone else's
// cordon, and a Node that is missing or has another UID. permit is as for [Cordon].
func Uncordon(ctx context.Context, client kubernetes.Interface, node, uid string, permit func() error) (bool, error) {
	changed, err := changeCordon(ctx, client, node, uid, nil, permit)
	if err != nil && !errors.Is(err, ErrNodeReplaced) {
		return false, fmt.Errorf("uncordon node %s: %w", node, err)
	}
	return changed, nil
}

// BarCordons makes every [Cordon] that is still on its way fail, by moving the Node's resourceVersion.
// Only a real change moves it, so an annotation is set and dropped.
func BarCordons(ctx context.Context, client kubernetes.Interface, node string) error {
	for _, value := range []string{`""`, "null"} {
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"unseat.io/undoing":%s}}}`, value)
		_, err := client.CoreV1().Nodes().Patch(ctx, node, types.MergePatchType, patch, metav1.PatchOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("uncordon node %s: %w", node, err)
		}
	}
	return nil
}

// changeCordon cordons with a mark, or uncordons with none. It patches, because an update would drop
// the fields that a newer API server has and this client lacks.
func changeCordon(
	ctx context.Context, client kubernetes.Interface, name, uid string, mark *string, permit func() error,
) (changed bool, err error) {
	cordon := mark != nil
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := pinnedNode(ctx, client, name, uid)
		if err == nil && permit != nil {
			err = permit()
		}
		if err != nil {
			return err
		}
		marked, ours := node.Annotations[CordonAnnotation]
		if cordon && node.Spec.Unschedulable && (!ours || marked == *mark) || !cordon && !ours {
			return nil
		}
		var patch struct {
			Metadata struct {
				ResourceVersion string             `json:"resourceVersion"`
				Annotations     map[string]*string `json:"annotations"`
			} `json:"metadata"`
			Spec struct {
				Unschedulable bool `json:"unschedulable"`
			} `json:"spec"`
		}
		patch.Metadata.ResourceVersion = node.ResourceVersion
		patch.Metadata.Annotations = map[string]*string{CordonAnnotation: mark}
		patch.Spec.Unschedulable = cordon
		body, err := json.Marshal(patch)
		if err != nil {
			return err
		}
		_, err = client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, body, metav1.PatchOptions{})
		changed = err == nil
		return err
	})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return changed, err
}

// pinnedNode reads the Node, unless its name has passed to another.
func pinnedNode(ctx context.Context, client kubernetes.Interface, name, uid string) (*corev1.Node, error) {
	node, err := client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return node, checkUID(node, uid)
}

func checkUID(node *corev1.Node, uid string) error {
	if string(node.UID) != uid {
		return fmt.Errorf("%w (UID %s, not %q)", ErrNodeReplaced, node.UID, uid)
	}
	return nil
}
