package explain

import (
	"fmt"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/shellword"
)

func (w Writer) storeBroken(f reason.StoreBroken) *op.Refusal {
	const (
		again     = "then run the same command again"
		elsewhere = " Or keep the state on another disk, with --state-dir."
	)
	var refusal *op.Refusal
	switch f.Fault {
	case reason.StoreFull:
		refusal = say("the disk of the state folder %s is full: %d MiB are free, and a run needs %d",
			f.Dir, f.Free>>20, f.Needed>>20).Then("Make room there, %s.%s", again, elsewhere)
	case reason.StoreDamaged:
		refusal = say("the store in %s is damaged", f.Dir).
			Then("Move it aside, %s. A new run takes over whatever an unfinished one has left.\nmv %s %s",
				again, shellword.Quote(f.Dir), shellword.Quote(f.Dir+".damaged"))
	default:
		refusal = say("the state folder %s cannot be written", f.Dir).Then("Repair its disk, %s.%s", again, elsewhere)
	}
	if f.Error != "" {
		refusal.Because(f.Error)
	}
	if f.Subject != nil {
		refusal.Next += fmt.Sprintf("\nTo put the host back instead, which needs no store:\n%s",
			w.RestoreCommand(f.Subject.Name, f.Subject.MemberID))
	}
	return refusal
}
