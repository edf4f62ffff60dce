package drain

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/unseat/unseat/internal/model/nodedrain"
)

// Remainder reads a node after its drain, and forecasts what its pods would lose if the kubelet
// never ran again. seen is that of the drain's last progress. It changes nothing.
func Remainder(
	ctx context.Context, client kubernetes.Interface, node string, seen []byte,
) (nodedrain.Forecast, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	read := reader{client}
	pods, err := read.pods(ctx, node)
	var f facts
	if err == nil {
		// The pods of a DaemonSet are on every node, and would cost each removal more reads. The drain
		// has dealt with those that had lost theirs.
		f, err = readFactsOf(ctx, read, node, slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
			_, daemon := daemonSetOf(pod)
			return daemon && !terminating(pod) || classify(pod, nil).stays
		}))
	}
	if err != nil {
		return nodedrain.Forecast{}, fmt.Errorf("read what is left on node %s: %w", node, err)
	}
	return f.remainder(decodeFingerprints(seen), time.Now()), nil
}

// remainder counts a budget only for a pod that the drain has not met. One that comes back after each
// eviction was let go by its budget once, and goes down with the node.
func (f facts) remainder(seen fingerprints, now time.Time) nodedrain.Forecast {
	forecast := f.forecast(true, now)
	late := slices.DeleteFunc(slices.Clone(f.pods), func(pod *corev1.Pod) bool {
		return terminating(pod) || seen.has(ownerOf(pod)) && wayPastCordon(pod) != ""
	})
	forecast.Blockers = f.blockers(late, true, now)
	return forecast
}
