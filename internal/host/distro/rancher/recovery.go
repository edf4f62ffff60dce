package rancher

import (
	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/hostinfo"
)

func (r product) recovery() *distro.Recovery {
	stop := []string{"systemctl stop $service"}
	if r.staticPods {
		stop = append(stop, r.name+"-killall.sh")
	}
	return &distro.Recovery{Rejoins: true, Steps: []hostinfo.Instruction{
		{On: hostinfo.OnOthers, Purpose: "stop " + r.name, Commands: stop},
		{On: hostinfo.OnSurvivor, Purpose: "stop " + r.name, Commands: stop},
		{On: hostinfo.OnSurvivor, Purpose: "keep a copy of the data", Commands: []string{
			`cp -a $data/server/db/ $data/db-before-recovery-"$(date +%s)"`,
		}},
		{On: hostinfo.OnSurvivor, Purpose: "delete any server setting from its configuration, since " + r.name +
			" does not reset a member that has one. Add the other flags of its service to this command", Commands: []string{
			r.name + " server --cluster-reset --data-dir $data",
			"systemctl start $service",
		}},
		{On: hostinfo.OnOthers, Purpose: "make sure that its server setting leads to the survivor, and join it again",
			Commands: []string{
				`mv $data/server/db $data/db-before-recovery-"$(date +%s)"`,
				"systemctl start $service",
			}},
	}}
}
