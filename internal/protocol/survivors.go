package protocol

import (
	"context"

	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/recovering"
)

// Survivors reads and changes the controllers of a cluster that has lost its quorum.
//
// An error that is a [recovering.Damage] says why data cannot be used.
type Survivors interface {
	// Recover runs a command on a survivor.
	Recover(ctx context.Context, command fence.RecoveryCommand) (recovering.Report, error)
	// ReadLog says how far a member's log goes. The segments are those of a [fence.ReadRecord].
	ReadLog(ctx context.Context, host hostinfo.Host, segments []string) (recovering.Log, error)
	// ReadData reads a member's data in its place, or in the copy that [fence.StopAndCopy] has made.
	ReadData(ctx context.Context, host hostinfo.Host, segments []string, copied bool) (Data, error)
	// FindBackup returns where the backup of a name is, or refuses.
	FindBackup(ctx context.Context, name string, findings observed.Findings) (recovering.Backup, error)
	// ReadBackup reads a backup, and also returns its file's SHA-256.
	ReadBackup(ctx context.Context, backup recovering.Backup) (Data, string, error)
}

// Data is a member's data or a backup, in the worker's hands.
type Data interface {
	Contents() recovering.Contents
	// Found makes it the data of a new membership.
	Found(founding recovering.Founding) error
	// Stage runs a [fence.Stage] with the files of one of the new members. onCopy means that it was read on that host.
	Stage(ctx context.Context, command fence.RecoveryCommand, member raft.ID, onCopy bool) (recovering.Report, error)
	Close()
}

// Lookout watches the hosts that a recovery gives up.
type Lookout interface {
	// CheckLost refuses if one of them shows life, to the worker or to a survivor.
	CheckLost(ctx context.Context, plan recovering.Plan) error
}
