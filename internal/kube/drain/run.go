package drain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
)

const (
	tick        = 100 * time.Millisecond // how often timeouts, retries and reports are looked at
	reportEvery = time.Second            // even without news, so that the caller can heartbeat
	// permitEvery is how often a drain that only waits asks whether it may go on. One that evicts asks each tick.
	permitEvery = 2 * time.Second
)

// Options says which node to drain, and what the user has consented to.
type Options struct {
	Node, NodeUID string
	// MachineID, if given, is the Node's. Another machine that registers under the name keeps the UID.
	MachineID string
	// Permit, if given, says whether the drain may go on. It has just said yes when the drain begins.
	Permit func() error
	// Timeout bounds the time spent draining, over all attempts.
	Timeout                                 time.Duration
	DeleteEmptydirData, DeleteUnmanagedPods bool
	// KubeletDead ends the drain once every eviction is accepted. Budgets still apply.
	KubeletDead bool
	// Uncordoned lets the drain go on without a cordon.
	Uncordoned bool
}

// BlockedError is a drain that ran out of time, or that waiting cannot help.
type BlockedError struct{ Progress nodedrain.Progress }

func (e *BlockedError) Error() string {
	return fmt.Sprintf("the drain is blocked: %+v", e.Progress.Blockers.Items)
}

// ConsentError is a drain that met pods which it may not evict.
type ConsentError struct{ Losses nodedrain.Losses }

func (e *ConsentError) Error() string {
	pods := slices.Concat(e.Losses.EmptyDirPods.Items, e.Losses.UnmanagedPods.Items)
	return "the drain needs consent to evict " + strings.Join(pods, ", ")
}

// Run evicts the pods of a cordoned node, and waits until they are gone and their volumes detached.
// It calls report, from the calling goroutine, when there is news and otherwise every second.
//
// A [*BlockedError], a [*ConsentError] and [ErrNodeReplaced] are final. After any other error, or a
// crash, call it again with the last progress as resume.
func Run(
	ctx context.Context, client kubernetes.Interface, options Options, resume *nodedrain.Progress,
	report func(nodedrain.Progress),
) (nodedrain.Progress, error) {
	if options.Node == "" {
		return nodedrain.Progress{}, errNoName
	}
	options.Timeout = cmp.Or(options.Timeout, op.DefaultDrainTimeout)
	if report == nil {
		report = func(nodedrain.Progress) {}
	}
	r := &runner{
		client:    client,
		state:     newState(options, resume, time.Now()),
		news:      make(chan func() error, 4*maxRequests),
		listing:   make(chan struct{}, maxRequests),
		followed:  map[string]bool{},
		permitted: time.Now(),
	}
	// client-go would log each request that the end of the drain cuts short.
	ctx, cancel := context.WithCancel(logr.NewContext(ctx, logr.Discard()))
	err := r.loop(ctx, report)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx) // A watch that is cut short reports it in words of its own.
	}
	cancel()
	r.tasks.Wait()

	progress := r.state.progress(time.Now())
	progress.Done = err == nil
	report(progress)
	if errors.Is(err, errBlocked) {
		return progress, &BlockedError{progress}
	}
	if err != nil {
		return progress, fmt.Errorf("drain node %s: %w", options.Node, err)
	}
	return progress, nil
}

// runner feeds a state from the API server and carries out its decisions. Only the goroutine in loop
// touches the state: watches and evictions send it their news as functions to call.
type runner struct {
	client    kubernetes.Interface
	state     *state
	news      chan func() error
	tasks     sync.WaitGroup
	listing   chan struct{}   // one token for each list in flight
	followed  map[string]bool // by subject
	permitted time.Time       // when Permit was last asked
}

func (r *runner) loop(ctx context.Context, report func(nodedrain.Progress)) error {
	s := r.state
	follow(ctx, r, "its Node", r.client.CoreV1().Nodes(), named(s.Node), s.setNode)
	follow(ctx, r, "its pods", r.client.CoreV1().Pods(metav1.NamespaceAll), onNode(s.Node), s.setPods)

	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var last nodedrain.Progress
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-ticker.C:
			if progress := s.progress(time.Now()); worthReporting(progress, last) {
				report(progress)
				last = progress
			}
		case apply := <-r.news:
			err := apply()
			for n := len(r.news); n > 0 && err == nil; n-- {
				err = (<-r.news)()
			}
			if err != nil {
				return err
			}
		}
		if done, err := r.step(ctx); done || err != nil {
			return err
		}
	}
}

func worthReporting(progress, last nodedrain.Progress) bool {
	quiet := progress.Elapsed - last.Elapsed
	last.Elapsed = progress.Elapsed
	return quiet >= reportEvery || !reflect.DeepEqual(progress, last)
}

// step reads what the state still lacks, and sends the evictions that are due.
func (r *runner) step(ctx context.Context) (done bool, err error) {
	s, read := r.state, reader{r.client}
	if !s.listed() {
		return false, nil
	}
	arrivals := s.podsThat(undecided)
	for _, pod := range arrivals {
		// The API server has the last word on a budget, so its cache is fresh enough.
		follow(ctx, r, "the budgets of namespace "+pod.Namespace, r.client.PolicyV1().PodDisruptionBudgets(pod.Namespace),
			metav1.ListOptions{ResourceVersion: "0"},
			func(c change[*policyv1.PodDisruptionBudget]) { s.setBudgets(pod.Namespace, c) })
	}
	for volume, name := range s.attachmentsToFollow() {
		follow(ctx, r, "VolumeAttachment "+name, r.client.StorageV1().VolumeAttachments(), named(name),
			func(c change[*storagev1.VolumeAttachment]) { s.setAttachment(volume, c) })
	}
	if err := fill(ctx, s.daemonSets, daemonSetsOf(arrivals), read.daemonSetExists); err != nil {
		return false, err
	}
	if err := fill(ctx, s.claims, s.stayingClaims(), read.volumeName); err != nil {
		return false, err
	}
	due, done, err := s.decide(time.Now())
	if age := time.Since(r.permitted); s.Permit != nil && (age > permitEvery || age > tick && len(due) > 0) {
		r.permitted = time.Now()
		if err := s.Permit(); err != nil {
			return false, err
		}
	}
	for _, pod := range due {
		turnOver := time.AfterFunc(s.inFlight[pod.UID].turn, func() { r.send(ctx, func() error { return nil }) })
		r.tasks.Go(func() {
			err := evict(ctx, r.client, pod)
			turnOver.Stop()
			r.send(ctx, func() error { return s.answered(pod, err, time.Now()) })
		})
	}
	return done, err
}

func (r *runner) send(ctx context.Context, apply func() error) {
	select {
	case r.news <- apply:
	case <-ctx.Done():
	}
}

func evict(ctx context.Context, client kubernetes.Interface, pod *corev1.Pod) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return client.CoreV1().RESTClient().Post().
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		MaxRetries(0). // or client-go sleeps in silence on a Retry-After, for up to 100 s
		Body(&policyv1.Eviction{
			ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
			DeleteOptions: &metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(pod.UID))},
		}).
		Do(ctx).Error()
}
