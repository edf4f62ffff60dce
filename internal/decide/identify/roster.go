package identify

import "github.com/unseat/unseat/internal/model/observed"

// rosterNotes finds where the distribution's map of voters differs from a row. The map follows etcd
// with a lag, so it explains and never decides.
func rosterNotes(row observed.Row, snapshot observed.Snapshot) (notes []observed.Note) {
	roster := snapshot.Roster
	if roster == nil {
		return nil
	}
	switch address, listed := roster.Voters[row.MemberID()]; {
	case row.Member == nil || row.Member.Learner:
	case !listed:
		notes = append(notes, observed.Note{Kind: observed.RosterLacksMember, Roster: roster.Object})
	case !row.Member.PeerAddresses().Has(address):
		notes = append(notes, observed.Note{Kind: observed.RosterHasOtherAddress, Roster: roster.Object, Address: address})
	}
	if id := roster.VoterAt(row.Addresses()); id != 0 && !snapshot.Etcd.Has(id) {
		notes = append(notes, observed.Note{Kind: observed.RosterHasFormerMember, Roster: roster.Object, MemberID: id})
	}
	return notes
}
