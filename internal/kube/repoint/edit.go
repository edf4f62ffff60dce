// Package repoint changes the API's address in the cluster's own settings, and restarts the pods that read them.
package repoint

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/k8s"
)

// requestTimeout bounds the requests of one look or one change.
const requestTimeout = 10 * time.Second

// Client is one API server.
type Client struct{ Typed kubernetes.Interface }

// operation is one step of a JSON patch. A patch keeps the fields that this client does not know.
type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
}

func set[T any](path string, value T) operation {
	encoded, _ := json.Marshal(value) // the API's own types always encode
	return operation{"add", path, encoded}
}

// EditSetting makes a move's edits, unless they are made already. It returns when the object was last written.
func (c Client) EditSetting(ctx context.Context, move depend.SettingMove, permit func() error) (time.Time, error) {
	var meta metav1.ObjectMeta
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		var patch []operation
		if meta, patch, err = c.patchFor(ctx, move); err != nil || len(patch) == 0 {
			return err
		}
		if err := permit(); err != nil {
			return err
		}
		patch = append(patch, set("/metadata/resourceVersion", meta.ResourceVersion))
		if err := c.patch(ctx, move.Object, patch); err != nil {
			return err
		}
		meta, _, err = c.patchFor(ctx, move)
		return err
	})
	return LastWritten(meta), err
}

// LastWritten returns when an object was last written, in whole seconds.
func LastWritten(meta metav1.ObjectMeta) time.Time {
	written := meta.CreationTimestamp.Time
	for _, write := range meta.ManagedFields {
		if write.Time != nil && write.Time.After(written) {
			written = write.Time.Time
		}
	}
	return written
}

func (c Client) patchFor(ctx context.Context, move depend.SettingMove) (metav1.ObjectMeta, []operation, error) {
	object := move.Object
	if object.Kind != "ConfigMap" {
		w, err := c.workload(ctx, object)
		return w.ObjectMeta, editPod(w.pod, move.Edits), err
	}
	configMap, err := c.Typed.CoreV1().ConfigMaps(object.Namespace).Get(ctx, object.Name, metav1.GetOptions{})
	if err != nil {
		return metav1.ObjectMeta{}, nil, err
	}
	data := maps.Clone(configMap.Data)
	for _, edit := range move.Edits {
		if value := edit.Apply(data[edit.Key]); value != data[edit.Key] {
			if data[edit.Key] = value; edit.PortKey != "" {
				data[edit.PortKey] = edit.NewPort
			}
		}
	}
	if maps.Equal(data, configMap.Data) {
		return configMap.ObjectMeta, nil, nil
	}
	return configMap.ObjectMeta, []operation{set("/data", data)}, nil
}

// editPod returns the patch for a workload whose pods are like this one. It is empty if none has the old address.
func editPod(pod corev1.PodSpec, edits []depend.Edit) (patch []operation) {
	for list, containers := range map[string][]corev1.Container{
		"initContainers": pod.InitContainers, "containers": pod.Containers,
	} {
		for i, container := range containers {
			path := fmt.Sprintf("/spec/template/spec/%s/%d/", list, i)
			if env, changed := editVariables(container.Env, edits); changed {
				patch = append(patch, set(path+"env", env))
			}
			for field, words := range map[string][]string{"command": container.Command, "args": container.Args} {
				if edited := editWords(words, edits); !slices.Equal(edited, words) {
					patch = append(patch, set(path+field, edited))
				}
			}
		}
	}
	return patch
}

func editVariables(env []corev1.EnvVar, edits []depend.Edit) (_ []corev1.EnvVar, changed bool) {
	env = slices.Clone(env)
	indexOf := func(name string) int {
		return slices.IndexFunc(env, func(variable corev1.EnvVar) bool { return variable.Name == name })
	}
	for _, edit := range edits {
		i := indexOf(edit.Key)
		if i < 0 || edit.Apply(env[i].Value) == env[i].Value {
			continue
		}
		env[i].Value, changed = edit.Apply(env[i].Value), true
		port := corev1.EnvVar{Name: edit.PortKey, Value: edit.NewPort}
		if i := indexOf(port.Name); i >= 0 {
			env[i] = port
		} else if port.Name != "" {
			env = append(env, port)
		}
	}
	return env, changed
}

func editWords(words []string, edits []depend.Edit) []string {
	words = slices.Clone(words)
	for _, edit := range edits {
		for i := 0; i < len(words) && edit.Key == ""; i++ {
			words[i] = edit.Apply(words[i])
		}
	}
	return words
}

func (c Client) patch(ctx context.Context, object k8s.Object, patch []operation) error {
	client := c.Typed.AppsV1().RESTClient()
	if object.Kind == "ConfigMap" {
		client = c.Typed.CoreV1().RESTClient()
	}
	body, _ := json.Marshal(patch) // its values are encoded already
	return client.Patch(types.JSONPatchType).Namespace(object.Namespace).Resource(strings.ToLower(object.Kind) + "s").
		Name(object.Name).Body(body).Do(ctx).Error()
}

// workload is what DaemonSets and Deployments have in common.
type workload struct {
	metav1.ObjectMeta
	selector *metav1.LabelSelector
	pod      corev1.PodSpec
	// observed is the generation from which its controller makes pods.
	observed int64
}

func (c Client) workload(ctx context.Context, object k8s.Object) (workload, error) {
	apps, options := c.Typed.AppsV1(), metav1.GetOptions{}
	if object.Kind == "DaemonSet" {
		w, err := apps.DaemonSets(object.Namespace).Get(ctx, object.Name, options)
		if err != nil {
			return workload{}, err
		}
		return workload{w.ObjectMeta, w.Spec.Selector, w.Spec.Template.Spec, w.Status.ObservedGeneration}, nil
	}
	w, err := apps.Deployments(object.Namespace).Get(ctx, object.Name, options)
	if err != nil {
		return workload{}, err
	}
	return workload{w.ObjectMeta, w.Spec.Selector, w.Spec.Template.Spec, w.Status.ObservedGeneration}, nil
}
