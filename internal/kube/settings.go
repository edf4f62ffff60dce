package kube

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/kube/paged"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// mostGets bounds the ConfigMaps that are fetched side by side.
const mostGets = 16

var (
	// Every ConfigMap of these namespaces is read, and those of these names in any namespace.
	systemNamespaces  = []string{metav1.NamespaceSystem, metav1.NamespacePublic}
	networkConfigMaps = []string{"cilium-config", "kubernetes-services-endpoint"}
)

// InCluster is what the cluster's own objects say of where the API is.
type InCluster struct {
	Settings []depend.Setting
	Proxies  []dependants.Proxy
	// Denied holds the reads that the API server forbade.
	Denied []string
}

// InCluster reads the workloads, the ConfigMaps that may configure the network, and kube-proxy's pods.
// It keeps only the addresses, since the rest can hold secrets.
func (c *Client) InCluster(ctx context.Context) (InCluster, error) {
	r := &settingsReader{
		ctx: ctx, client: c, apiPort: c.Port(), configMaps: map[types.NamespacedName]bool{},
		readers: map[types.NamespacedName][]k8s.Object{}, wanted: map[types.NamespacedName]bool{},
	}
	apps, core := c.Typed.AppsV1(), c.Typed.CoreV1()
	list(r, "DaemonSets", apps.DaemonSets("").List, metav1.ListOptions{}, func(w *appsv1.DaemonSet) {
		r.workload("DaemonSet", w.ObjectMeta, w.Spec.Template.Spec)
	})
	list(r, "Deployments", apps.Deployments("").List, metav1.ListOptions{}, func(w *appsv1.Deployment) {
		r.workload("Deployment", w.ObjectMeta, w.Spec.Template.Spec)
	})
	list(r, "StatefulSets", apps.StatefulSets("").List, metav1.ListOptions{}, func(w *appsv1.StatefulSet) {
		r.workload("StatefulSet", w.ObjectMeta, w.Spec.Template.Spec)
	})
	for _, namespace := range systemNamespaces {
		list(r, "ConfigMaps", core.ConfigMaps(namespace).List, metav1.ListOptions{}, r.configMap)
	}
	for _, name := range networkConfigMaps {
		list(
			r,
			"ConfigMaps",
			core.ConfigMaps("").List,
			metav1.ListOptions{FieldSelector: "metadata.name=" + name},
			r.configMap,
		)
	}
	list(
		r,
		"pods",
		core.Pods(metav1.NamespaceSystem).List,
		metav1.ListOptions{LabelSelector: "k8s-app=kube-proxy", Limit: paged.Size},
		r.proxy,
	)
	if err := r.group.Wait(); err != nil {
		return InCluster{}, err
	}
	if err := r.getWanted(); err != nil {
		return InCluster{}, err
	}
	return r.result(), nil
}

// settingsReader is reads that run side by side. Its lock is held while an object is looked at.
type settingsReader struct {
	ctx     context.Context
	client  *Client
	apiPort string
	group   errgroup.Group

	mu    sync.Mutex
	found InCluster
	// configMaps holds those that were read, wanted those that must be, and readers who uses each.
	configMaps, wanted map[types.NamespacedName]bool
	readers            map[types.NamespacedName][]k8s.Object
}

func list[List, Item runtime.Object](
	r *settingsReader,
	kinds string,
	page func(context.Context, metav1.ListOptions) (List, error),
	options metav1.ListOptions,
	look func(Item),
) {
	r.group.Go(func() error {
		return r.settle("list "+kinds, paged.Each(r.ctx, page, options, requestTimeout, func(item Item) {
			r.mu.Lock()
			defer r.mu.Unlock()
			look(item)
		}))
	})
}

// settle notes a denial, so that the caller can decide what it means.
func (r *settingsReader) settle(doing string, err error) error {
	if err == nil {
		return nil
	}
	if !apierrors.IsForbidden(err) {
		return unlessAbsent(err, doing)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.found.Denied = english.AppendNew(r.found.Denied, []string{"the kubeconfig is forbidden to " + doing})
	return nil
}

func (r *settingsReader) getWanted() error {
	missing := slices.DeleteFunc(slices.Collect(maps.Keys(r.wanted)), func(object types.NamespacedName) bool {
		return r.configMaps[object] || slices.Contains(systemNamespaces, object.Namespace)
	})
	var getting errgroup.Group
	getting.SetLimit(mostGets)
	for _, object := range missing {
		getting.Go(func() error {
			ctx, cancel := context.WithTimeout(r.ctx, requestTimeout)
			defer cancel()
			configMap, err := r.client.Typed.CoreV1().
				ConfigMaps(object.Namespace).
				Get(ctx, object.Name, metav1.GetOptions{})
			if err != nil {
				return r.settle("get ConfigMaps", err)
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			r.configMap(configMap)
			return nil
		})
	}
	return getting.Wait()
}

func (r *settingsReader) result() InCluster {
	for i, setting := range r.found.Settings {
		if setting.Object.Kind != "ConfigMap" {
			continue
		}
		readers := slices.Clone(
			r.readers[types.NamespacedName{Namespace: setting.Object.Namespace, Name: setting.Object.Name}],
		)
		slices.SortFunc(readers, func(a, b k8s.Object) int { return strings.Compare(a.String(), b.String()) })
		r.found.Settings[i].Readers = slices.CompactFunc(
			readers,
			func(a, b k8s.Object) bool { return a.String() == b.String() },
		)
	}
	slices.SortStableFunc(r.found.Settings, func(a, b depend.Setting) int {
		return cmp.Or(strings.Compare(a.Object.String(), b.Object.String()), strings.Compare(a.Key, b.Key))
	})
	slices.Sort(r.found.Denied)
	return r.found
}
