//go:build lab

package drain

import (
	"context"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/lab"
)

// benchLab is a lab whose API server has its watch cache, as it has in production.
func benchLab(b *testing.B, spec lab.Spec) *lab.Lab {
	l := lab.New(b, spec)
	host := l.Host(spare)
	program := host.Path("/var/lib/k0s/bin/kube-apiserver")
	lab.Must(b, os.Rename(program, program+".real"))
	lab.Must(b, os.WriteFile(program, []byte("#!/bin/sh\nexec \"$0.real\" \"$@\" --watch-cache=true\n"), 0o755))
	lab.Must(b, host.Reboot())
	lab.Must(b, host.AwaitReady())
	return l
}

// A drainer cordons the site's node and returns when its pods are gone.
type drainer struct {
	name  string
	drain func(*site)
}

var drainers = []drainer{{"unseat", (*site).byUnseat}, {"bare", (*site).byBareEvictions}, {"kubectl", (*site).byKubectl}}

func (s *site) byUnseat() {
	lab.Must(s, Cordon(s.Context(), s.client, s.name, s.uid, "benchmark", nil))
	s.drain(Options{Node: s.name, NodeUID: s.uid, DeleteUnmanagedPods: true}, nil, nil)
}

func (s *site) byKubectl() {
	if out, err := s.lab.Command("kubectl", "--kubeconfig", s.lab.Kubeconfig(), "drain", s.name, "--force").CombinedOutput(); err != nil {
		s.Fatalf("%v: %s", err, out)
	}
}

// byBareEvictions is the least that any drain must do: cordon, list, evict everything at once, and
// watch the pods go. It asks again every 100 ms where a budget refuses.
func (s *site) byBareEvictions() {
	s.patchNode(s.name, `{"spec":{"unschedulable":true}}`)
	pods, options := s.client.CoreV1().Pods(""), onNode(s.name)
	list := must(pods.List(s.Context(), options))(s)
	options.ResourceVersion = list.ResourceVersion
	watcher := must(pods.Watch(s.Context(), options))(s)
	defer func() { watcher.Stop() }()
	group, ctx := errgroup.WithContext(s.Context())
	for _, pod := range pointers(list.Items) {
		group.Go(func() error {
			for ; ; time.Sleep(100 * time.Millisecond) {
				if err := evict(ctx, s.client, pod); !apierrors.IsTooManyRequests(err) && !apierrors.IsConflict(err) {
					return err
				}
			}
		})
	}
	for left := len(list.Items); left > 0; {
		select {
		case event, open := <-watcher.ResultChan():
			if !open { // The API server drops a watch that falls behind such a burst.
				watcher = must(pods.Watch(ctx, options))(s)
				continue
			}
			options.ResourceVersion = must(meta.Accessor(event.Object))(s).GetResourceVersion()
			if event.Type == watch.Deleted {
				left--
			}
		case <-ctx.Done():
			s.Fatal(context.Cause(ctx))
		}
	}
	lab.Must(s, group.Wait())
}

// fillWith starts pods that nothing replaces, in groups of a size, each its own app.
func (s *site) fillWith(pods, size int) {
	var group errgroup.Group
	group.SetLimit(maxRequests)
	for i := range pods {
		template := s.template(fmt.Sprint("app", i/size), s.pinned)
		template.Name = fmt.Sprint("pod", i)
		group.Go(func() error {
			_, err := s.client.CoreV1().Pods(s.name).Create(s.Context(), &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, creation)
			return err
		})
	}
	lab.Must(s, group.Wait())
	s.await("the pods to run", func() bool {
		return !slices.ContainsFunc(must(reader{s.client}.pods(s.Context(), s.name))(s), func(p *corev1.Pod) bool { return !ready(p) })
	})
}

// A load is a way to fill a node.
type load struct {
	name  string
	sizes []int
	fill  func(s *site, pods int)
}

var unbudgeted = load{"none", []int{10, 110, 1100}, func(s *site, pods int) { s.fillWith(pods, pods) }}

var loads = []load{
	unbudgeted,
	{"loose", []int{10, 110, 1100}, func(s *site, pods int) { // a budget for every ten pods, which lets all go
		s.fillWith(pods, 10)
		for i := range pods / 10 {
			s.budget(fmt.Sprint("app", i), fmt.Sprint("app", i), 0, 10)
		}
	}},
	{"single", []int{110}, func(s *site, pods int) { // one such budget over all
		s.fillWith(pods, pods)
		s.budget("app0", "app0", 0, int32(pods))
	}},
	{"tight", []int{10, 110}, func(s *site, pods int) { // Deployments of five, which lose one pod at a time
		for i := range pods / 5 {
			s.deploy(fmt.Sprint("app", i), 5)
			s.budget(fmt.Sprint("app", i), fmt.Sprint("app", i), 4, 5)
		}
		s.allow(spare)
	}},
}

