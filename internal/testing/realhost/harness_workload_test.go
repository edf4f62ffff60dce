//go:build real

package realhost_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/unseat/unseat/internal/testing/realhost"
)

const (
	namespace = metav1.NamespaceDefault
	webPort   = 8080
)

// workload is a Deployment of web servers, with a budget that keeps one of them and a NodePort Service.
// Its objects, its pods' label and the label of the nodes that may run it all have its name.
type workload struct {
	cluster
	name     string
	replicas int32
	nodePort int32
}

var workloadCount int

// deploy starts a replica on each of the hosts, which may repeat. Replacements may go anywhere.
func (c cluster) deploy(hosts ...*realhost.Host) *workload {
	c.t.Helper()
	workloadCount++
	w := &workload{cluster: c, name: fmt.Sprint("web", workloadCount)}
	ctx, deployments := c.t.Context(), c.Kube.AppsV1().Deployments(namespace)
	_, err := deployments.Create(ctx, w.deployment(), metav1.CreateOptions{})
	c.must(err)
	_, err = c.Kube.PolicyV1().PodDisruptionBudgets(namespace).Create(ctx, &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: w.name},
		Spec:       policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt32(1)), Selector: w.selector()},
	}, metav1.CreateOptions{})
	c.must(err)
	w.nodePort = w.expose(w.name).Spec.Ports[0].NodePort

	for i, h := range hosts {
		w.replicas++
		if i+1 < len(hosts) && hosts[i+1] == h {
			continue
		}
		w.allowOnly(h)
		patch := fmt.Appendf(nil, `{"spec": {"replicas": %d}}`, w.replicas)
		_, err = deployments.Patch(ctx, w.name, types.MergePatchType, patch, metav1.PatchOptions{})
		c.must(err)
		w.awaitReplicas(nil)
	}
	w.allowOnly(c.Hosts...)
	return w
}

func (w *workload) labels() map[string]string { return map[string]string{w.name: "yes"} }

func (w *workload) selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: w.labels()}
}

func (w *workload) deployment() *appsv1.Deployment {
	server := corev1.Container{
		Name:    "httpd",
		Image:   realhost.BusyBoxImage,
		Command: []string{"sh", "-c", fmt.Sprintf("echo ok >/tmp/index.html && exec httpd -f -h /tmp -p %d", webPort)},
		ReadinessProbe: &corev1.Probe{
			ProbeHandler:     corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt32(webPort)}},
			PeriodSeconds:    1,
			FailureThreshold: 30,
		},
	}
	return &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: w.name},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(0)),
			Selector: w.selector(),
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: w.labels()},
				Spec: corev1.PodSpec{
					NodeSelector: w.labels(),
					Containers:   []corev1.Container{server},
					// httpd ignores SIGTERM, so it serves for this long while kube-proxy learns of its successor.
					TerminationGracePeriodSeconds: new(int64(3)),
				},
			},
		},
	}
}

func (w *workload) expose(name string) *corev1.Service {
	w.t.Helper()
	service, err := w.Kube.CoreV1().Services(namespace).Create(w.t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.ServiceSpec{
			Type:     corev1.ServiceTypeNodePort,
			Selector: w.labels(),
			Ports:    []corev1.ServicePort{{Port: 80, TargetPort: intstr.FromInt32(webPort)}},
		},
	}, metav1.CreateOptions{})
	w.must(err)
	return service
}

// allowOnly labels these hosts' nodes for new pods, and no others. Pods that run stay where they are.
func (w *workload) allowOnly(hosts ...*realhost.Host) {
	w.t.Helper()
	nodes := w.Kube.CoreV1().Nodes()
	label := func(h *realhost.Host, value string) {
		patch := fmt.Appendf(nil, `{"metadata": {"labels": {%q: %q}}}`, w.name, value)
		_, err := nodes.Patch(w.t.Context(), h.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		w.must(err)
	}
	for _, h := range realhost.Without(w.Hosts, hosts...) {
		label(h, "no")
	}
	for _, h := range hosts {
		label(h, "yes")
	}
}

// awaitReplicas waits until all the replicas are ready, not counting those on the host that has gone.
func (w *workload) awaitReplicas(gone *realhost.Host) {
	w.t.Helper()
	w.await("the replicas of "+w.name, func(ctx context.Context) error {
		pods, err := w.Kube.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: w.name})
		if err != nil {
			return err
		}
		var ready int32
		for _, pod := range pods.Items {
			counts := pod.DeletionTimestamp == nil && (gone == nil || pod.Spec.NodeName != gone.Name)
			if statuses := pod.Status.ContainerStatuses; counts && len(statuses) > 0 && statuses[0].Ready {
				ready++
			}
		}
		if ready != w.replicas {
			return fmt.Errorf("%d of %d are ready", ready, w.replicas)
		}
		return nil
	})
}

func (w *workload) ask(ctx context.Context, through *realhost.Host) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	return realhost.Get(ctx, "http://"+net.JoinHostPort(through.Address(), strconv.Itoa(int(w.nodePort))))
}

// askAny is one request of a client that tries again at once. That gets it past a replica on a dead
// host, and not through a time with no replica, when kube-proxy refuses every try.
func (w *workload) askAny(ctx context.Context, through []*realhost.Host) (err error) {
	const tries = 30
	for try := range tries {
		if err = w.ask(ctx, through[try%len(through)]); err == nil {
			break
		}
	}
	return err
}

// watch starts a client that asks without a pause, through the hosts other than the targets.
// The function that it returns ends the client, and fails the test if a request went unanswered.
func (w *workload) watch(targets ...*realhost.Host) (keptServing func()) {
	w.t.Helper()
	through := realhost.Without(w.Hosts, targets...)
	for _, h := range through {
		w.await(w.name+" to answer through "+h.Name, func(ctx context.Context) error { return w.ask(ctx, h) })
	}
	ctx, stop := context.WithCancel(w.t.Context())
	var client sync.WaitGroup
	var failure error
	client.Go(func() {
		for tick := time.Tick(100 * time.Millisecond); failure == nil && ctx.Err() == nil; <-tick {
			if err := w.askAny(ctx, through); err != nil && !errors.Is(err, context.Canceled) {
				failure = fmt.Errorf("at %s: %w", time.Now().Format(time.StampMilli), err)
			}
		}
	})
	return func() {
		w.t.Helper()
		stop()
		if client.Wait(); failure != nil {
			w.t.Errorf("the Deployment stopped serving %v", failure)
		}
	}
}

// awaitNewService makes a Service, and waits until each of the hosts reaches it. That takes a
// kube-proxy there which still hears from the API.
func (w *workload) awaitNewService(hosts []*realhost.Host) {
	w.t.Helper()
	address := w.expose(w.name + "-new").Spec.ClusterIP
	for _, h := range hosts {
		w.awaitOn(h, `curl --silent --fail --max-time 1 "http://$1"`, address)
	}
}

// delete takes the workload out of the way of later tests.
func (w *workload) delete() {
	w.t.Helper()
	ctx := w.t.Context()
	w.must(w.Kube.PolicyV1().PodDisruptionBudgets(namespace).Delete(ctx, w.name, metav1.DeleteOptions{}))
	w.must(w.Kube.AppsV1().Deployments(namespace).Delete(ctx, w.name, metav1.DeleteOptions{}))
}
