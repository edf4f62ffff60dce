//go:build linux

package realhost

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/testing/lab"
)

func (c *Cluster) snapshot() string { return filepath.Join(c.dir, "snapshot") }

// Save cuts the power of all hosts, and keeps their disks and the operator's known hosts for [Cluster.Restore].
func (c *Cluster) Save() (err error) {
	if err := c.PowerOff(); err != nil {
		return err
	}
	if c.savedKnownHosts, err = os.ReadFile(c.knownHosts()); err != nil {
		return err
	}
	return runScript("copy-disks", c.disks(), c.snapshot())
}

// Restore boots the hosts from their saved disks, and waits until the cluster is ready.
// The operator's state folder starts empty.
func (c *Cluster) Restore() error {
	if err := c.PowerOff(); err != nil {
		return err
	}
	if err := os.RemoveAll(c.stateFolder()); err != nil {
		return err
	}
	if err := runScript("copy-disks", c.snapshot(), c.disks()); err != nil {
		return err
	}
	// A host that was re-imaged has its old key again.
	if err := os.WriteFile(c.knownHosts(), c.savedKnownHosts, 0o600); err != nil {
		return err
	}
	if err := c.list(slices.Clone(c.founders)); err != nil {
		return err
	}
	boot := time.Now()
	if err := each(c.Hosts, (*Host).PowerOn); err != nil {
		return err
	}
	if err := c.freeLeadership(boot); err != nil {
		return err
	}
	return c.awaitReadySince(boot)
}

// freeLeadership ends the terms of the leaders from before a boot, which their successors would
// otherwise wait out for up to a minute.
func (c *Cluster) freeLeadership(boot time.Time) error {
	return lab.Await("the old leaders' Leases to be freed", func(ctx context.Context) error {
		leases, err := c.Kube.CoordinationV1().Leases(metav1.NamespaceAll).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, lease := range leases.Items {
			// Only an election sets the time of acquisition.
			if lease.Spec.AcquireTime == nil || lease.Spec.RenewTime == nil || lease.Spec.RenewTime.After(boot) {
				continue
			}
			lease.Spec.HolderIdentity = new("")
			_, err := c.Kube.CoordinationV1().Leases(lease.Namespace).Update(ctx, &lease, metav1.UpdateOptions{})
			if err != nil {
				return err
			}
		}
		return nil
	})
}
