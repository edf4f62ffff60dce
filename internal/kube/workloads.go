package kube

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/kube/repoint"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/k8s"
)

const serviceHost = "KUBERNETES_SERVICE_HOST"

// value keeps one value of an object, if it has an address of the API.
func (r *settingsReader) value(kind string, meta metav1.ObjectMeta, key, value string) {
	setting, found := dependants.ReadSetting(key, value, r.apiPort)
	if !found {
		return
	}
	setting.Object = k8s.Object{Kind: kind, Namespace: meta.Namespace, Name: meta.Name}
	setting.Rewritten = anyMarks(func(marks distro.Marks) bool { return rewrites(marks, meta, setting) })
	setting.Changed = repoint.LastWritten(meta)
	repeats := func(other depend.Setting) bool {
		return other.Object.String() == setting.Object.String() && other.Key == key &&
			slices.Equal(other.Mentions, setting.Mentions)
	}
	if !slices.ContainsFunc(r.found.Settings, repeats) {
		r.found.Settings = append(r.found.Settings, setting)
	}
}

// rewrites reports whether a distribution wrote the setting's addresses, and so will write others.
// An address that a person has put in its place stays.
func rewrites(marks distro.Marks, meta metav1.ObjectMeta, setting depend.Setting) bool {
	applied := meta.Annotations[marks.LastApplied]
	edited := applied != "" && slices.ContainsFunc(setting.Mentions, func(mention depend.Mention) bool {
		return !strings.Contains(applied, mention.Text)
	})
	return hasAnyLabel(meta.Labels, marks.Rewrites) && !edited
}

func (r *settingsReader) configMap(configMap *corev1.ConfigMap) {
	r.configMaps[types.NamespacedName{Namespace: configMap.Namespace, Name: configMap.Name}] = true
	if configMap.Name == claimName {
		return
	}
	for key, value := range configMap.Data {
		r.value("ConfigMap", configMap.ObjectMeta, key, value)
	}
}

// workload looks at the variables and arguments of each container. The ConfigMaps of a pod in its host's
// network are wanted too: it may have to run before the kubernetes Service works.
func (r *settingsReader) workload(kind string, meta metav1.ObjectMeta, pod corev1.PodSpec) {
	reads := func(configMap string, wanted bool) {
		name := types.NamespacedName{Namespace: meta.Namespace, Name: configMap}
		r.readers[name] = append(
			r.readers[name],
			k8s.Object{Kind: kind, Namespace: meta.Namespace, Name: meta.Name},
		)
		if configMap != "" && (wanted || pod.HostNetwork) {
			r.wanted[name] = true
		}
	}
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, variable := range container.Env {
			r.value(kind, meta, variable.Name, variable.Value)
			if from := variable.ValueFrom; from != nil && from.ConfigMapKeyRef != nil {
				reads(from.ConfigMapKeyRef.Name, variable.Name == serviceHost)
			}
		}
		for _, from := range container.EnvFrom {
			if from.ConfigMapRef != nil {
				reads(from.ConfigMapRef.Name, kind == "DaemonSet")
			}
		}
		r.value(kind, meta, "", strings.Join(slices.Concat(container.Command, container.Args), " "))
	}
	for _, volume := range pod.Volumes {
		if volume.ConfigMap != nil {
			reads(volume.ConfigMap.Name, false)
		}
	}
}

func (r *settingsReader) proxy(pod *corev1.Pod) {
	ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	if pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil && !ended {
		r.found.Proxies = append(r.found.Proxies, dependants.Proxy{
			Node:          pod.Spec.NodeName,
			Created:       pod.CreationTimestamp.Time,
			FollowsConfig: anyMarks(func(marks distro.Marks) bool { return pod.Annotations[marks.ConfigHash] != "" }),
		})
	}
}
