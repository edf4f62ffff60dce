package claims

import (
	"cmp"
	"fmt"
	"time"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
)

// Claim is the cluster's one right to remove something. It never expires, and changes only by
// compare-and-swap. It outlives each removal, so that its epoch never falls and a run that has
// ended can never take it again.
type Claim struct {
	Format int `json:"format,omitempty"`
	// Epoch rises with each holder, and orders their commands on the host.
	Epoch int64 `json:"epoch,omitempty"`
	Hold  *Hold `json:"hold,omitempty"` // nil while the claim is free
	// Retired lists the latest runs that have lost or given up the claim, newest last.
	Retired []Retired `json:"retired,omitempty"`
	// Removed lists the latest subjects that were removed, newest last.
	Removed []Subject `json:"removed,omitempty"`
}

// Hold is one run's possession of the claim.
type Hold struct {
	Holder  Holder    `json:"holder"`
	Since   time.Time `json:"since"`
	Subject Subject   `json:"subject"`
	// Sends holds a token for each removal request that was sent and not definitely rejected.
	// Any of them can still commit.
	Sends []string `json:"sends,omitempty"`
	// Leftovers means that the subject was gone before the hold began.
	Leftovers bool `json:"leftovers,omitempty"`
	// Undoing bars the holder's own late activities from sending.
	Undoing bool `json:"undoing,omitempty"`
	// Host and Node are what may have been stopped and cordoned. The host's fence and an
	// annotation on the Node say whether they were.
	Host *hostinfo.Host `json:"host,omitempty"`
	Node *k8s.Object    `json:"node,omitempty"`
	// Predecessor is the holder from which this one took the claim over.
	Predecessor *Holder `json:"predecessor,omitempty"`
	// WasHealthy means that the member was healthy before any holder touched it, so that an undo awaits it.
	WasHealthy bool `json:"wasHealthy,omitempty"`
	// Join is set if the subject is being joined.
	Join *joining.Join `json:"join,omitempty"`
	// Then is the subject of the operation's next part, for which the claim is kept once this one has ended.
	Then *Subject `json:"then,omitempty"`
}

// Phase says how far a removal has come.
type Phase string

// The phases of a hold.
const (
	Preparing Phase = "preparing"
	Leaving   Phase = "leaving"
	Undoing   Phase = "undoing"
)

// Phase returns how far the holder has come.
func (h Hold) Phase() Phase {
	switch {
	case len(h.Sends) > 0:
		return Leaving
	case h.Undoing:
		return Undoing
	}
	return Preparing
}

// Brief returns the hold without what only an undo needs.
func (h Hold) Brief() Hold {
	h.Host, h.Node, h.Join = nil, nil, nil
	return h
}

// String says who holds the claim, and for what.
func (h Hold) String() string {
	return fmt.Sprintf("%s has held the claim since %s to %s %s, and is %s",
		h.Holder, h.Since.UTC().Format(time.RFC3339), h.Subject.Change.Verb(), h.Subject, h.Phase())
}

// Holder is one round of one workflow run.
type Holder struct {
	Workflow string `json:"workflow"`
	Run      string `json:"run"`
	Round    int    `json:"round,omitempty"` // a run that replans holds the claim anew
	Worker   string `json:"worker,omitempty"`
}

// Is reports whether two holders are the same. Any worker may act for a run.
func (h Holder) Is(other Holder) bool { return h.Run == other.Run && h.Round == other.Round }

// The commands that hold the claim themselves, outside any workflow. A holder has one in place of a workflow's ID.
const (
	RestoreCommand = "unseat restore"
	UnlockCommand  = "unseat unlock"
)

// IsCommand reports whether the holder is such a command, which only ever undoes.
func (h Holder) IsCommand() bool { return h.Workflow == RestoreCommand || h.Workflow == UnlockCommand }

// String names the holder in a message.
func (h Holder) String() string {
	if h.IsCommand() {
		return "the command `" + h.Workflow + "`"
	}
	text := fmt.Sprintf("workflow %s (run %s", h.Workflow, h.Run)
	if h.Worker != "" {
		text += ", on " + h.Worker
	}
	return text + ")"
}

// Retired is a former holder.
type Retired struct {
	Holder Holder `json:"holder"`
	Fate   Fate   `json:"fate"`
}

// Fate is how a holder's hold ended.
type Fate string

// The fates of a holder.
const (
	Released   Fate = "released"   // it gave the claim up
	Superseded Fate = "superseded" // another run took over, with all that there is to undo
	Finished   Fate = "finished"   // its member left, so the claim had done its job
)

// Subject is what a removal removes.
type Subject struct {
	Name     string  `json:"name"`
	MemberID raft.ID `json:"memberID,omitempty"` // zero for a worker, or where the ID is lost
	// Names holds all names of the host and its objects.
	Names  netname.Names `json:"names,omitempty"`
	Change Change        `json:"change,omitempty"`
}

// Is reports whether two removals are of the same thing.
func (s Subject) Is(other Subject) bool {
	if s.MemberID != 0 || other.MemberID != 0 {
		return s.MemberID == other.MemberID
	}
	return s.Names.With(s.Name).Meets(other.Names.With(other.Name))
}

// String names the subject in a message.
func (s Subject) String() string {
	if s.MemberID == 0 || s.Name == "" {
		return cmp.Or(s.Name, "member "+s.MemberID.String())
	}
	return fmt.Sprintf("%s (member %s)", s.Name, s.MemberID)
}
