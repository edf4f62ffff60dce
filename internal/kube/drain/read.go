package drain

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

const (
	// maxRequests bounds the requests of one kind that are in flight. It takes the place of a client throttle.
	maxRequests = 32
	// requestTimeout turns an API server that hangs into an error that the caller can retry.
	requestTimeout = 30 * time.Second
)

var errNoName = errors.New("the node has no name") // An empty spec.nodeName selects every unscheduled pod.

// reader makes the one-off reads.
type reader struct{ kubernetes.Interface }

func onNode(node string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.nodeName", node).String()}
}

func named(name string) metav1.ListOptions {
	return metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()}
}

func (r reader) pods(ctx context.Context, node string) ([]*corev1.Pod, error) {
	if node == "" {
		return nil, errNoName
	}
	list, err := r.CoreV1().Pods(metav1.NamespaceAll).List(ctx, onNode(node))
	if err != nil {
		return nil, fmt.Errorf("list its pods: %w", err)
	}
	return pointers(list.Items), nil
}

func (r reader) budgets(ctx context.Context, namespace string) ([]*budget, error) {
	list, err := r.PolicyV1().PodDisruptionBudgets(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("list the budgets of namespace %s: %w", namespace, err)
	}
	var budgets []*budget
	for _, pdb := range pointers(list.Items) {
		budgets = append(budgets, newBudget(pdb))
	}
	return budgets, nil
}

func (r reader) daemonSetExists(ctx context.Context, name types.NamespacedName) (bool, error) {
	_, err := r.AppsV1().DaemonSets(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	return err == nil, unlessMissing(err, "DaemonSet "+name.String())
}

// volumeName is the PersistentVolume that a claim is bound to, or "".
func (r reader) volumeName(ctx context.Context, name types.NamespacedName) (string, error) {
	claim, err := r.CoreV1().PersistentVolumeClaims(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if err != nil {
		return "", unlessMissing(err, "claim "+name.String())
	}
	return claim.Spec.VolumeName, nil
}

// volume is the PersistentVolume that a claim is bound to, or nil.
func (r reader) volume(ctx context.Context, claim types.NamespacedName) (*corev1.PersistentVolume, error) {
	name, err := r.volumeName(ctx, claim)
	if name == "" {
		return nil, err
	}
	volume, err := r.CoreV1().PersistentVolumes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, unlessMissing(err, "volume "+name)
	}
	return volume, nil
}

func unlessMissing(err error, subject string) error {
	if err == nil || apierrors.IsNotFound(err) {
		return nil
	}
	return fmt.Errorf("read %s: %w", subject, err)
}

func daemonSetsOf(pods []*corev1.Pod) []types.NamespacedName {
	var names []types.NamespacedName
	for _, pod := range pods {
		if name, ok := daemonSetOf(pod); ok {
			names = append(names, name)
		}
	}
	return names
}

// fill reads, side by side and once each, the keys that known lacks.
func fill[K comparable, V any](
	ctx context.Context, known map[K]V, keys []K, read func(context.Context, K) (V, error),
) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxRequests)
	answers := map[K]*V{}
	for _, key := range keys {
		if _, ok := known[key]; ok || answers[key] != nil {
			continue
		}
		answer := new(V)
		answers[key] = answer
		group.Go(func() (err error) {
			ctx, cancel := context.WithTimeout(ctx, requestTimeout)
			defer cancel()
			*answer, err = read(ctx, key)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for key, answer := range answers {
		known[key] = *answer
	}
	return nil
}

func pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}
