//go:build lab

package drain

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// spare is the node that evicted pods move to.
const spare = "cp1"

var labSpec = lab.Spec{Hosts: lab.Hosts(1), Controllers: true}

var (
	sharedLab = sync.OnceValues(func() (*lab.Lab, error) { return lab.Start(labSpec) })
	sites     atomic.Int32
	creation  = metav1.CreateOptions{}
)

// site is one test's part of a lab: a worker, and a namespace of the same name.
type site struct {
	testing.TB
	lab       *lab.Lab
	kube      kubernetes.Interface // the test's own
	client    kubernetes.Interface // the drain's, whose requests are recorded
	name, uid string

	shortWatches bool // makes the API server end each of the drain's watches after a second

	mu       sync.Mutex
	requests []string
}

func newSite(t *testing.T) *site {
	t.Parallel()
	return siteIn(t, must(sharedLab())(t))
}

func siteIn(t testing.TB, l *lab.Lab) *site {
	s := &site{TB: t, lab: l, kube: l.Kube(), name: fmt.Sprint("w", sites.Add(1))}
	config := l.RESTConfig()
	config.ContentType = runtime.ContentTypeProtobuf
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return recorder{s, next} })
	s.client = must(kubernetes.NewForConfig(config))(t)

	host := must(l.Join(lab.HostSpec{Name: s.name, Role: lab.Worker}))(t)
	t.Cleanup(func() { lab.Must(t, host.PowerOff()) })
	must(s.kube.CoreV1().Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}},
		creation))(t)
	s.uid = string(s.node().UID)
	s.allow(s.name)
	return s
}

type recorder struct {
	site *site
	next http.RoundTripper
}

func (r recorder) RoundTrip(request *http.Request) (*http.Response, error) {
	r.site.mu.Lock()
	r.site.requests = append(r.site.requests, request.Method+" "+request.URL.RequestURI())
	r.site.mu.Unlock()
	if r.site.shortWatches && request.URL.Query().Has("watch") {
		request = request.Clone(request.Context())
		request.URL.RawQuery += "&timeoutSeconds=1"
	}
	return r.next.RoundTrip(request)
}

// recorded returns the drain's requests since the last call.
func (s *site) recorded() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		lab.Must(t, err)
		return value
	}
}

func (s *site) await(what string, holds func() bool) {
	s.Helper()
	lab.Must(s, lab.Await(what, func(context.Context) error {
		if !holds() {
			return errors.New("not so")
		}
		return nil
	}))
}

func (s *site) node() *corev1.Node {
	return must(s.kube.CoreV1().Nodes().Get(s.Context(), s.name, metav1.GetOptions{}))(s)
}

func (s *site) patchNode(name, patch string, subresource ...string) {
	s.Helper()
	must(s.kube.CoreV1().Nodes().Patch(s.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{},
		subresource...))(s)
}

// allow lets the site's pods onto a node.
func (s *site) allow(node string) {
	s.patchNode(node, fmt.Sprintf(`{"metadata":{"labels":{%q:"yes"},`+
		`"annotations":{"volumes.kubernetes.io/controller-managed-attach-detach":"true"}}}`, s.name))
}

// powerOff kills the kubelet, and says so at once, as Kubernetes would after fifty seconds.
func (s *site) powerOff() {
	lab.Must(s, s.lab.Host(s.name).PowerOff())
	s.patchNode(s.name, `{"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}`, "status")
}

func (s *site) template(app string, traits ...trait) corev1.PodTemplateSpec {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": app}},
		Spec: corev1.PodSpec{
			NodeSelector: map[string]string{s.name: "yes"}, Containers: []corev1.Container{{Name: "main", Image: "none"}},
		},
	}
	for _, t := range traits {
		t(pod)
	}
	return corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}
}

func selector(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

// deploy makes a Deployment, and returns its pods once they are ready on the site's node.
func (s *site) deploy(app string, replicas int32, traits ...trait) []*corev1.Pod {
	s.Helper()
	must(s.kube.AppsV1().Deployments(s.name).Create(s.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: app},
		Spec:       appsv1.DeploymentSpec{Replicas: &replicas, Selector: selector(app), Template: s.template(app, traits...)},
	}, creation))(s)
	return s.running(app, s.name, int(replicas))
}

func (s *site) statefulSet(app string, traits ...trait) *corev1.Pod {
	s.Helper()
	must(s.kube.AppsV1().StatefulSets(s.name).Create(s.Context(), &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Name: app},
		Spec:       appsv1.StatefulSetSpec{Selector: selector(app), Template: s.template(app, traits...)},
	}, creation))(s)
	return s.running(app, s.name, 1)[0]
}

func (s *site) daemonSet(app string, traits ...trait) *corev1.Pod {
	s.Helper()
	here := func(p *corev1.Pod) { p.Spec.NodeSelector = map[string]string{corev1.LabelHostname: s.name} }
	must(s.kube.AppsV1().DaemonSets(s.name).Create(s.Context(), &appsv1.DaemonSet{
		ObjectMeta: metav1.ObjectMeta{Name: app},
		Spec:       appsv1.DaemonSetSpec{Selector: selector(app), Template: s.template(app, append(traits, here)...)},
	}, creation))(s)
	return s.running(app, s.name, 1)[0]
}

