// Package parse decides what a request means, if it can mean anything.
package parse

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// maxName is the length of the longest DNS name with a port.
const maxName = 260

// machineOptions are the options that apply to Machines with no node.
var machineOptions = []string{
	"machines", "machineSet", "release", "reset", "requireApproval", "approvalTimeout", "dryRun", "drainTimeout",
}

var namespacedName = regexp.MustCompile(`^[a-z0-9][a-z0-9-]{0,62}/[a-z0-9][a-z0-9.-]{0,252}$`)

// Request returns the one thing that a request names, or why the request cannot mean anything.
func Request(r op.Request) (op.Target, *reason.Reason) {
	var why *reason.Reason
	switch target := r.Target().(type) {
	case op.OneHost:
		why = checkHost(r, target)
	case op.SeveralHosts:
		why = checkBatch(r, target)
	case op.Machines:
		why = checkMachines(r, target)
	case op.LostQuorum:
		why = checkRecovery(r)
	}
	if why = cmp.Or(checkJoin(r), why, checkShared(r), checkRepoint(r.Repoint)); why != nil {
		return nil, why
	}
	return r.Target(), nil
}

func checkShared(r op.Request) *reason.Reason {
	odd := func(name string) bool { return len(name) > maxName || strings.ContainsFunc(name, unicode.IsControl) }
	switch {
	case strings.TrimSpace(r.Cluster) == "":
		return breaks(reason.FaultNoCluster)
	case odd(r.Cluster) || odd(r.Host) || slices.ContainsFunc(slices.Concat(r.Hosts, r.Lost), odd):
		return reason.Of(reason.InvalidRequest{Fault: reason.FaultOddName, Limit: maxName})
	case r.ApprovalTimeout < 0 || r.DrainTimeout < 0:
		return breaks(reason.FaultNegativeTimeout)
	}
	return nil
}

func checkHost(r op.Request, host op.OneHost) *reason.Reason {
	switch {
	case len(r.MemberIDs) > 0:
		return breaks(reason.FaultPinsWithoutHosts)
	case r.Release:
		return breaks(reason.FaultReleaseOfHost)
	case strings.TrimSpace(r.Cluster) == "": // an empty request is told of its first field
		return breaks(reason.FaultNoCluster)
	case strings.TrimSpace(host.Name) == "" && host.MemberID == 0:
		return breaks(reason.FaultNoTarget)
	}
	return nil
}

func checkBatch(r op.Request, batch op.SeveralHosts) *reason.Reason {
	switch count := len(batch.Names); {
	case len(batch.MemberIDs) > count || slices.Contains(batch.MemberIDs, 0):
		return breaks(reason.FaultBadPins)
	case r.Host != "" || r.MemberID != 0:
		return breaks(reason.FaultHostAndHosts)
	case count > op.MostHosts:
		return reason.Of(reason.InvalidRequest{Fault: reason.FaultTooManyHosts, Limit: op.MostHosts, Count: count})
	case slices.ContainsFunc(batch.Names, func(host string) bool { return netname.Canonical(host) == "" }):
		return breaks(reason.FaultBlankHost)
	case len(netname.NamesOf(batch.Names...)) < count:
		return breaks(reason.FaultRepeatedHost)
	case len(r.Machines) > 0 || r.MachineSet != "":
		return breaks(reason.FaultHostAndMachines)
	case r.Release:
		return breaks(reason.FaultReleaseOfHost)
	}
	return nil
}

func checkMachines(r op.Request, machines op.Machines) *reason.Reason {
	names := machines.Names
	switch {
	case len(r.MemberIDs) > 0:
		return breaks(reason.FaultPinsWithoutHosts)
	case r.Host != "" || r.MemberID != 0:
		return breaks(reason.FaultHostAndMachines)
	case len(names) > op.MostMachines:
		return reason.Of(reason.InvalidRequest{Fault: reason.FaultTooManyMachines, Limit: op.MostMachines})
	case machines.Set != "" && len(names) > 0:
		return breaks(reason.FaultMachinesAndSet)
	case machines.Set != "":
		names = []string{machines.Set}
	}
	for _, name := range names {
		if !namespacedName.MatchString(netname.Canonical(name)) {
			return reason.Of(reason.InvalidRequest{Fault: reason.FaultBadMachineName, Value: fmt.Sprintf("%.80s", name)})
		}
	}
	for _, option := range r.Options() {
		if !slices.Contains(machineOptions, option.Field) {
			return reason.Of(reason.InvalidRequest{Fault: reason.FaultHostOption, Value: option.Field})
		}
	}
	return nil
}

func breaks(fault reason.RequestFault) *reason.Reason {
	return reason.Of(reason.InvalidRequest{Fault: fault})
}
