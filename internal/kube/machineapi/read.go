package machineapi

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unseat/unseat/internal/kube/paged"
	"github.com/unseat/unseat/internal/model/k8s"
)

const kindMachine = "Machine"

var apis = []k8s.MachineAPI{k8s.ClusterAPI, k8s.OpenShiftAPI}

// Survey reads all Machines and Nodes, and the tenants if a Node has a Machine.
func (c Client) Survey(ctx context.Context) (k8s.MachineSurvey, error) {
	survey := k8s.MachineSurvey{Management: c.Name}
	var reading errgroup.Group
	reading.Go(func() (err error) {
		if survey.Machines, err = c.machines(ctx); err == nil && c.servesMachines(ctx) {
			c.recall(ctx, &survey)
		}
		return err
	})
	reading.Go(func() (err error) {
		survey.Nodes, err = c.nodes(ctx)
		if slices.ContainsFunc(survey.Nodes, func(node k8s.MachineNode) bool { return node.Machine.Name != "" }) {
			survey.Tenants, err = c.Tenants(ctx)
		}
		return err
	})
	err := reading.Wait()
	return survey, err
}

func (c Client) servesMachines(ctx context.Context) bool {
	return slices.ContainsFunc(apis, func(api k8s.MachineAPI) bool {
		_, err := c.Management.resource(ctx, string(api), kindMachine)
		return err == nil
	})
}

// Machine reads one Machine, without its owner. It is nil if it is gone.
func (c Client) Machine(ctx context.Context, ref k8s.MachineRef) (*k8s.Machine, error) {
	item, err := c.Management.get(ctx, string(ref.API), kindMachine, ref.Namespace, ref.Name)
	if item == nil {
		return nil, err
	}
	m := c.complete(ctx, ref.API, item)
	return &m, ctx.Err()
}

// complete reads what a Machine's own object lacks.
func (c Client) complete(ctx context.Context, api k8s.MachineAPI, item *unstructured.Unstructured) k8s.Machine {
	f, err := fieldsOf(item)
	m := machineOf(api, item, f)
	if ref := f.Spec.InfrastructureRef; err == nil && ref.Name != "" && (m.Node == "" || m.Deleting) {
		var infrastructure *unstructured.Unstructured
		infrastructure, err = c.Management.get(ctx, f.infrastructureGroup(), ref.Kind, m.Namespace, ref.Name)
		if infrastructure != nil {
			err = absorbInfrastructure(&m, f.infrastructureGroup(), infrastructure)
		}
	}
	if err != nil {
		m.Unread = brief(err.Error())
	}
	return m
}

func (c Client) machines(ctx context.Context) ([]k8s.Machine, error) {
	var all []k8s.Machine
	owners := map[string]*k8s.MachineOwner{}
	for _, api := range apis {
		items, err := c.Management.list(ctx, string(api), kindMachine)
		if err != nil {
			return nil, err
		}
		machines := make([]k8s.Machine, len(items))
		var reading errgroup.Group
		reading.SetLimit(mostRequests)
		for i := range items {
			reading.Go(func() error { machines[i] = c.complete(ctx, api, &items[i]); return nil })
		}
		_ = reading.Wait() // each Machine carries its own failure
		for i := range items {
			machines[i].Owner = c.ownerOf(ctx, &items[i], owners)
		}
		all = append(all, machines...)
	}
	return all, ctx.Err()
}

// ownerOf finds what keeps a count of an object: its controller, or the MachineDeployment above that.
func (c Client) ownerOf(
	ctx context.Context, item *unstructured.Unstructured, known map[string]*k8s.MachineOwner,
) *k8s.MachineOwner {
	ref := metav1.GetControllerOf(item)
	if ref == nil {
		return nil
	}
	if owner, read := known[string(ref.UID)]; read {
		return owner
	}
	owner := &k8s.MachineOwner{
		Object: k8s.Object{Kind: ref.Kind, Namespace: item.GetNamespace(), Name: ref.Name},
		Group:  schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group,
	}
	known[string(ref.UID)] = owner
	switch above, err := c.Management.get(ctx, owner.Group, ref.Kind, owner.Namespace, ref.Name); {
	case err != nil:
		owner.Replicas = -1
	case above == nil || above.GetUID() != ref.UID || above.GetDeletionTimestamp() != nil ||
		text(above, "spec", "state") == "Inactive":
	case ref.Kind == "MachineSet" && metav1.GetControllerOf(above) != nil &&
		metav1.GetControllerOf(above).Kind == "MachineDeployment":
		*owner = *c.ownerOf(ctx, above, known)
	default:
		owner.Replicas, _, _ = unstructured.NestedInt64(above.Object, "spec", "replicas")
	}
	if ref.Kind == "MachineSet" {
		owner.Set = ref.Name
	}
	return owner
}

// recall adds what the Events say: OpenShift records a failed drain or delete nowhere else. They are
// quoted and never judged, so one that cannot be read is not missed.
func (c Client) recall(ctx context.Context, survey *k8s.MachineSurvey) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ofMachines := metav1.ListOptions{FieldSelector: "involvedObject.kind=" + kindMachine}
	events, err := c.Management.typed.CoreV1().Events("").List(ctx, ofMachines)
	if err != nil {
		return
	}
	latest := map[string]corev1.Event{}
	for _, event := range events.Items {
		about := event.InvolvedObject
		switch {
		case event.Reason == releasedReason:
			survey.Released = append(survey.Released, about.Namespace+"/"+about.Name)
			survey.ReleasedSets = append(survey.ReleasedSets, event.Annotations[setAnnotation])
		case !strings.HasPrefix(event.Reason, "Failed") && event.Reason != "DrainRequeued":
		case !event.LastTimestamp.Time.Before(latest[string(about.UID)].LastTimestamp.Time):
			latest[string(about.UID)] = event
		}
	}
	for i, m := range survey.Machines {
		if event, found := latest[m.UID]; found {
			survey.Machines[i].Events = []string{event.Reason + ": " + brief(event.Message)}
		}
	}
}

func (c Client) nodes(ctx context.Context) ([]k8s.MachineNode, error) {
	var nodes []k8s.MachineNode
	keep := func(node *corev1.Node) { nodes = append(nodes, nodeOf(node)) }
	list := c.Workload.typed.CoreV1().Nodes().List
	if err := paged.Each(ctx, list, metav1.ListOptions{}, requestTimeout, keep); err != nil {
		return nil, fmt.Errorf("list the Nodes: %w", err)
	}
	return nodes, nil
}

func text(item *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(item.Object, path...)
	return value
}
