package observed

import (
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// Match is the row that a name leads to.
type Match struct {
	// Row has no member if the name is a worker's, or a member's that is gone.
	Row Row
	// MemberID is that of the row's member, or of the member that is gone.
	MemberID raft.ID
	Evidence op.Remark
}
