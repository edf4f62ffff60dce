// Package machineapi reads and changes Machines, in whichever version a cluster serves them, and
// reads what Longhorn and KubeVirt keep on the nodes. It links none of their code.
package machineapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"

	"github.com/unseat/unseat/internal/kube/paged"
)

const (
	requestTimeout = 10 * time.Second
	// mostRequests bounds the reads that run side by side.
	mostRequests = 16
)

// Server is one cluster's API. It remembers what discovery said, so it should not outlive a step.
type Server struct {
	typed   kubernetes.Interface
	dynamic dynamic.Interface
	// kinds holds, by group and kind, a func() (schema.GroupVersionResource, error) that asks once.
	kinds sync.Map
}

// NewServer wraps the clients of one cluster.
func NewServer(typed kubernetes.Interface, untyped dynamic.Interface) *Server {
	return &Server{typed: typed, dynamic: untyped}
}

// Client joins the cluster that has the Machines and the one that has their Nodes. They may be one.
type Client struct {
	// Explain, if given, is applied to the error of each change.
	Explain func(context.Context, error) error

	Management, Workload *Server
	// Name names the management cluster, if it is another.
	Name string
}

var errNotServed = errors.New("the cluster does not serve that kind")

// resource finds a kind in the most preferred version of its group that has it.
func (s *Server) resource(ctx context.Context, group, kind string) (dynamic.NamespaceableResourceInterface, error) {
	once, _ := s.kinds.LoadOrStore(group+"/"+kind, sync.OnceValues(func() (schema.GroupVersionResource, error) {
		return s.discover(ctx, group, kind)
	}))
	resource, err := once.(func() (schema.GroupVersionResource, error))()
	if err != nil {
		return nil, fmt.Errorf("find %s in %s: %w", kind, group, err)
	}
	return s.dynamic.Resource(resource), nil
}

// discover asks for one group alone. Asking for all would fail with any aggregated API that is down,
// as one often is when a node has died.
func (s *Server) discover(ctx context.Context, group, kind string) (schema.GroupVersionResource, error) {
	var served metav1.APIGroup
	if err := s.describe(ctx, group, &served); err != nil {
		return schema.GroupVersionResource{}, err
	}
	for _, version := range served.Versions { // by priority
		var list metav1.APIResourceList
		if err := s.describe(ctx, version.GroupVersion, &list); err != nil {
			return schema.GroupVersionResource{}, err
		}
		for _, resource := range list.APIResources {
			if resource.Kind == kind && !strings.Contains(resource.Name, "/") {
				return schema.GroupVersionResource{Group: group, Version: version.Version, Resource: resource.Name}, nil
			}
		}
	}
	return schema.GroupVersionResource{}, errNotServed
}

func (s *Server) describe(ctx context.Context, path string, into runtime.Object) error {
	body, err := s.typed.Discovery().RESTClient().Get().AbsPath("/apis", path).
		SetHeader("Accept", runtime.ContentTypeJSON).Timeout(requestTimeout).DoRaw(ctx)
	if apierrors.IsNotFound(err) {
		return errNotServed
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

// list reads all objects of a kind. A cluster that lacks the kind has none.
func (s *Server) list(ctx context.Context, group, kind string) ([]unstructured.Unstructured, error) {
	resource, err := s.resource(ctx, group, kind)
	if errors.Is(err, errNotServed) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var items []unstructured.Unstructured
	keep := func(item *unstructured.Unstructured) { items = append(items, *item) }
	if err := paged.Each(ctx, resource.List, metav1.ListOptions{}, requestTimeout, keep); err != nil {
		return nil, fmt.Errorf("list each %s of %s: %w", kind, group, err)
	}
	return items, nil
}

// get reads one object, which is nil if it is gone. A kind that is not served is an error: this may be
// the wrong cluster.
func (s *Server) get(ctx context.Context, group, kind, namespace, name string) (*unstructured.Unstructured, error) {
	resource, err := s.resource(ctx, group, kind)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	item, err := resource.Namespace(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read %s %s/%s: %w", kind, namespace, name, err)
	}
	return item, nil
}
