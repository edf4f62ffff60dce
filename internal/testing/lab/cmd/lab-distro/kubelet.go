//go:build linux

package main

import (
	"context"
	"maps"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// memberVariable gives a k0s controller's kubelet the folder with the keys to its etcd member.
const memberVariable = "LAB_MEMBER_PKI"

// kubelet keeps a Node and its Lease, and reports on pods without running them.
type kubelet struct {
	guest.Kubelet
	own      *member
	node     corev1.Node // as last seen
	reported bool
}

func runK0sKubelet(ctx context.Context) error {
	machine, err := guest.Load[guest.Machine](guest.MachineFile)
	if err != nil {
		return err
	}
	var k kubelet
	flags := pflag.NewFlagSet("kubelet", pflag.ContinueOnError)
	flags.StringVar(&k.Name, "hostname-override", "", "")
	flags.StringVar(&k.Address, "node-ip", machine.Address.Addr().String(), "")
	flags.StringToStringVar(&k.Labels, "node-labels", nil, "")
	flags.StringVar(&k.Kubeconfig, "kubeconfig", "", "")
	flags.String("root-dir", "", "")
	flags.String("cert-dir", "", "")
	if err := flags.Parse(os.Args[1:]); err != nil {
		return err
	}
	if pki := os.Getenv(memberVariable); pki != "" {
		k.Member = k0sMemberKeys(pki)
	}
	return k.run(ctx)
}

func (k *kubelet) run(ctx context.Context) (err error) {
	if k.Member != nil {
		if k.own, err = dialMember(*k.Member); err != nil {
			return err
		}
	}
	return keep(ctx, k.Kubeconfig, func(ctx context.Context, api *apiClient) error {
		if _, err := k.own.alive(ctx); err != nil {
			return err
		}
		group, ctx := errgroup.WithContext(ctx)
		group.Go(func() error { return k.followPods(ctx, api) })
		if k.Reaps != "" {
			group.Go(func() error { return k.reap(ctx, api) })
		}
		group.Go(func() error {
			return heartbeat(ctx, k.own, func(uint64) error { return k.restoreNode(ctx, api) }, func() error {
				owner := metav1.OwnerReference{APIVersion: "v1", Kind: "Node", Name: k.Name, UID: k.node.UID}
				metadata := object{"name": k.Name, "ownerReferences": []metav1.OwnerReference{owner}}
				return api.renewLease(ctx, k.own, metadata, k.Name, 40)
			})
		})
		return group.Wait()
	})
}

func (k *kubelet) restoreNode(ctx context.Context, api *apiClient) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	node := &corev1.Node{}
	missing, err := api.missing(ctx, "/api/v1/nodes/"+k.Name, node)
	if err != nil {
		return err
	}
	if missing || !k.reported || !nodeReady(node) {
		if _, err := k.own.alive(ctx); err != nil {
			return err
		}
		if node.Status, err = k.status(); err != nil {
			return err
		}
		if missing {
			if err := k.createSecrets(ctx, api); err != nil {
				return err
			}
			node.ObjectMeta = k.metadata()
			node, err = api.Nodes().Create(ctx, node, metav1.CreateOptions{})
		} else {
			node, err = api.Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
		}
		if err != nil {
			return err
		}
	}
	k.node, k.reported = *node, true
	return nil
}

func (k *kubelet) createSecrets(ctx context.Context, api *apiClient) error {
	for _, secret := range k.Secrets {
		namespace, name, _ := strings.Cut(secret, "/")
		if err := api.apply(ctx, k.own, "/api/v1/namespaces/"+namespace+"/secrets/"+name,
			object{"apiVersion": "v1", "kind": "Secret", "metadata": object{"name": name}}); err != nil {
			return err
		}
	}
	return nil
}

func nodeReady(node *corev1.Node) bool {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition.Status == corev1.ConditionTrue
		}
	}
	return false
}

func (k *kubelet) metadata() metav1.ObjectMeta {
	labels := platformLabels(k.Name)
	maps.Copy(labels, k.Labels)
	if labels["node.k0sproject.io/role"] == "control-plane" {
		labels["node-role.kubernetes.io/control-plane"] = "true"
	}
	return metav1.ObjectMeta{Name: k.Name, Labels: labels, Annotations: k.Annotations, Finalizers: k.Finalizers}
}

func (k *kubelet) status() (corev1.NodeStatus, error) {
	machineID, err := os.ReadFile("/etc/machine-id")
	if err != nil {
		return corev1.NodeStatus{}, err
	}
	bootID, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	room := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("64"),
		corev1.ResourceMemory: resource.MustParse("256Gi"),
		corev1.ResourcePods:   resource.MustParse("1000"),
	}
	now := metav1.NewTime(time.Now())
	return corev1.NodeStatus{
		Capacity:    room,
		Allocatable: room,
		Addresses: []corev1.NodeAddress{
			{Type: corev1.NodeInternalIP, Address: k.Address}, {Type: corev1.NodeHostName, Address: k.Name},
		},
		Conditions: []corev1.NodeCondition{{
			Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: now, LastTransitionTime: now,
			Reason: "KubeletReady", Message: "kubelet is posting ready status",
		}},
		NodeInfo: corev1.NodeSystemInfo{
			MachineID: strings.TrimSpace(string(machineID)), SystemUUID: strings.TrimSpace(string(machineID)),
			BootID: strings.TrimSpace(string(bootID)), KubeletVersion: "v1.34.3", OperatingSystem: "linux",
			Architecture: runtime.GOARCH,
		},
	}, err
}
