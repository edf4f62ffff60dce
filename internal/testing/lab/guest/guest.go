// Package guest is what the lab and the programs on its hosts agree on: paths, settings, and the
// log and holds of stand-in commands.
package guest

import (
	"encoding/json"
	"fmt"
	"net/netip"
	"os"
)

// Paths on a lab host.
const (
	// Dir holds the lab's own files, which outlive a re-imaging.
	Dir = "/lab"
	// BinDir holds the programs that the lab provides, read-only.
	BinDir = Dir + "/bin"
	// LogDir holds one log for each service.
	LogDir = Dir + "/log"
	// MachineFile holds the host's Machine.
	MachineFile = Dir + "/machine.json"
	// BootstrapFile holds the host's Bootstrap.
	BootstrapFile = Dir + "/bootstrap.json"
	// FirstStartDir holds the files that k0s would make in its data dir at its first start.
	FirstStartDir = Dir + "/first-start"
	// APIServersFile holds the address of each API server of the host's cluster, as a list.
	APIServersFile = Dir + "/apiservers.json"
	// ConsoleSocket speaks SSH without a login, whatever the state of the network.
	ConsoleSocket = "/run/console.sock"
	// ManagerSocket answers systemctl and the lab's own requests.
	ManagerSocket = "/run/manager.sock"
	// ManagerFaultFile holds a ManagerFault, for as long as that lasts.
	ManagerFaultFile = "/run/manager-fault.json"
	// HostKeyFile is read anew for each SSH connection.
	HostKeyFile = "/etc/ssh/ssh_host_ed25519_key"
	// SSHDConfigFile is read anew for each SSH connection.
	SSHDConfigFile = "/etc/ssh/sshd_config"
	// UnitDir holds systemd's units.
	UnitDir = "/etc/systemd/system"
	// RuntimeUnitDir holds the drop-ins that last until the next boot.
	RuntimeUnitDir = "/run/systemd/system"
	// WantsDir holds a link to each enabled unit.
	WantsDir = UnitDir + "/multi-user.target.wants"
)

// PathVariable is the search path of every process on a host.
const PathVariable = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Machine is what a host needs to boot.
type Machine struct {
	Hostname string
	Address  netip.Prefix
	// Programs maps a name in BinDir to the file outside the host.
	Programs map[string]string
	// SSHD is the path of OpenSSH's server, or empty for the built-in one.
	SSHD string
}

// Bootstrap is what a distribution would learn from its join token, and what the lab leaves out to
// save CPU.
type Bootstrap struct {
	// EtcdFlags tell an etcd with no data which cluster to form or join.
	EtcdFlags   []string
	APIServer   bool
	RBAC        bool
	Controllers bool
}

// Load reads one of the lab's JSON files.
func Load[T any](path string) (T, error) {
	var value T
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}

// RequireHost ends the program unless it runs on a lab host: stand-ins delete files at real paths.
func RequireHost() {
	if _, err := os.Stat(MachineFile); err != nil {
		fmt.Fprintf(os.Stderr, "%s runs only on a lab host\n", os.Args[0])
		os.Exit(1)
	}
}
