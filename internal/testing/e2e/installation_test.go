//go:build lab

package e2e

import (
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestK3sUnderAnotherNameThatASurvivorJoinedThrough(t *testing.T) {
	s := newScene(t, lab.Spec{Flavour: lab.K3s})
	s.sh("cp2", "echo 'server: https://"+s.Host("cp3").Address().String()+":6443' >>/etc/rancher/k3s/config.yaml")
	s.sh("cp3", `systemctl disable --now k3s && mv /etc/systemd/system/k3s.service /etc/systemd/system/k3s-edge.service &&
		printf '#!/bin/sh\nrm /etc/systemd/system/k3s-edge.service\n' >/usr/local/bin/k3s-edge-uninstall.sh &&
		chmod +x /usr/local/bin/k3s-edge-uninstall.sh && systemctl enable --now k3s-edge`)
	s.must(s.Host("cp3").AwaitReady())

	s.remove("cp3", "--reset").is(op.Removed, s.id("cp3")).says("stopped k3s-edge", "Change the `server` setting of cp2")
	s.wantMembers("cp1", "cp2")
	s.wantNothingRuns("cp3")
	s.wantData("cp3", false)
	s.sh("cp3", "test ! -e /etc/systemd/system/k3s-edge.service")
}

func TestKubeadmWithItsCertificatesElsewhereIsRefusedByName(t *testing.T) {
	s := newScene(t, lab.Spec{Flavour: lab.Kubeadm, Hosts: lab.Hosts(1), NoKubernetes: true})
	s.sh("cp1", "mkdir -p /var/lib/keys && mv /etc/kubernetes/pki /var/lib/keys && "+
		"sed -i s,/etc/kubernetes/pki,/var/lib/keys/pki, /etc/kubernetes/manifests/etcd.yaml")
	s.remove("cp1").refused(codes.Unsupported, "cp1", "certificatesDir is /var/lib/keys/pki")
	s.wantUntouched("cp1")
}
