package op

import (
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
)

// Target is what a request names: [OneHost], [SeveralHosts], [Machines], a [Newcomer] or a [LostQuorum].
// A [Request] is flat, as it is on the wire, and has fields for them all.
type Target interface {
	// Subject returns what is to be removed, before anything is known of it.
	Subject() claims.Subject
	// Pinned reports whether it can never come to mean a successor of the same name.
	Pinned() bool
}

// Target returns what the request names. Only a valid request is sure to name nothing else besides.
func (r Request) Target() Target {
	switch {
	case r.Recovers():
		return LostQuorum{Lost: r.Lost}
	case len(r.Hosts) > 0:
		return SeveralHosts{Names: r.Hosts, MemberIDs: r.MemberIDs}
	case len(r.Machines) > 0 || r.MachineSet != "":
		return Machines{Names: r.Machines, Set: r.MachineSet}
	case r.Joins() && !r.Replaces():
		return Newcomer{Name: r.New}
	}
	return OneHost{Name: r.Host, MemberID: r.MemberID}
}

// Batch reports whether the target is [SeveralHosts].
func (r Request) Batch() bool {
	_, is := r.Target().(SeveralHosts)
	return is
}

// OfMachines reports whether the target is [Machines].
func (r Request) OfMachines() bool {
	_, is := r.Target().(Machines)
	return is
}

// OneHost is a host by its name, by its member's ID, or by both.
type OneHost struct {
	Name     string
	MemberID raft.ID
}

// Subject implements [Target].
func (h OneHost) Subject() claims.Subject { return claims.Subject{Name: h.Name, MemberID: h.MemberID} }

// Pinned implements [Target].
func (h OneHost) Pinned() bool { return h.MemberID != 0 }

// MostHosts bounds a batch, whose removals share one workflow history.
const MostHosts = 16

// SeveralHosts is a batch. Its member IDs are in no order, and a worker has none.
type SeveralHosts struct {
	Names     []string
	MemberIDs []raft.ID
}

// Subject implements [Target].
func (s SeveralHosts) Subject() claims.Subject {
	return claims.Subject{Name: strings.Join(s.Names, ", ")}
}

// Pinned implements [Target].
func (s SeveralHosts) Pinned() bool {
	return len(slices.Compact(slices.Sorted(slices.Values(s.MemberIDs)))) == len(s.Names)
}

// MostMachines is how many Machines one run releases.
const MostMachines = 200

// Machines is Machines that have no node: those with these names, or the stuck ones of a MachineSet.
type Machines struct {
	Names []string
	Set   string
}

// Subject implements [Target].
func (m Machines) Subject() claims.Subject {
	switch names := netname.NamesOf(m.Names...); {
	case m.Set != "":
		return claims.Subject{Name: "the stuck Machines of MachineSet " + netname.Canonical(m.Set)}
	case len(names) == 1:
		return claims.Subject{Name: "Machine " + names[0]}
	default:
		return claims.Subject{Name: "Machines " + names.String()}
	}
}

// Pinned implements [Target]. A request cannot pin a Machine.
func (Machines) Pinned() bool { return false }
