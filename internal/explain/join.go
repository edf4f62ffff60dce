package explain

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

func (w Writer) joinRefusal(facts reason.Facts) *op.Refusal {
	return cmp.Or(w.newcomerRefusal(facts), w.joinEndingRefusal(facts))
}

func (w Writer) newcomerRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.InvalidJoin:
		return say("%s", joinFault(f)).Then("Correct the request and start it again.")
	case reason.NewcomerNotListed:
		return say("%s is not in the inventory of cluster %s", f.Name, w.Cluster).
			Because("a worker sends the cluster's keys only to hosts that its own inventory lists").
			Then("Add it to the inventory as a controller, then run the same command again.")
	case reason.NewcomerAmbiguous:
		return say("%s is the name of several hosts: %s", f.Name, strings.Join(f.Hosts, ", ")).
			Then("Name the new host by its address.")
	case reason.NewcomerUnreached:
		return say("the new host %s cannot be read", f.Name).Because(f.Problem).
			Then("Fix that, then run the same command again.")
	case reason.NewcomerNotBlank:
		refusal := say("host %s is not blank: it has %s", f.Host, f.Has)
		if f.Removal != nil {
			return refusal.Because("it runs a kubelet of this cluster").
				Then("Remove it and wipe it, then run the same command again:\n%s", w.RemoveCommand(*f.Removal))
		}
		return refusal.Because("nothing shows that this belongs to cluster " + w.Cluster + ", so unseat does not wipe it").
			Then("Check that this is the right host. If so, reset it with its distribution's own command, " +
				"then run the same command again.")
	case reason.NewcomerHasOldData:
		return say("host %s still has the keys and data from its time in cluster %s", f.Host, w.Cluster).
			Because("they are in "+strings.Join(f.Folders, ", ")).
			Then("To wipe them and join the host:\n%s", w.RemoveCommand(f.Again))
	case reason.NewcomerIsMember:
		if f.Old != nil {
			return say("host %s is not new: it is member %s", f.Host, f.Member).
				Then("Name a blank host. Or, to remove %s with no successor:\n%s", f.Old, w.RemoveCommand(f.Instead))
		}
		return say("host %s has the data or the address of member %s", f.Host, f.Member).
			Because(memberState(f.MemberCondition)).
			Then("To remove that member and join the host in its place:\n%s", w.RemoveCommand(f.Instead))
	case reason.NewcomerUnfit:
		return w.unfit(f)
	case reason.JoinNeedsHealthyMembers:
		refusal := say("%s cannot join while another member is not a healthy voter", f.Subject)
		for _, member := range f.Members {
			refusal.Because(memberState(member))
		}
		first := f.Members[0]
		if first.Condition.Health != raft.Dead || len(f.Members) > 1 {
			return refusal.Then("Bring each back, or remove it. To see what is wrong:\n%s", w.DoctorCommand())
		}
		replace := op.Request{Host: cmp.Or(first.Member.Name, first.Member.PeerAddresses().String()), New: f.New}
		replace.MemberID = first.Member.ID
		return refusal.Then("Bring it back, or replace it. If its host is dead for good, add --gone:\n%s",
			w.RemoveCommand(replace))
	case reason.LoneVoterReplaced:
		remove := op.Request{Host: f.Request.Host, AllowSingle: true}
		return say("%s is the only controller of cluster %s", f.Request.Host, w.Cluster).
			Because("what depends on it can only be judged once there is another").
			Then("Join the new host, and then remove the old one:\n%s\n%s",
				w.RemoveCommand(op.Request{New: f.Request.New}), w.RemoveCommand(remove))
	case reason.WorkerReplaced:
		return say("%s is a worker, and unseat joins only controllers", f.Subject).
			Then("Join the new worker with the distribution's own command. To remove the old one:\n%s",
				w.RemoveCommand(op.Request{Host: f.Request.Host, Gone: f.Request.Gone, Reset: f.Request.Reset}))
	}
	return nil
}

