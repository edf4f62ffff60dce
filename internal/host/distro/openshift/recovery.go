package openshift

import (
	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/hostinfo"
)

var recovery = &distro.Recovery{Rejoins: true, Steps: []hostinfo.Instruction{
	{On: hostinfo.OnSurvivor, Purpose: "run the script that OpenShift has from 4.18 on. The other survivors join by " +
		"themselves. An older release can only be restored from a backup",
		Commands: []string{"/usr/local/bin/quorum-restore.sh"}},
}}
