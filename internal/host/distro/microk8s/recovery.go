package microk8s

import (
	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/hostinfo"
)

const backend = "$data" + backendDir

var recovery = &distro.Recovery{Steps: []hostinfo.Instruction{
	{On: hostinfo.OnOthers, Purpose: "stop MicroK8s", Commands: []string{"microk8s stop"}},
	{On: hostinfo.OnSurvivor, Purpose: "stop MicroK8s, and keep a copy of the data", Commands: []string{
		"microk8s stop",
		"cp -a " + backend + "/ " + backend + `-before-recovery-"$(date +%s)"`,
	}},
	{On: hostinfo.OnSurvivor, Purpose: "delete every entry but its own from this list, and give that one Role: 0",
		Commands: []string{"vi " + backend + "/cluster.yaml"}},
	{On: hostinfo.OnSurvivor, Purpose: "make that list the membership", Commands: []string{
		"/snap/microk8s/current/bin/dqlite -s 127.0.0.1:19001 -c " + backend + "/cluster.crt -k " + backend +
			`/cluster.key k8s ".reconfigure ` + backend + "/ " + backend + `/cluster.yaml"`,
		"microk8s start",
	}},
}}
