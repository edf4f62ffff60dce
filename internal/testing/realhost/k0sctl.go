//go:build linux

package realhost

import (
	"os"
	"os/exec"
	"regexp"
)

// K0sByK0sctl returns k0s as the k0sctl at that path installs it, from the cluster's inventory.
func K0sByK0sctl(k0s, k0sctl string) Distribution {
	d := K0s(k0s)
	d.K0sctl, d.install = k0sctl, installByK0sctl
	return d
}

// K0sVersion returns the version of the cluster's k0s binary.
func (c *Cluster) K0sVersion() (string, error) {
	return output(exec.Command(c.Distribution.programs["/usr/local/bin/k0s"], "version"))
}

// Apply runs `k0sctl apply` on the inventory. Its error has what that printed.
func (c *Cluster) Apply(flags ...string) error {
	args := append([]string{"apply", "--config", c.Inventory()}, flags...)
	_, err := output(c.Command(c.Distribution.K0sctl, args...))
	return err
}

// ownAddress matches the lines of a k0s.yaml that differ between hosts.
var ownAddress = regexp.MustCompile(`(?m)^ *(address|etcd|peerAddress):.*\n`)

// addConfiguration gives the inventory the controllers' k0s.yaml, as its second document.
func (c *Cluster) addConfiguration() error {
	inventory, err := os.ReadFile(c.Inventory())
	if err != nil {
		return err
	}
	config, err := render("k0s/etc/k0s/k0s.yaml", c.Hosts[0])
	if err != nil {
		return err
	}
	inventory = append(append(inventory, "---\n"...), ownAddress.ReplaceAll(config, nil)...)
	return os.WriteFile(c.Inventory(), inventory, 0o644)
}

func installByK0sctl(c *Cluster) error {
	if err := c.list(c.Hosts); err != nil {
		return err
	}
	if err := each(c.Hosts, (*Host).PrepareForK0sctl); err != nil {
		return err
	}
	return c.Apply()
}

// PrepareForK0sctl gives a host what a released k0s would bring, and what k0sctl would not write.
func (h *Host) PrepareForK0sctl() error {
	role := "worker"
	if h.Controller {
		role = "controller"
	}
	return h.do(`systemctl disable --now containerd keepalived
rm -rf /var/lib/containerd /run/containerd /etc/k0s/k0s.yaml
stage-k0s "$1"`, role)
}
