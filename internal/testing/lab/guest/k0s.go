package guest

import (
	"fmt"
	"strings"
)

const k0sUnit = `[Unit]
Description=k0s
ConditionFileIsExecutable=/usr/local/bin/k0s
After=network-online.target
Wants=network-online.target

[Service]
ExecStart=%s

RestartSec=10
KillMode=process
Restart=always

[Install]
WantedBy=multi-user.target
`

// K0sUnit returns the unit that runs k0s with these arguments, as `k0s install` writes it.
func K0sUnit(args []string) string {
	command := "/usr/local/bin/k0s"
	for _, arg := range args {
		command += " " + strings.ReplaceAll(arg, " ", `\x20`)
	}
	return fmt.Sprintf(k0sUnit, command)
}
