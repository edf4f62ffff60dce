package explain

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// Report returns a step's report with its problem worded as what is left, and its remarks as notes.
func (w Writer) Report(report op.Report) op.Report {
	if why, typed := errors.AsType[*reason.Reason](report.Problem); typed {
		report.Left = w.Refusal(why)
	}
	for _, remark := range report.Remarks {
		if _, leftToDo := remark.(reason.HostWorkUndone); leftToDo {
			report.FollowUps = append(report.FollowUps, w.Remark(remark)...)
		} else {
			report.Notes = append(report.Notes, w.Remark(remark)...)
		}
	}
	report.Problem, report.Remarks = nil, nil
	return report
}

func (w Writer) unfinished(subject claims.Subject, again op.Request, cause *op.Refusal) *op.Refusal {
	return say("%s is removed, but %s", subject, cause.Message).Because(cause.Evidence...).
		Then("%s To finish:\n%s", cause.Next, w.RemoveCommand(again))
}

func (w Writer) protocolRefusal(facts reason.Facts) *op.Refusal {
	return cmp.Or(w.beforeLeaveRefusal(facts), w.afterLeaveRefusal(facts), w.recoveryRefusal(facts))
}

func (w Writer) beforeLeaveRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.MembershipDiffers:
		return say("the membership of cluster %s changed during the removal of %s: %s", w.Cluster, f.Subject, f.Changes[0]).
			Because(f.Changes...).Then("If that was meant, start again from fresh facts:\n%s", w.RemoveCommand(f.Again))
	case reason.NoHealthySurvivor:
		return say("no voter of cluster %s other than %s is healthy", w.Cluster, f.Subject).
			Then("Bring the other controllers back, then run the same command again.")
	case reason.AddressNotTakenOver:
		return say("no other controller took the floating address %s over from %s within %s",
			f.Address, f.Subject, time.Duration(f.Waited)).
			Then("Find out from the log of keepalived or kube-vip on the other controllers why they do not take it. " +
				"Then run the same command again.")
	case reason.AliveOutOfReach:
		sign := "its member follows the leader"
		if f.Lease != nil {
			sign = fmt.Sprintf("%s was renewed during this run", f.Lease)
		}
		return say("%s is alive on a host that cannot be stopped from here: %s", f.Subject, sign).Because(sign).
			Then("Make its host reachable and leave out --gone, or power the host off and run the same command again.")
	case reason.UndoGaveUp:
		return say("%s", f.Error).Then("Fix that, then run the same command again.")
	}
	return nil
}

func (w Writer) afterLeaveRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.MemberIsBack:
		return say("%s is a member again, as after a restored backup", f.Subject).Then("Check the cluster.")
	case reason.MemberRejoined:
		return say("member %s has joined at the address of %s", f.Member, f.Subject).
			Then("If the host has rejoined by itself, remove that member too, with --member-id %s.", f.Member.ID)
	case reason.ObjectRecreated:
		return say("%s was made anew, so it is not the one that the plan pinned", f.Object).
			Then("Make sure that nothing still runs on the host.")
	case reason.ObjectHeld:
		finalizers := cmp.Or(strings.Join(f.Object.Finalizers, ", "), "none")
		return say("%s is still there, held by finalizer %s", f.Object, finalizers).
			Then("Find out why the finalizer's controller has not let go. unseat never strips a finalizer.")
	case reason.CleanupGaveUp:
		return say("%s", f.Error).Then("Fix that.")
	case reason.Unfinished:
		left := w.unfinished(f.Subject, f.Again, w.Refusal(f.Cause))
		for _, other := range f.Others {
			worded := w.Refusal(other)
			left.Because(worded.Message).Because(worded.Evidence...)
		}
		return left
	case reason.ReleasesRefused:
		first := w.Refusal(f.Cause)
		for _, other := range f.Others {
			first.Because(w.Refusal(other).Message)
		}
		return first
	}
	return nil
}

func (w Writer) protocolRemark(remark op.Remark) ([]string, bool) {
	var line string
	switch f := remark.(type) {
	case reason.ObjectCameLate:
		line = fmt.Sprintf("%s came after the plan, so it was left; to delete it: %s", f.Object, w.RemoveCommand(f.Again))
	case reason.HostNotRetired:
		action := "retire"
		if f.Wipe {
			action = "wipe"
		}
		line = fmt.Sprintf("could not %s host %s, whose instance its Machine's controller may have destroyed already: %s",
			action, f.Host, w.Failure(f.Failure))
	case reason.BackupsNotPruned:
		line = "older backups may still be there: " + w.Failure(f.Failure)
	case reason.BackupNotDropped:
		line = "this run's backup is still there: " + w.Failure(f.Failure)
	case reason.ForcedPastUndo:
		line = "the undo failed, so a late command may still stop the host, and its node may be cordoned: " +
			w.Failure(f.Failure)
	case reason.ForcedPastRemoval:
		line = riskOfForcing(f.Subject)
	case reason.FreedHold:
		line = f.Hold.String()
	case reason.SpentClaimFreed:
		line = "that member is gone; to clean up after it: " + w.commandToFinish(f.Subject)
	default:
		return nil, false
	}
	return []string{line}, true
}
