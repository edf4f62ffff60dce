//go:build linux

package realhost

import (
	"os/exec"
	"strings"
)

// Kubeadm returns kubeadm, with stacked etcd, Debian's containerd, and keepalived as a service of each controller.
func Kubeadm() Distribution {
	return Distribution{
		Name:          "kubeadm",
		KubeletConfig: "/etc/kubernetes/kubelet.conf",
		DataFolders:   []string{"/etc/kubernetes", "/var/lib/kubelet", "/var/lib/etcd"},

		programs: map[string]string{"/usr/bin/kubeadm": "kubeadm", "/usr/bin/kubelet": "kubelet"},
		install:  installKubeadm,
		blank:    blankKubeadm,

		controllerService: "kubelet",
		workerService:     "kubelet",
		adminConfig:       "/etc/kubernetes/admin.conf",
		etcdCA:            "/etc/kubernetes/pki/etcd/ca.crt",
		etcdCert:          "/etc/kubernetes/pki/etcd/healthcheck-client.crt",
		etcdKey:           "/etc/kubernetes/pki/etcd/healthcheck-client.key",
	}
}

var controlPlanePrograms = []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler"}

func installKubeadm(c *Cluster) error {
	etcdVersion, err := c.buildControlPlaneImages()
	if err != nil {
		return err
	}
	err = each(c.Hosts, func(h *Host) error {
		images := []string{"busybox", "kube-proxy"}
		if h.Controller {
			images = append(images, controlPlanePrograms...)
		}
		if err := h.importImages(images...); err != nil {
			return err
		}
		return h.do("systemctl enable kubelet")
	})
	if err != nil {
		return err
	}
	if err := c.Hosts[0].do(script("kubeadm-init"), etcdVersion); err != nil {
		return err
	}
	// etcd takes one learner at a time, so only the worker joins beside a controller.
	return each([]*Host{c.Hosts[1], c.Worker()}, func(h *Host) error {
		if err := h.do(script("kubeadm-join")); err != nil || !h.Controller {
			return err
		}
		return c.Hosts[2].do(script("kubeadm-join"))
	})
}

func (c *Cluster) buildControlPlaneImages() (etcdVersion string, err error) {
	for _, name := range controlPlanePrograms {
		program, err := findProgram(name)
		if err != nil {
			return "", err
		}
		tag := c.KubernetesVersion
		if name == "etcd" {
			// kubeadm chooses etcd's flags by the tag.
			versions, err := output(exec.Command(program, "--version"))
			if err != nil {
				return "", err
			}
			etcdVersion, _, _ = strings.Cut(strings.TrimPrefix(versions, "etcd Version: "), "\n")
			tag = etcdVersion
		}
		if err := c.buildImage(name, tag, program); err != nil {
			return "", err
		}
	}
	return etcdVersion, nil
}

// importImages loads images into the host's own containerd.
func (h *Host) importImages(names ...string) error {
	return h.do(`systemctl start containerd
for name; do ctr --namespace k8s.io images import "/opt/images/$name.tar"; done`, names...)
}