func (s *site) pinned(p *corev1.Pod) { p.Spec.NodeName = s.name }

// pod makes a pod with no owner.
func (s *site) pod(name string, traits ...trait) *corev1.Pod {
	s.Helper()
	template := s.template(name, append(traits, s.pinned)...)
	template.Name = name
	must(s.kube.CoreV1().Pods(s.name).Create(s.Context(),
		&corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, creation))(s)
	return s.running(name, s.name, 1)[0]
}

func (s *site) pods(app string) []*corev1.Pod {
	listed := must(s.kube.CoreV1().Pods(s.name).List(s.Context(), metav1.ListOptions{LabelSelector: "app=" + app}))(s)
	return pointers(listed.Items)
}

func (s *site) running(app, node string, count int) (pods []*corev1.Pod) {
	s.Helper()
	s.await(fmt.Sprintf("%d pods of %s to run on %s", count, app, node), func() bool {
		pods = slices.DeleteFunc(s.pods(app), func(p *corev1.Pod) bool {
			return p.Spec.NodeName != node || !ready(p) || terminating(p)
		})
		return len(pods) == count
	})
	return pods
}

// untouched fails if the pod has been evicted.
func (s *site) untouched(pod *corev1.Pod) {
	s.Helper()
	if !slices.ContainsFunc(s.pods(pod.Labels["app"]), func(p *corev1.Pod) bool {
		return p.UID == pod.UID && !terminating(p)
	}) {
		s.Fatalf("pod %s was evicted", pod.Name)
	}
}

// budget makes a budget, and waits until it counts that many healthy pods.
func (s *site) budget(name, app string, minAvailable, healthy int32) {
	s.Helper()
	budgets := s.kube.PolicyV1().PodDisruptionBudgets(s.name)
	must(budgets.Create(s.Context(), &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: selector(app), MinAvailable: new(intstr.FromInt32(minAvailable)),
		},
	}, creation))(s)
	s.await("the status of budget "+name, func() bool {
		status := must(budgets.Get(s.Context(), name, metav1.GetOptions{}))(s).Status
		return status.ObservedGeneration == 1 && status.CurrentHealthy == healthy
	})
}

func (s *site) foresee(kubeletDead bool) nodedrain.Forecast {
	s.Helper()
	return must(Foresee(s.Context(), s.client, s.name, kubeletDead))(s)
}

// cordon also waits for the cordon's taint, by when the scheduler has surely seen it.
func (s *site) cordon() {
	s.Helper()
	lab.Must(s, Cordon(s.Context(), s.client, s.name, s.uid, "test", nil))
	s.await("the cordon's taint", func() bool {
		return slices.ContainsFunc(s.node().Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&cordonTaint) })
	})
}

func (s *site) options() Options { return Options{Node: s.name, NodeUID: s.uid, Timeout: lab.Patience} }

// drain runs to a good end.
func (s *site) drain(options Options, resume *nodedrain.Progress, report func(nodedrain.Progress)) nodedrain.Progress {
	s.Helper()
	return must(Run(s.Context(), s.client, options, resume, report))(s)
}

// crashAt runs until the progress has a line with this text, and returns that progress.
func (s *site) crashAt(options Options, resume *nodedrain.Progress, text string) *nodedrain.Progress {
	s.Helper()
	ctx, crash := context.WithCancel(s.Context())
	defer crash()
	var heartbeat nodedrain.Progress
	_, err := Run(ctx, s.client, options, resume, func(p nodedrain.Progress) {
		if ctx.Err() == nil && says(p, text) {
			heartbeat = p
			crash()
		}
	})
	if !errors.Is(err, context.Canceled) {
		s.Fatalf("the drain never said %q, and ended with error %v", text, err)
	}
	return &heartbeat
}

// blockedAt runs until the progress has this text, then lets the time run out, and returns the verdict's lines.
func (s *site) blockedAt(options Options, text string) []string {
	s.Helper()
	resume := s.crashAt(options, nil, text)
	options.Timeout = 200 * time.Millisecond
	_, err := Run(s.Context(), s.client, options, resume, nil)
	return s.blocked(err)
}

func (s *site) blocked(err error) []string {
	s.Helper()
	blocked, ok := errors.AsType[*BlockedError](err)
	if !ok {
		s.Fatalf("got error %v, want a blocked drain", err)
	}
	return explain.DrainLines(blocked.Progress)
}

// line puts the site's name wherever the text has an @, and the node in front.
func (s *site) line(format string, args ...any) string {
	return strings.ReplaceAll(fmt.Sprintf("node @: "+format, args...), "@", s.name)
}

func says(p nodedrain.Progress, text string) bool {
	lines := append(explain.DrainLines(p), explain.DrainSummary(p))
	return slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, text) })
}