func memberState(m reason.MemberCondition) string {
	state := fmt.Sprintf("member %s is %s", m.Member, m.Condition.Health)
	if m.Condition.Health == raft.Unknown {
		state = fmt.Sprintf("the health of member %s is unknown", m.Member)
	}
	switch {
	case m.Member.Learner:
		return state + ", and it has no vote"
	case m.Condition.Reason != "":
		return state + ": " + m.Condition.Reason
	}
	return state
}

func joinFault(f reason.InvalidJoin) string {
	switch f.Fault {
	case reason.FaultStrayOld:
		return "old is for ReplaceController alone, where it takes the place of host"
	case reason.FaultNoNewcomer:
		return f.Value + " is for a join or a replacement, and the request names no new host"
	case reason.FaultBadNewcomer:
		return fmt.Sprintf("the new host is a name or [user@]address[:port], and not %q", f.Value)
	case reason.FaultJoinOfSeveral:
		return "a request with a new host takes neither hosts nor Machines"
	case reason.FaultRemovalOption:
		return f.Value + " is for a removal, and a join removes nothing"
	}
	return string(f.Fault)
}

func (w Writer) unfit(f reason.NewcomerUnfit) *op.Refusal {
	refusal := say("host %s cannot join cluster %s as it is", f.Host, w.Cluster)
	var repairs []string
	add := func(problem, repair string) {
		refusal.Because(problem)
		repairs = english.AppendNew(repairs, []string{repair})
	}
	for _, m := range f.Misfits {
		switch m.Kind {
		case reason.OtherArchitecture:
			add(fmt.Sprintf("it is %s, and %s is %s", m.Has, f.Like, m.Wants), "Use a host that is "+m.Wants+".")
		case reason.OtherVersion:
			add(fmt.Sprintf("it has %s, and %s runs %s", cmp.Or(m.Has, "none of the programs"), f.Like, m.Wants),
				fmt.Sprintf("Install the distribution's programs of version %s on it.", m.Wants))
		case reason.SkewedClock:
			skew, behind := strings.CutPrefix(m.Has, "-")
			side := map[bool]string{true: "behind", false: "ahead of"}[behind]
			add(fmt.Sprintf("its clock is %s %s that of %s", skew, side, f.Like), "Set both clocks by NTP.")
		case reason.NameTaken:
			add(fmt.Sprintf("its name %s is that of %s", m.Has, m.Wants), "Give it a host name of its own.")
		case reason.NameLeftOver:
			add(fmt.Sprintf("its name %s is that of %s, which a former member has left", m.Has, m.Wants),
				"Delete what that member has left:\n"+w.RemoveCommand(op.Request{Host: m.Has}))
		case reason.NoPeerAddress:
			if m.Has != "" {
				add("it does not have its privateAddress "+m.Has, "Correct its privateAddress in the inventory.")
			} else {
				add("it has no route to "+f.Like+" from an address of its own", "Connect it to the controllers' network.")
			}
		case reason.ListedAsWorker:
			add("the inventory lists it as a worker", "Give it a controller's role in the inventory.")
		case reason.NoRoute:
			add(fmt.Sprintf("%s cannot reach %s: %s", m.Blocked.From, m.Blocked.To, m.Blocked.Error),
				"Open those ports between it and the other controllers.")
		case reason.NotKeeperPeer:
			add(fmt.Sprintf("keepalived on %s talks only to %s, so both would take the floating address", f.Like, m.Wants),
				fmt.Sprintf("Add %s to keepalived's unicast peers on each controller, and restart those in turn.", m.Has))
		}
	}
	return refusal.Then("%s\nThen run the same command again.", strings.Join(repairs, "\n"))
}

