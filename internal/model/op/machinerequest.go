package op

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/unseat/unseat/internal/model/netname"
)

// OfMachines reports whether the request names Machines, and not a host.
func (r Request) OfMachines() bool { return len(r.Machines) > 0 || r.MachineSet != "" }

// machinesName words what a request of Machines names.
func (r Request) machinesName() string {
	switch names := netname.NamesOf(r.Machines...); {
	case r.MachineSet != "":
		return "the stuck Machines of MachineSet " + netname.Canonical(r.MachineSet)
	case len(names) == 1:
		return "Machine " + names[0]
	default:
		return "Machines " + names.String()
	}
}

// MostMachines is how many Machines one run releases.
const MostMachines = 200

// machinesProblem says why the request's Machines cannot mean anything, or nothing if they can.
func (r Request) machinesProblem() string {
	if !r.OfMachines() {
		if r.Release {
			return "release is for a Machine that has no node: name it with machines or machineSet"
		}
		return ""
	}
	names := r.Machines
	switch {
	case r.Host != "" || r.MemberID != 0 || r.Batch():
		return "a request names a host or Machines, and not both"
	case len(names) > MostMachines:
		return fmt.Sprintf("a request names at most %d Machines", MostMachines)
	case r.MachineSet != "" && len(names) > 0:
		return "a request names Machines or a MachineSet, and not both"
	case r.MachineSet != "":
		names = []string{r.MachineSet}
	}
	for _, name := range names {
		if !namespacedName.MatchString(netname.Canonical(name)) {
			return fmt.Sprintf("a Machine or a MachineSet is named NAMESPACE/NAME, and not %.80q", name)
		}
	}
	for _, option := range r.Options() {
		if !slices.Contains([]string{"machines", "machineSet", "release", "reset", "requireApproval", "approvalTimeout", "dryRun", "drainTimeout"}, option.Field) {
			return option.Field + " is for a host, and means nothing for a Machine that has no node"
		}
	}
	return ""
}

var namespacedName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,62}/[a-z0-9][a-z0-9.-]{0,252}$`)
