//go:build linux

package main

import (
	"context"
	"crypto/rand"
	"runtime"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// invocationID holds this run's Lease.
var invocationID = strings.ToLower(rand.Text())

// keepObjects keeps what a k0s controller leaves in Kubernetes: an EtcdMember, a ControlNode and a Lease.
func (c *controller) keepObjects(ctx context.Context, api *apiClient, own *member) error {
	restore := func(id uint64) error {
		if err := c.restoreEtcdMember(ctx, api, own, strconv.FormatUint(id, 16)); err != nil {
			return err
		}
		return c.restoreControlNode(ctx, api, own)
	}
	return heartbeat(ctx, own, restore, func() error {
		return api.renewLease(ctx, own, object{"name": "k0s-ctrl-" + c.nodeName()}, invocationID, 60)
	})
}

// written records the objects whose status this run has set. Like k0s, a new run takes over an
// object of its name in place, and then leaves alone what others write there.
var written = map[string]bool{}

func (c *controller) restoreEtcdMember(ctx context.Context, api *apiClient, own *member, id string) error {
	name := strings.ToLower(c.memberName)
	return restoreResource(ctx, api, own, "/apis/etcd.k0sproject.io/v1beta1/etcdmembers/"+name, object{
		"apiVersion": "etcd.k0sproject.io/v1beta1",
		"kind":       "EtcdMember",
		"metadata":   object{"name": name},
		"spec":       object{},
		"status": object{
			"memberID":    id,
			"peerAddress": c.peerAddress,
			"conditions": []object{
				{"type": "Joined", "status": "True", "message": "Member joined", "lastTransitionTime": metav1.Now()},
			},
		},
	})
}

func (c *controller) restoreControlNode(ctx context.Context, api *apiClient, own *member) error {
	name, mode := strings.ToLower(hostname()), "controller"
	if c.enableWorker {
		mode = "controller+worker"
	}
	return restoreResource(ctx, api, own, "/apis/autopilot.k0sproject.io/v1beta2/controlnodes/"+name, object{
		"apiVersion": "autopilot.k0sproject.io/v1beta2",
		"kind":       "ControlNode",
		"metadata": object{
			"name":        name,
			"annotations": object{"autopilot.k0sproject.io/mode": mode},
			"labels":      platformLabels(c.nodeName()),
		},
		"status": object{
			"k0sVersion": version,
			"addresses":  []object{{"type": "InternalIP", "address": c.peerAddress}, {"type": "Hostname", "address": name}},
		},
	})
}

func restoreResource(ctx context.Context, api *apiClient, own *member, path string, resource object) error {
	missing, err := api.missing(ctx, path, &struct{}{})
	if err != nil || !missing && written[path] {
		return err
	}
	written[path] = false
	for _, part := range []string{path, path + "/status"} {
		if err := api.apply(ctx, own, part, resource); err != nil {
			return err
		}
	}
	written[path] = true
	return nil
}

func platformLabels(nodeName string) map[string]string {
	return map[string]string{
		"kubernetes.io/arch": runtime.GOARCH, "kubernetes.io/os": "linux", "kubernetes.io/hostname": nodeName,
	}
}
