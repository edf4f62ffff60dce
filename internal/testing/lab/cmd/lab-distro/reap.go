//go:build linux

package main

import (
	"context"
	"errors"
	"strings"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
)

// reap is the controller of k3s that removes the member of a deleted Node, until its watch breaks.
func (k *kubelet) reap(ctx context.Context, api *apiClient) error {
	nodes, err := api.Nodes().Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	defer nodes.Stop()
	for event := range nodes.ResultChan() {
		node, ok := event.Object.(*corev1.Node)
		if !ok || event.Type == watch.Deleted || node.DeletionTimestamp == nil {
			continue
		}
		if err := k.removeMemberOf(ctx, node); err != nil {
			return err
		}
		_, err := api.Nodes().Patch(ctx, node.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`),
			metav1.PatchOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return errors.New("the watch on nodes ended")
}

// removeMemberOf needs both name and address to match, and takes no match for success.
func (k *kubelet) removeMemberOf(ctx context.Context, node *corev1.Node) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	cluster := etcdserverpb.NewClusterClient(k.own)
	list, err := cluster.MemberList(ctx, &etcdserverpb.MemberListRequest{Linearizable: true})
	for _, member := range list.GetMembers() {
		if member.Name == node.Annotations[k.Reaps+"node-name"] &&
			strings.Contains(member.PeerURLs[0], "//"+node.Annotations[k.Reaps+"node-address"]+":") {
			_, err = cluster.MemberRemove(ctx, &etcdserverpb.MemberRemoveRequest{ID: member.ID})
		}
	}
	return err
}
