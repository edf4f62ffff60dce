//go:build linux

package realhost

import (
	"context"
	"fmt"
	"net"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/testing/lab"
)

const kubeProxyHealthPort = "10256"

// AwaitReady waits until every API server, kubelet and kube-proxy works, and the controllers have leaders.
func (c *Cluster) AwaitReady() error { return c.awaitReadySince(time.Now()) }

// awaitReadySince believes only those Leases that were renewed after a moment.
func (c *Cluster) awaitReadySince(since time.Time) error {
	for _, h := range c.Controllers() {
		if err := c.AwaitAPI(h.Address()); err != nil {
			return err
		}
	}
	if err := c.AwaitAPI(c.APIAddress()); err != nil {
		return err
	}
	for _, name := range []string{"kube-controller-manager", "kube-scheduler"} {
		if err := c.awaitRenewal(metav1.NamespaceSystem, name, since); err != nil {
			return err
		}
	}
	return each(c.Hosts, func(h *Host) error {
		if err := h.AwaitKubelet(since); err != nil {
			return err
		}
		// Until then, the address could move under a test that has chosen its holder.
		err := lab.Await("keepalived on "+h.Name+" to settle", func(context.Context) error {
			return h.do(script("keepalived-settled"), FloatingAddress)
		})
		if err != nil {
			return err
		}
		return lab.Await("kube-proxy on "+h.Name, func(ctx context.Context) error {
			return Get(ctx, "http://"+net.JoinHostPort(h.Address(), kubeProxyHealthPort)+"/healthz")
		})
	})
}

// AwaitAPI waits until the API answers at an address.
func (c *Cluster) AwaitAPI(address string) error {
	return lab.Await("the API at "+address, func(ctx context.Context) error { return c.AskAPI(ctx, address) })
}

// AwaitKubelet waits until the host's kubelet has renewed its Lease after a moment, and its Node is Ready.
func (h *Host) AwaitKubelet(since time.Time) error {
	if err := h.Cluster.awaitRenewal(corev1.NamespaceNodeLease, h.Name, since); err != nil {
		return err
	}
	return lab.Await("node "+h.Name+" to be Ready", func(ctx context.Context) error {
		node, err := h.Cluster.Kube.CoreV1().Nodes().Get(ctx, h.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		isReady := func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}
		if !slices.ContainsFunc(node.Status.Conditions, isReady) {
			return fmt.Errorf("its conditions are %v", node.Status.Conditions)
		}
		return nil
	})
}

func (c *Cluster) awaitRenewal(namespace, name string, since time.Time) error {
	return lab.Await("a renewal of the Lease "+namespace+"/"+name, func(ctx context.Context) error {
		lease, err := c.Kube.CoordinationV1().Leases(namespace).Get(ctx, name, metav1.GetOptions{})
		if err == nil && (lease.Spec.RenewTime == nil || lease.Spec.RenewTime.Time.Before(since)) {
			return fmt.Errorf("the last was at %v", lease.Spec.RenewTime)
		}
		return err
	})
}

// AddressHolders returns the hosts that have the floating address now.
func (c *Cluster) AddressHolders() []*Host {
	return slices.DeleteFunc(c.Controllers(), func(h *Host) bool {
		found, _ := h.Run(`ip -oneline address show to "$1"`, FloatingAddress) // a host that is off holds nothing
		return found == ""
	})
}

// AddressHolder waits until one host alone has the floating address, and returns it.
func (c *Cluster) AddressHolder() (holder *Host, err error) {
	err = lab.Await("one holder of the floating address", func(context.Context) error {
		holders := c.AddressHolders()
		if len(holders) != 1 {
			return fmt.Errorf("its holders are %v", holders)
		}
		holder = holders[0]
		return nil
	})
	return holder, err
}
