package distro

import (
	_ "embed" // for the shell scripts
	"maps"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/plumbing/shellword"
)

// Shell is a distribution's three .sh files, in POSIX sh with nothing that BusyBox lacks. Each defines all the
// functions that are listed for it, and runs nothing. They may call those of host.sh, manager.sh and processes.sh,
// and read $data (the data dir), $service (the service's name) and $wal (etcd's log, if that was moved).
type Shell struct {
	// Layout is part of both the facts script and the fence's.
	//
	//	present         succeeds on its hosts. It matters for a service whose name others use too
	//	authority       prints the certificate of the cluster's CA
	//	log_path        prints the folder of etcd's write-ahead log, or a file whose first bytes identify the member
	//	main_processes  lists the service's own process, for when the service manager cannot
	//	static_pods     lists the control-plane processes of the given names, if those outlive the service
	//	service_mark    prints a VARIABLE=VALUE that each process has which the service started, if there is one
	Layout string

	// Probe is part of the facts script. It may use facts.sh, and the inputs that [FactsScript] sets.
	//
	//	service_names  lists the names that its service can have, the control plane's first
	//	has_data       succeeds if the data of an installation is there
	//	probe          prints the items etcd-ca, etcd-cert, etcd-key and kubeconfig, and all that Read needs
	Probe string

	// Remove is part of the fence's script. It may use the functions and inputs of package fence.
	//
	//	$alongside  further services, which are stopped and started with that one if they are installed
	//	$agents     services that install and start that one again. They are stopped first
	//	$restarted  true if a pod of the cluster may start the service again
	//	shims       lists the parents of its pods' containers
	//	keep_down   runs on a host that is retired and not wiped, if disabling its service is not enough
	//	wipe_data   deletes the data. Its exit status is ignored
	//	remains     lists what a wipe must delete and is still there
	Remove string
}

var (
	//go:embed host.sh
	hostFunctions string
	//go:embed manager.sh
	serviceFunctions string
	//go:embed processes.sh
	processFunctions string
	//go:embed facts.sh
	factFunctions string
	//go:embed detect.sh
	detection string

	sharedFunctions = hostFunctions + serviceFunctions + processFunctions
)

// Inputs are the variables that a script begins with.
type Inputs map[string]string

// String returns the assignments.
func (i Inputs) String() string {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(i)) {
		lines.WriteString(name + "=" + shellword.Quote(i[name]) + "\n")
	}
	return lines.String()
}

// Hints are where to look, as far as is known before looking. An empty one means the usual place.
type Hints struct{ DataDir, Config, Kubeconfig, WALDir string }

// FactsScript returns the script that reads, in one round trip, all facts of a host that has one of
// the distributions, or none. Where it fits several equally well, the first wins.
func FactsScript(distributions []Distribution, hints Hints) string {
	var (
		names   []string
		loaders strings.Builder
	)
	for _, d := range distributions {
		names = append(names, d.Name)
		// All distributions use the same function names, so each one's are defined only when it is tried.
		loaders.WriteString("load_" + d.Name + "() {\n")
		loaders.WriteString(Inputs{"usual_data": d.DataDir}.String() + d.Shell.Layout + d.Shell.Probe + "}\n")
	}
	inputs := Inputs{
		"distributions":   strings.Join(names, " "),
		"data_hint":       hints.DataDir,
		"config_hint":     hints.Config,
		"kubeconfig_hint": hints.Kubeconfig,
		"wal":             hints.WALDir,
	}
	return inputs.String() + sharedFunctions + factFunctions + loaders.String() + detection
}

// HostFunctions returns the shell functions that any script may call on a host of this distribution.
func (d Distribution) HostFunctions() string { return sharedFunctions + d.Shell.Layout }

// Functions returns the shell functions that the fence's script needs on a host of this distribution.
func (d Distribution) Functions() string {
	return d.HostFunctions() + d.Shell.Remove
}
