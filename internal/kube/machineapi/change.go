package machineapi

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/unseat/unseat/internal/kube/admission"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
)

// Each change here applies only to the object exactly as it was read and judged. It reports false if
// the object has changed since, or is gone.

// Delete marks a Machine deleted.
func (c Client) Delete(ctx context.Context, m k8s.Machine) (bool, error) {
	return c.change(ctx, "delete", string(m.API), m.Object,
		func(ctx context.Context, resource dynamic.ResourceInterface) error {
			unchanged := metav1.Preconditions{UID: new(types.UID(m.UID)), ResourceVersion: &m.Version}
			return resource.Delete(ctx, m.Name, metav1.DeleteOptions{Preconditions: &unchanged})
		})
}

// Annotate sets annotations on a Machine.
func (c Client) Annotate(ctx context.Context, m k8s.Machine, keys []string) (bool, error) {
	edit := metadata{Annotations: map[string]string{}}
	for _, key := range keys {
		edit.Annotations[key] = "true"
	}
	return c.patch(ctx, string(m.API), m.Object, edit)
}

// Drop removes one finalizer from a Machine or from its infrastructure object, and leaves the others.
func (c Client) Drop(ctx context.Context, m k8s.Machine, holder k8s.Object, finalizer string) (bool, error) {
	group := string(m.API)
	if holder.UID != m.UID {
		group = m.Infrastructure.Group
	}
	kept := slices.DeleteFunc(slices.Clone(holder.Finalizers), func(name string) bool { return name == finalizer })
	return c.patch(ctx, group, holder, metadata{Finalizers: kept})
}

// metadata is a merge patch. Its UID and version are preconditions.
type metadata struct {
	UID         string            `json:"uid"`
	Version     string            `json:"resourceVersion"`
	Annotations map[string]string `json:"annotations,omitzero"`
	Finalizers  []string          `json:"finalizers,omitzero"`
}

func (c Client) patch(ctx context.Context, group string, object k8s.Object, edit metadata) (bool, error) {
	edit.UID, edit.Version = object.UID, object.Version
	patch, err := json.Marshal(map[string]metadata{"metadata": edit})
	if err != nil {
		return false, err
	}
	return c.change(ctx, "change", group, object, func(ctx context.Context, resource dynamic.ResourceInterface) error {
		_, err := resource.Patch(ctx, object.Name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

func (c Client) change(
	ctx context.Context, verb, group string, object k8s.Object,
	send func(context.Context, dynamic.ResourceInterface) error,
) (bool, error) {
	resource, err := c.Management.resource(ctx, group, object.Kind)
	if err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, admission.WriteTimeout)
	defer cancel()
	switch err := send(ctx, resource.Namespace(object.Namespace)); {
	case apierrors.IsNotFound(err), apierrors.IsConflict(err):
		return false, nil
	case err != nil:
		if err = fmt.Errorf("%s %s: %w", verb, object, err); c.Explain != nil {
			err = c.Explain(ctx, err)
		}
		return false, err
	}
	return true, nil
}

const (
	releasedReason = "FinalizerReleased"
	setAnnotation  = "unseat/machine-set"
)

// Record leaves an Event of a release, which outlives the Machine. It can be repeated.
func (c Client) Record(ctx context.Context, job op.Job, release k8s.Release, what string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ref, now := release.Machine, metav1.Now()
	_, err := c.Management.typed.CoreV1().Events(ref.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Name:        "unseat." + release.UID,
			Annotations: map[string]string{setAnnotation: netname.Canonical(job.Request.MachineSet)},
		},
		InvolvedObject: corev1.ObjectReference{
			Kind: kindMachine, Namespace: ref.Namespace, Name: ref.Name, UID: types.UID(release.UID),
		},
		Type: corev1.EventTypeWarning, Reason: releasedReason, Message: fmt.Sprintf("%s: %s", job.Holder, what),
		Source: corev1.EventSource{Component: "unseat"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("record the release of Machine %s as an Event: %w", ref, err)
	}
	return nil
}
