//go:build linux

package realhost

import (
	"os"
	"os/exec"
	"slices"
)

// spareNames are the hosts that a test may add. They have no disk and no power until it does.
var spareNames = []string{"cp4", "cp5", "cp6"}

// Machines returns the hosts that the cluster was made of, and the spares.
func (c *Cluster) Machines() []*Host { return slices.Concat(c.founders, c.spares) }

// Reimage boots the host from a new disk, with what an administrator installs before a join and nothing of the
// cluster. It has a new machine ID and a new host key, which the operator trusts.
func (h *Host) Reimage() error {
	if err := h.PowerOff(); err != nil {
		return err
	}
	if err := os.RemoveAll(h.disk()); err != nil {
		return err
	}
	if err := h.create(); err != nil {
		return err
	}
	if err := h.Cluster.Distribution.blank(h); err != nil {
		return err
	}
	forget := exec.Command("ssh-keygen", "-R", h.Address(), "-f", h.Cluster.knownHosts())
	if _, err := output(forget); err != nil {
		return err
	}
	return h.trustHostKey()
}

// Joined counts a host among the cluster's Hosts and lists it in the inventory, until the next restore.
func (c *Cluster) Joined(h *Host) error {
	return c.list(slices.DeleteFunc(c.Machines(), func(m *Host) bool { return m != h && !slices.Contains(c.Hosts, m) }))
}

// Left takes a host out of the cluster's Hosts and the inventory, until the next restore.
func (c *Cluster) Left(h *Host) error { return c.list(Without(c.Hosts, h)) }

func (c *Cluster) list(hosts []*Host) error {
	c.Hosts = hosts
	if err := renderTree("operator", c.Home(), c); err != nil || c.Distribution.K0sctl == "" {
		return err
	}
	return c.addConfiguration()
}

func blankK0s(h *Host) error { return h.do(script("k0s-blank")) }

func blankKubeadm(h *Host) error {
	if err := h.importImages(append([]string{"busybox", "kube-proxy"}, controlPlanePrograms...)...); err != nil {
		return err
	}
	return h.do("rm -f /root/kubeadm.yaml /etc/keepalived/keepalived.conf && systemctl enable kubelet")
}
