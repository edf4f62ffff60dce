//go:build linux

package realhost

import (
	"context"

	"github.com/unseat/unseat/internal/testing/lab"
)

// UseKubeVIP hands the floating address of a kubeadm cluster from keepalived to the kube-vip at that
// path, which runs as a static pod on each controller.
func (c *Cluster) UseKubeVIP(binary string) error {
	if err := c.buildImage("kube-vip", "1", binary); err != nil {
		return err
	}
	manifest, err := render("kube-vip.yaml", nil)
	if err != nil {
		return err
	}
	err = each(c.Controllers(), func(h *Host) error {
		if err := h.importImages("kube-vip"); err != nil {
			return err
		}
		return h.do("systemctl disable --now keepalived && rm /etc/keepalived/keepalived.conf")
	})
	if err != nil {
		return err
	}
	err = each(c.Controllers(), func(h *Host) error {
		if err := h.WriteFile("/etc/kubernetes/manifests/kube-vip.yaml", string(manifest)); err != nil {
			return err
		}
		return lab.Await("kube-vip on "+h.Name, func(context.Context) error { return h.do("pgrep -x kube-vip") })
	})
	if err != nil {
		return err
	}
	return c.AwaitReady()
}
