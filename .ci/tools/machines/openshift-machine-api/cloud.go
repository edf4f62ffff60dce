package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The cloud has one zone that works, and one into which it may not look.
const (
	goodZone  = "zone-a"
	blindZone = "zone-b"
)

// cloud keeps each instance as a ConfigMap named after its Machine, where a test can see it.
// Asked about any other zone, it answers with a plain 404, which the controller retries for ever.
type cloud struct {
	writer client.Client
	reader client.Reader
}

func instanceOf(machine *machinev1.Machine) (*corev1.ConfigMap, error) {
	var spec struct{ Zone string }
	if err := json.Unmarshal(machine.Spec.ProviderSpec.Value.Raw, &spec); err != nil {
		return nil, err
	}
	if spec.Zone == blindZone {
		return nil, errors.New("Error 403: Required permission is missing")
	}
	if spec.Zone != goodZone {
		return nil, fmt.Errorf("Error 404: The resource 'zones/%s' was not found, notFound", spec.Zone)
	}
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: machine.Namespace, Name: machine.Name}}, nil
}

func (c cloud) Exists(ctx context.Context, machine *machinev1.Machine) (bool, error) {
	instance, err := instanceOf(machine)
	if err != nil {
		return false, err
	}
	err = c.reader.Get(ctx, client.ObjectKeyFromObject(instance), instance)
	return err == nil, client.IgnoreNotFound(err)
}

func (c cloud) Create(ctx context.Context, machine *machinev1.Machine) error {
	instance, err := instanceOf(machine)
	if err != nil {
		return err
	}
	if err := c.writer.Create(ctx, instance); err != nil {
		return err
	}
	return c.Update(ctx, machine)
}

func (c cloud) Update(ctx context.Context, machine *machinev1.Machine) error {
	before := client.MergeFrom(machine.DeepCopy())
	machine.Spec.ProviderID = new("lab://" + machine.Name)
	return c.writer.Patch(ctx, machine, before)
}

func (c cloud) Delete(ctx context.Context, machine *machinev1.Machine) error {
	instance, err := instanceOf(machine)
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(c.writer.Delete(ctx, instance))
}
