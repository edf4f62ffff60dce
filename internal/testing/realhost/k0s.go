//go:build linux

package realhost

import (
	"context"

	"github.com/unseat/unseat/internal/testing/lab"
)

// K0s returns k0s, as the binary at that path installs it, with its own keepalived.
func K0s(binary string) Distribution {
	programs := map[string]string{"/usr/local/bin/k0s": binary, "/opt/k0s-payload/kubelet": "kubelet"}
	for _, name := range controlPlanePrograms {
		programs["/opt/k0s-payload/"+name] = name
	}
	return Distribution{
		Name:          "k0s",
		KubeletConfig: "/var/lib/k0s/kubelet.conf",
		DataFolders:   []string{"/etc/k0s", "/var/lib/k0s", "/run/k0s"},

		programs: programs,
		install:  installK0s,
		blank:    blankK0s,

		controllerService: "k0scontroller",
		workerService:     "k0sworker",
		adminConfig:       "/var/lib/k0s/pki/admin.conf",
		etcdCA:            "/var/lib/k0s/pki/etcd/ca.crt",
		etcdCert:          "/var/lib/k0s/pki/apiserver-etcd-client.crt",
		etcdKey:           "/var/lib/k0s/pki/apiserver-etcd-client.key",
	}
}

func installK0s(c *Cluster) error {
	first := c.Hosts[0]
	for _, h := range c.Hosts {
		if err := h.InstallK0s(first); err != nil {
			return err
		}
		if !h.Controller {
			continue
		}
		// A controller joins as a voter, so the next must wait until this one serves.
		err := lab.Await("the API server on "+h.Name, func(context.Context) error {
			return h.do("test -S /run/k0s/status.sock && k0s kubectl get --request-timeout 5s --raw /readyz")
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// InstallK0s installs and starts k0s, with a token from that controller unless it is the host itself.
func (h *Host) InstallK0s(inviter *Host) (err error) {
	role, token := "worker", ""
	if h.Controller {
		role = "controller"
	}
	if h != inviter {
		if token, err = inviter.Run(`k0s token create --role "$1"`, role); err != nil {
			return err
		}
	}
	return h.do(script("k0s-install"), role, h.Address(), token)
}
