package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// identityRemark words the remarks of package identify.
func (w Writer) identityRemark(remark op.Remark) ([]string, bool) {
	line := func(format string, args ...any) ([]string, bool) { return []string{fmt.Sprintf(format, args...)}, true }
	switch r := remark.(type) {
	case reason.Identification:
		return identification(r), true
	case reason.LearnerStays:
		return line("member %s is a learner: it does not vote, and it stays", r.Member)
	case reason.UnhealthyMemberStays:
		return line("%s", MemberHealth(r.Member, r.Condition))
	case reason.NameHasNewOwner:
		return line("%s now means member %s, which is left alone", r.Name, r.Member)
	case reason.TakesClaimOver:
		return line("this run takes over: %s", r.Hold)
	case reason.NoSpareVoterLeft:
		return line("afterwards the cluster survives no failure of a voter, until another joins")
	case reason.NamedHostUntouched:
		return line("host %s is neither stopped nor wiped: nothing proves that it is %s", r.Host, r.Subject)
	case reason.NoHostIsWiped:
		return line("nothing is wiped: no host is proved to be that of %s", r.Subject)
	case reason.BackupsLeaveWithHost:
		return line("host %s holds %s backups from earlier runs, which leave the cluster with it: %s",
			r.Host, r.Store, strings.Join(r.Backups, ", "))
	case reason.WipeDeletesSnapshots:
		return line("the wipe deletes the %s snapshots that %s has kept in %s on host %s",
			r.Store, r.Distribution, r.Folder, r.Host)
	case reason.NoServiceToDisable:
		return line("Make sure that nothing starts %s on host %s again: no service was found there to disable.",
			r.Distribution, r.Host)
	case reason.HostKeepsData:
		next := "Wipe them before it is used again."
		if r.Dropped {
			next = "To wipe it, list it in the inventory again and run: " + w.RemoveCommand(*r.Wipe)
		} else if r.Wipe != nil {
			next = "To wipe it, while the inventory still lists it: " + w.RemoveCommand(*r.Wipe)
		}
		return line("Host %s still holds the cluster's keys and data in %s. %s", r.Host, strings.Join(r.Folders, ", "), next)
	case reason.DisksKeepData:
		return line("The disks of %s still hold the cluster's keys and data. Wipe them before the host runs again.", r.Name)
	}
	return nil, false
}

// identification says how a request was tied to its subject.
func identification(i reason.Identification) (lines []string) {
	if i.Pinned != 0 {
		lines = append(lines, "the request pins member "+i.Pinned.String())
	}
	lines = append(lines, hostsSeen(i.Store, i.Hosts...)...)
	if i.ConfiguredAddress != "" {
		lines = append(lines,
			fmt.Sprintf("the host is configured with the peer address %s, which is this member's alone", i.ConfiguredAddress))
	}
	if len(i.PeerAddresses) > 0 {
		lines = append(lines, fmt.Sprintf("the address %s is this member's alone", i.PeerAddresses))
	}
	return slices.Concat(lines, rowsSeen(i.Observations), whyNoMember(i))
}

// whyNoMember says what shows that the subject has no member, or nothing if it has one.
func whyNoMember(i reason.Identification) []string {
	var line string
	switch absent := i.Absent; {
	case i.Worker != nil:
		line = i.Worker.String() + " is a worker's, and no member has its name or address"
	case absent == nil:
		return nil
	case !absent.Quorum:
		line = fmt.Sprintf("the member list of cluster %s, which may be stale, has no member for it", absent.ClusterID)
	case absent.MemberID != 0:
		line = fmt.Sprintf("a quorum read of cluster %s lacks member %s", absent.ClusterID, absent.MemberID)
	default:
		line = fmt.Sprintf("no member of cluster %s can be this host's", absent.ClusterID)
	}
	return []string{line}
}