func (w Writer) joinEndingRefusal(facts reason.Facts) *op.Refusal {
	readLog := func(subject claims.Subject, service string) string {
		return fmt.Sprintf("See why in the log of %s on %s (journalctl -u %[1]s). Fix that, then run the same command again.",
			service, subject)
	}
	switch f := facts.(type) {
	case reason.JoinTimedOut:
		refusal := say("%s has not joined within %s", f.Subject, time.Duration(f.Waited)).
			Because("the run was waiting " + milestone(f.Wait.For))
		if f.Wait.Problem != "" {
			refusal.Because(f.Wait.Problem)
		}
		if f.Service == "" {
			return refusal.Then("Run the same command again, with a longer --join-timeout if the join needs one.")
		}
		return refusal.Then("%s", readLog(f.Subject, f.Service))
	case reason.JoinBrokeDown:
		if f.Failure == "" {
			return say("%s on %s ends again and again", f.Service, f.Subject).Then("%s", readLog(f.Subject, f.Service))
		}
		return say("%s could not join", f.Subject).Because(f.Failure).Then("Fix that, then run the same command again.")
	case reason.LateJoinCommand:
		return say("host %s has seen this join undone, or a later one", f.Host).
			Then("See where the cluster stands:\n%s", w.MembersCommand())
	case reason.JoinNotUndone:
		return say("the join of %s stopped, and could not be undone: %s", f.Subject, f.Undo.Message).
			Because("it stopped because "+f.Stopped.Message).Because(f.Stopped.Evidence...).
			Then("Fix that, then finish the undo:\n%s\nOr, if the host is dead for good, free the claim:\n%s",
				w.Command("restore", f.Subject.Name), w.Command("unlock", "", "--force"))
	case reason.JoinUnfinished:
		return say("%s has joined, but the last step failed: %s", f.Subject, f.Failed.Message).Because(f.Failed.Evidence...).
			Then("Fix that, then finish:\n%s", w.RemoveCommand(f.Again))
	case reason.SuccessorNotJoined:
		w.suggest(f.Failed.Commands...)
		return say("%s is removed, but %s", f.Old, f.Failed.Message).Because(f.Failed.Evidence...).
			Then("%s\nThis command joins the new host, and removes nothing more:\n%s", f.Failed.Next, w.RemoveCommand(f.Again))
	}
	return nil
}

// joinHeld words a claim that is held for a join.
func (w Writer) joinHeld(hold claims.Hold) *op.Refusal {
	refusal, undo := say("%s is being joined by %s", hold.Subject, hold.Holder), w.Command("restore", hold.Subject.Name)
	if refusal.Because(hold.String()); hold.Undoing {
		return refusal.Then("Wait for that run. If it was abandoned, finish its undo:\n%s", undo)
	}
	return refusal.Then("Wait for that run. If it was abandoned, finish it or undo it:\n%s\n%s",
		w.RemoveCommand(op.Request{New: hold.Subject.Name}), undo)
}

func (w Writer) joinRemark(remark op.Remark) ([]string, bool) {
	var text string
	switch r := remark.(type) {
	case reason.NewcomerFits:
		text = fmt.Sprintf("host %s is %s like %s, has a name of its own and the right time, and reaches its peers",
			r.Host, r.Architecture, r.Like)
		if r.Blank {
			text = strings.Replace(text, " is ", " is blank, is ", 1)
		}
	case reason.NewcomerVotes:
		text = fmt.Sprintf("host %s is member %s, which is healthy", r.Host, r.Member)
	case reason.NewcomerLacksKeepalived:
		text = fmt.Sprintf("keepalived is not installed on %s, so it cannot take over %s as %s can", r.Host, r.Addresses,
			r.Like)
	case reason.NewcomerNotInInventory:
		text = fmt.Sprintf("Add host %s to the inventory.", r.Host)
	case reason.JoinLeftToOthers:
		text = fmt.Sprintf("member %s was added by someone else, and stays. To remove it:\n%s",
			r.Member, w.RemoveCommand(op.Request{MemberID: r.Member.ID}))
	default:
		return nil, false
	}
	return []string{text}, true
}
