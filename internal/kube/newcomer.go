package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Ready fails unless the API server says that it is ready.
func (c *Client) Ready(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var status int
	err := c.Typed.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).StatusCode(&status).Error()
	if err != nil && status != 0 {
		return fmt.Errorf("/readyz answers with status %d", status) // the body lists every check
	}
	return err
}

// NodeShape returns a Node's labels and taints, or nil if there is no such Node.
func (c *Client) NodeShape(ctx context.Context, name string) (*joining.Node, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	node, err := c.node(ctx, name)
	return shapeOf(node), err
}

// ShapeNode gives a Node the labels that it lacks, and the wanted taints in place of its own. Taints that come and
// go by themselves stay. It returns the Node, or nil if there is none.
func (c *Client) ShapeNode(ctx context.Context, wanted joining.Node) (*joining.Node, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	node, err := c.node(ctx, wanted.Name)
	if node == nil || wanted.Labels == nil { // with no labels, there was no Node to be like
		return shapeOf(node), err
	}
	labels := maps.Clone(wanted.Labels)
	maps.Copy(labels, node.Labels)
	taints := lists.Filter(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taintOf(taint).Passing() || slices.Contains(wanted.Taints, taintOf(taint))
	})
	for _, taint := range wanted.Taints {
		if !slices.ContainsFunc(taints, func(has corev1.Taint) bool { return taintOf(has) == taint }) {
			taints = append(taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: corev1.TaintEffect(taint.Effect)})
		}
	}
	if maps.Equal(labels, node.Labels) && slices.Equal(taints, node.Spec.Taints) {
		return shapeOf(node), nil
	}
	var patch struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     struct {
			Taints []corev1.Taint `json:"taints"`
		} `json:"spec"`
	}
	// The version makes it fail if a controller has changed the taints meanwhile.
	patch.Metadata.ResourceVersion, patch.Metadata.Labels, patch.Spec.Taints = node.ResourceVersion, labels, taints
	text, err := json.Marshal(patch)
	if err == nil {
		node, err = c.Typed.CoreV1().Nodes().Patch(ctx, node.Name, types.MergePatchType, text, metav1.PatchOptions{})
	}
	if err != nil {
		return nil, fmt.Errorf("label and taint node %s: %w", wanted.Name, err)
	}
	return shapeOf(node), nil
}

func (c *Client) node(ctx context.Context, name string) (*corev1.Node, error) {
	node, err := c.Typed.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read node %s: %w", name, err)
	}
	return node, nil
}

func shapeOf(node *corev1.Node) *joining.Node {
	if node == nil {
		return nil
	}
	shape := &joining.Node{Name: node.Name, Labels: node.Labels}
	for _, taint := range node.Spec.Taints {
		shape.Taints = append(shape.Taints, taintOf(taint))
	}
	shape.Ready = slices.ContainsFunc(node.Status.Conditions, func(condition corev1.NodeCondition) bool {
		return condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue
	})
	return shape
}

func taintOf(taint corev1.Taint) joining.Taint {
	return joining.Taint{Key: taint.Key, Value: taint.Value, Effect: string(taint.Effect)}
}
