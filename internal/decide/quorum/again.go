package quorum

import "github.com/unseat/unseat/internal/model/raft"

// WorthAskingAgain reports whether a member that stays was only slow, and a second probe could show a quorum.
// One stalled disk write or one busy moment must not refuse a removal, or undo it.
func WorthAskingAgain(views []raft.View, stays func(raft.View) bool) bool {
	slow, quorate, mayCommit, voters := false, false, 0, 0
	for _, view := range views {
		late := view.TimedOut && len(view.Lapses) == 0
		slow, quorate = slow || late && stays(view), quorate || view.Committed
		if late {
			mayCommit++
		}
		voters = max(voters, len(raft.Membership{Members: view.Members}.Voters()))
	}
	return slow && (quorate || mayCommit >= majority(voters))
}
