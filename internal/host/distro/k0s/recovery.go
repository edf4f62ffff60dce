package k0s

import (
	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/hostinfo"
)

// k0s hands its own ETCD_ variables on to etcd. The manager's environment lasts until the next boot at most, where
// an edit of k0s.yaml that is forgotten would split the cluster at some later restart.
var recovery = distro.Recovery{Steps: []hostinfo.Instruction{
	{On: hostinfo.OnOthers, Purpose: "stop k0s", Commands: []string{"systemctl disable --now $service"}},
	{On: hostinfo.OnSurvivor, Purpose: "stop k0s, and keep a copy of the data", Commands: []string{
		"systemctl stop $service",
		`cp -a $data/etcd/ $data/etcd-before-recovery-"$(date +%s)"`,
	}},
	{On: hostinfo.OnSurvivor, Purpose: "start it once with etcd forced to be the only member", Commands: []string{
		"systemctl set-environment ETCD_FORCE_NEW_CLUSTER=true",
		"systemctl start $service; systemctl unset-environment ETCD_FORCE_NEW_CLUSTER",
		"until k0s kubectl --data-dir $data get --raw /readyz; do sleep 1; done",
	}},
	{On: hostinfo.OnSurvivor, Purpose: "restart it without that, before any host joins", Commands: []string{
		"systemctl restart $service",
		"until k0s kubectl --data-dir $data get --raw /readyz; do sleep 1; done",
	}},
}}
