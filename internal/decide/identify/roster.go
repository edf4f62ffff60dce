package identify

import (
	"fmt"

	"github.com/unseat/unseat/internal/model/observed"
)

// rosterNotes says where the distribution's map of voters differs from a row. The map follows etcd
// with a lag, so it explains and never decides.
func rosterNotes(row observed.Row, snapshot observed.Snapshot) (lines []string) {
	roster := snapshot.Roster
	if roster == nil {
		return nil
	}
	say := func(format string, args ...any) { lines = append(lines, roster.String()+fmt.Sprintf(format, args...)) }
	switch address, listed := roster.Voters[row.MemberID()]; {
	case row.Member == nil || row.Member.Learner:
	case !listed:
		say(" does not list it, so the API servers do not use it yet")
	case !row.Member.PeerAddresses().Has(address):
		say(" has it at %s", address)
	}
	if id := roster.VoterAt(row.Addresses()); id != 0 && !snapshot.Etcd.Has(id) {
		say(" lists member %s at its address", id)
	}
	return lines
}
