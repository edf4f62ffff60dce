package kubeadm

import (
	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/hostinfo"
)

const (
	// The static pods outlive the kubelet.
	stopMember = "pkill -x kube-apiserver; pkill -x etcd; while pgrep -x etcd; do sleep 1; done"
	// A controller may lack kubectl, and its admin.conf may name a host that is lost.
	awaitAPI = "until curl -fsk https://127.0.0.1:6443/readyz; do sleep 1; done"
)

var recovery = distro.Recovery{Steps: []hostinfo.Instruction{
	{On: hostinfo.OnOthers, Purpose: "stop the control plane", Commands: []string{
		"systemctl disable --now $service", stopMember,
	}},
	{On: hostinfo.OnSurvivor, Purpose: "stop the control plane, and keep a copy of the data", Commands: []string{
		"systemctl stop $service", stopMember,
		`cp -a $data/ $data-before-recovery-"$(date +%s)"`,
	}},
	{On: hostinfo.OnSurvivor, Purpose: "start it once with etcd forced to be the only member", Commands: []string{
		`sed -i 's/^\( *\)- etcd$/&\n\1- --force-new-cluster/' ` + manifests + "/etcd.yaml",
		"systemctl start $service", awaitAPI,
	}},
	{On: hostinfo.OnSurvivor, Purpose: "restart etcd without that, before any host joins", Commands: []string{
		"sed -i '/- --force-new-cluster$/d' " + manifests + "/etcd.yaml",
		"while pgrep -f '^etcd --force-new-cluster'; do sleep 1; done", awaitAPI,
	}},
}}
