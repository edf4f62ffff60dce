package drain

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/unseat/unseat/internal/model/nodedrain"
)

// Foresee predicts a drain of the node, and changes nothing. A node with no pods costs one request.
func Foresee(
	ctx context.Context, client kubernetes.Interface, node string, kubeletDead bool,
) (nodedrain.Forecast, error) {
	read := reader{client}
	pods, err := read.pods(ctx, node)
	var f facts
	if err == nil {
		f, err = readFactsOf(ctx, read, node, pods)
	}
	if err != nil {
		return nodedrain.Forecast{Node: node}, fmt.Errorf("foresee the drain of node %s: %w", node, err)
	}
	return f.forecast(kubeletDead, time.Now()), nil
}

// readFactsOf reads what these pods of the node refer to.
func readFactsOf(ctx context.Context, read reader, node string, pods []*corev1.Pod) (facts, error) {
	f := facts{
		node:       &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}},
		pods:       pods,
		daemonSets: map[types.NamespacedName]bool{},
		budgets:    map[string][]*budget{},
		volumes:    map[types.NamespacedName]*corev1.PersistentVolume{},
	}
	if len(pods) == 0 {
		return f, nil
	}
	var namespaces []string
	var claims []types.NamespacedName
	for _, pod := range f.pods {
		namespaces = append(namespaces, pod.Namespace)
		claims = append(claims, claimsOf(pod)...)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return fill(ctx, f.daemonSets, daemonSetsOf(f.pods), read.daemonSetExists) })
	group.Go(func() error { return fill(ctx, f.budgets, namespaces, read.budgets) })
	group.Go(func() error { return fill(ctx, f.volumes, claims, read.volume) })
	group.Go(func() error {
		found, err := read.CoreV1().Nodes().Get(ctx, node, metav1.GetOptions{})
		if err == nil {
			f.node = found
		} else if !apierrors.IsNotFound(err) {
			return err
		}
		return nil
	})
	err := group.Wait()
	return f, err
}
