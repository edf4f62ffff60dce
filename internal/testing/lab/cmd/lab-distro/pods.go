//go:build linux

package main

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// followPods starts and ends the Node's pods at once, until the watch breaks. A watch with no
// resource version begins with the pods that exist, so the next one misses nothing.
func (k *kubelet) followPods(ctx context.Context, api *apiClient) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	pods, err := api.Pods("").Watch(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + k.Name})
	if err != nil {
		return err
	}
	defer pods.Stop()
	for event := range pods.ResultChan() {
		if pod, ok := event.Object.(*corev1.Pod); ok && event.Type != watch.Deleted {
			group.Go(func() error { return k.syncPod(ctx, api, pod) })
		}
	}
	return errors.Join(errors.New("the watch on pods ended"), group.Wait())
}

// syncPod starts only a pending pod, so a status that a test sets on a running one stays.
func (k *kubelet) syncPod(ctx context.Context, api *apiClient, pod *corev1.Pod) error {
	terminating := pod.DeletionGracePeriodSeconds != nil && *pod.DeletionGracePeriodSeconds > 0
	pending := pod.DeletionTimestamp == nil && pod.Status.Phase == corev1.PodPending
	if !terminating && !pending {
		return nil
	}
	if _, err := k.own.alive(ctx); err != nil {
		return err
	}
	var err error
	if terminating {
		err = api.Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
			GracePeriodSeconds: new(int64(0)),
			Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
		})
	} else {
		k.markRunning(pod)
		_, err = api.Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	}
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil // a newer event follows
	}
	return err
}

func (k *kubelet) markRunning(pod *corev1.Pod) {
	now := metav1.Now()
	status := &pod.Status
	status.Phase, status.StartTime, status.HostIP = corev1.PodRunning, &now, k.Address
	for _, kind := range []corev1.PodConditionType{corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
		status.Conditions = slices.DeleteFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
		status.Conditions = append(status.Conditions,
			corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now})
	}
	status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, Ready: true, Started: new(true),
			State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
		})
	}
}