// measure times drains, each of a new node.
func measure(b *testing.B, l *lab.Lab, by drainer, load load, pods int) {
	requests := 0
	for b.Loop() {
		b.StopTimer()
		s := siteIn(b, l)
		load.fill(s, pods)
		time.Sleep(time.Second) // The controllers' work on the new pods is no part of a drain.
		s.recorded()
		b.StartTimer()
		by.drain(s)
		b.StopTimer()
		requests += len(s.recorded())
		equal(b, len(must(reader{s.kube}.pods(b.Context(), s.name))(b)), 0)
		s.clear()
		b.StartTimer()
	}
	if requests > 0 {
		b.ReportMetric(float64(requests)/float64(b.N), "requests/op")
	}
}

// clear removes what would slow the next round.
func (s *site) clear() {
	now, all := metav1.DeleteOptions{}, metav1.ListOptions{}
	lab.Must(s, s.kube.PolicyV1().PodDisruptionBudgets(s.name).DeleteCollection(s.Context(), now, all))
	lab.Must(s, s.kube.AppsV1().Deployments(s.name).DeleteCollection(s.Context(), now, all))
	s.await("the replacements to go", func() bool { return len(must(s.kube.CoreV1().Pods(s.name).List(s.Context(), all))(s).Items) == 0 })
	lab.Must(s, s.lab.Host(s.name).PowerOff())
	lab.Must(s, s.kube.CoreV1().Nodes().Delete(s.Context(), s.name, now))
}

func BenchmarkDrain(b *testing.B) {
	l := benchLab(b, labSpec)
	for _, load := range loads {
		for _, pods := range load.sizes {
			for _, by := range drainers {
				b.Run(fmt.Sprintf("budgets=%s/pods=%d/by=%s", load.name, pods, by.name), func(b *testing.B) { measure(b, l, by, load, pods) })
			}
		}
	}
}

// BenchmarkCrowd runs no controllers, which would be busy evicting the pods of 5,000 silent Nodes.
func BenchmarkCrowd(b *testing.B) {
	l := benchLab(b, lab.Spec{Hosts: labSpec.Hosts})
	for _, nodes := range []int{0, 5000} {
		crowd(b, l, nodes)
		b.Run(fmt.Sprintf("nodes=%d/drain", nodes), func(b *testing.B) { measure(b, l, drainers[0], unbudgeted, 110) })
		b.Run(fmt.Sprintf("nodes=%d/snapshot", nodes), func(b *testing.B) {
			client := must(kube.New(l.RESTConfig()))(b)
			for b.Loop() {
				equal(b, len(must(client.Objects(b.Context(), cluster.NamesOf("cp1")))(b).Records), 1)
			}
		})
		b.Run(fmt.Sprintf("nodes=%d/foresee", nodes), func(b *testing.B) {
			s := siteIn(b, l)
			unbudgeted.fill(s, 110)
			for b.Loop() {
				equal(b, s.foresee(false).Evict, 110)
			}
		})
	}
}

// crowd adds Nodes with ten pods each. It writes to etcd, which takes seconds where the API takes minutes.
func crowd(b *testing.B, l *lab.Lab, nodes int) {
	etcd := must(l.Host(spare).Etcd())(b)
	codec := scheme.Codecs.EncoderForVersion(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), corev1.SchemeGroupVersion)
	put := func(key string, object runtime.Object) clientv3.Op {
		return clientv3.OpPut("/registry/"+key, string(must(runtime.Encode(codec, object))(b)))
	}
	for i := range nodes {
		node := fmt.Sprint("other", i)
		writes := []clientv3.Op{put("minions/"+node, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node, UID: types.UID(node)}})}
		for j := range 10 {
			pod := testPod(node, fmt.Sprint(j))
			pod.Spec.NodeName, pod.ResourceVersion = node, ""
			writes = append(writes, put("pods/"+nameOf(pod), pod))
		}
		must(etcd.Txn(b.Context()).Then(writes...).Commit())(b)
	}
	equal(b, len(must(l.Kube().CoreV1().Pods("shop").List(b.Context(), metav1.ListOptions{}))(b).Items), 10*nodes)
}

// BenchmarkRecovery times a StatefulSet's move off a dead node, from the end of the drain.
func BenchmarkRecovery(b *testing.B) {
	for _, release := range []bool{true, false} {
		b.Run(fmt.Sprint("release=", release), func(b *testing.B) {
			for b.Loop() {
				s := siteIn(b, must(sharedLab())(b))
				s.drain(s.deadWithADatabase(), nil, nil)
				start := time.Now()
				if release {
					lab.Must(b, Release(b.Context(), s.client, s.name, s.uid, nil))
				}
				lab.Must(b, s.kube.CoreV1().Nodes().Delete(b.Context(), s.name, metav1.DeleteOptions{}))
				s.running("db", spare, 1)
				b.ReportMetric(time.Since(start).Seconds(), "s-to-pod")
				for s.attachment("data", spare) == nil {
					time.Sleep(100 * time.Millisecond)
				}
				b.ReportMetric(time.Since(start).Seconds(), "s-to-disk")
			}
		})
	}
}
