package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/kube/admission"
	"github.com/unseat/unseat/internal/kube/paged"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
)

// Objects reads what the API holds on the control plane, and on the hosts of the given names.
// Nodes are selected by label and Leases fetched by name, so the cost does not grow with the cluster.
func (c *Client) Objects(ctx context.Context, names netname.Names) (observed.Objects, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var (
		held      claims.Claim
		endpoints netname.Names
	)
	read := c.newBatch(ctx)
	read.group.Go(func() (err error) { held, err = c.Claim(ctx); return err })
	read.group.Go(func() (err error) { endpoints, err = c.APIEndpoints(ctx); return err })
	read.listRecords()
	for _, label := range labels(allMarks()) {
		read.list(distro.Nodes, "", label)
	}
	read.byName(names)
	objects, err := read.wait()
	if err != nil {
		return observed.Objects{}, err
	}

	// The objects themselves can name hosts of which nothing else knows.
	var more netname.Names
	for _, object := range objects.All() {
		if object.Namespace == "" && !names.Has(object.Name) {
			more = more.With(object.Name)
		}
	}
	read.byName(more)
	read.signedCompanions(names.With(more...))
	objects, err = read.wait()
	objects.Claim, objects.APIEndpoints = held, endpoints
	return objects, err
}

// Everything reads all Nodes and their Leases as well, at a cost that grows with the cluster.
func (c *Client) Everything(ctx context.Context) (observed.Objects, error) {
	var (
		held     claims.Claim
		greeting Greeting
	)
	read := c.newBatch(ctx)
	read.group.Go(func() (err error) { greeting, err = c.Greet(ctx); return err })
	read.group.Go(func() (err error) { held, err = c.Claim(ctx); return err })
	read.listRecords()
	read.list(distro.Nodes, "", "")
	read.list(distro.Leases, corev1.NamespaceNodeLease, "")
	objects, err := read.wait()
	if err == nil {
		read.signedCompanions(nil)
		objects, err = read.wait()
	}
	objects.Claim, objects.ReadAt = held, greeting.Time
	return objects, err
}

// Nodes reads all Nodes.
func (c *Client) Nodes(ctx context.Context) ([]k8s.Node, error) {
	read := c.newBatch(ctx)
	read.list(distro.Nodes, "", "")
	objects, err := read.wait()
	return objects.Nodes, err
}

// Delete deletes an object, but only if it has not changed in any way since it was read. It reports
// false if it had, or was gone.
func (c *Client) Delete(ctx context.Context, object k8s.Object) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, admission.WriteTimeout)
	defer cancel()
	unchanged := metav1.Preconditions{UID: new(types.UID(object.UID)), ResourceVersion: &object.Version}
	err := c.dynamic.Resource(resourceNamed(object.Kind)).Namespace(object.Namespace).
		Delete(ctx, object.Name, metav1.DeleteOptions{Preconditions: &unchanged})
	switch {
	case apierrors.IsNotFound(err), apierrors.IsConflict(err):
		return false, nil
	case err != nil:
		return false, fmt.Errorf("delete %s: %w", object, err)
	}
	return true, nil
}

// APIEndpoints returns the addresses behind the "kubernetes" Service.
func (c *Client) APIEndpoints(ctx context.Context) (netname.Names, error) {
	slice, err := c.Typed.DiscoveryV1().EndpointSlices(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read the API's endpoints: %w", err)
	}
	var addresses netname.Names
	for _, endpoint := range slice.Endpoints {
		addresses = addresses.With(endpoint.Addresses...)
	}
	return addresses, nil
}

// batch is reads that run side by side. Only "not found" counts as absent.
type batch struct {
	ctx    context.Context
	client *Client
	group  errgroup.Group

	mu    sync.Mutex
	items map[string]unstructured.Unstructured
}

func (c *Client) newBatch(ctx context.Context) *batch {
	return &batch{ctx: ctx, client: c, items: map[string]unstructured.Unstructured{}}
}

func (b *batch) list(kind distro.Resource, namespace, selector string) {
	b.group.Go(func() error {
		list := b.client.dynamic.Resource(resourceOf(kind)).Namespace(namespace).List
		options := metav1.ListOptions{LabelSelector: selector}
		err := paged.Each(b.ctx, list, options, requestTimeout, func(item *unstructured.Unstructured) { b.keep(*item) })
		return unlessAbsent(err, "list "+kind.Kind+"s")
	})
}

// listRecords lists the kinds of which a cluster has one object for each controller.
func (b *batch) listRecords() {
	for _, resource := range memberResources() {
		b.list(resource, "", "")
	}
	for _, companion := range companions(unsignedMarks()) {
		if companion.Namespace == "" {
			b.list(companion.Resource, "", "")
		}
	}
}

func (b *batch) byName(names netname.Names) {
	for _, name := range names {
		b.get(distro.Nodes, "", name)
		for _, companion := range append(companions(unsignedMarks()), distro.NodeLease) {
			if companion.Namespace != "" {
				b.get(companion.Resource, companion.Namespace, companion.NameFor(name))
			}
		}
	}
}

// signedCompanions fetches the roster and companions of the distribution whose sign is on the Nodes read so
// far. No other cluster is asked for them, and so no other needs to grant access to Secrets.
func (b *batch) signedCompanions(names netname.Names) {
	b.mu.Lock()
	signed := signedMarks(slices.Collect(maps.Values(b.items))...)
	b.mu.Unlock()
	for _, roster := range rosters(signed) {
		b.get(distro.ConfigMaps, roster.Namespace, roster.Name)
	}
	for _, companion := range companions(signed) {
		for _, name := range names {
			b.get(companion.Resource, companion.Namespace, companion.NameFor(name))
		}
	}
}

func (b *batch) get(kind distro.Resource, namespace, name string) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return // no object has such a name
	}
	b.group.Go(func() error {
		item, err := b.client.dynamic.Resource(resourceOf(kind)).Namespace(namespace).Get(b.ctx, name, metav1.GetOptions{})
		if err != nil {
			return unlessAbsent(err, "read "+kind.Kind+" "+name)
		}
		b.keep(*item)
		return nil
	})
}

func (b *batch) keep(items ...unstructured.Unstructured) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, item := range items {
		b.items[item.GetKind()+"/"+item.GetName()] = item
	}
}

// wait returns all that has been read so far.
func (b *batch) wait() (observed.Objects, error) {
	if err := b.group.Wait(); err != nil {
		return observed.Objects{}, err
	}
	var items []unstructured.Unstructured
	for _, key := range slices.Sorted(maps.Keys(b.items)) {
		items = append(items, b.items[key])
	}
	return ObjectsOf(items), nil
}

func unlessAbsent(err error, doing string) error {
	if err == nil || apierrors.IsNotFound(err) {
		return nil
	}
	return fmt.Errorf("%s: %w", doing, err)
}
