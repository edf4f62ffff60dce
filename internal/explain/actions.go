package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// Action is one change that a plan makes, in a sentence.
type Action struct {
	Text string
	// Final marks the point of no return, and Destroys the loss of a host's data.
	Final, Destroys bool
}

// Actions lists the changes that a plan makes, in the order of its steps.
func Actions(plan op.Plan) []Action {
	list := actionList{plan: plan}
	for _, step := range plan.Steps() {
		list.step(step)
	}
	list.editInventory()
	return list.actions
}

type actionList struct {
	plan    op.Plan
	actions []Action
}

func (l *actionList) add(kind Action, format string, args ...any) {
	kind.Text = fmt.Sprintf(format, args...)
	l.actions = append(l.actions, kind)
}

// step adds what one step changes. The claim and the checks are not worth a line.
func (l *actionList) step(step op.Step) {
	plan, store := l.plan, l.plan.Membership.Store()
	switch step {
	case op.Isolate:
		l.stopIf(plan.StopsToIsolate())
		l.add(Action{}, "Disarm the CORRUPT alarm of %s, so that %s takes writes again. "+
			"Its data is corrupt, so no undo starts it again.", plan.Subject, store)
	case op.Repoint:
		l.repoint()
	case op.UpdateSANs:
		l.updateSANs()
	case op.Backup:
		l.add(Action{}, "Back up %s.", store)
	case op.Drain:
		l.drain()
	case op.HandOver:
		if !plan.Membership.SelfBalancing && plan.Health != raft.Unknown {
			l.add(Action{}, "Hand %s's leadership to a survivor.", store)
		}
	case op.StopHost:
		for _, address := range plan.Host.SharedAddresses(plan.Others) {
			l.add(Action{}, "End keepalived or kube-vip on %s, and leave the floating address %s to a survivor.",
				plan.Host, address)
		}
		l.stopIf(plan.Order != op.LeaveFirst)
	case op.EtcdLeave:
		member, _ := plan.Membership.Member(plan.Subject.MemberID)
		l.add(Action{Final: true}, "Remove member %s from %s. This is the point of no return.", member, store)
	case op.DeleteMachine:
		l.stopIf(plan.Order == op.LeaveFirst)
		l.wipeIf(plan.Wipe)
		l.deleteMachine()
	case op.Cleanup:
		hostRemains := plan.Machine == nil
		l.stopIf(hostRemains && plan.Order == op.LeaveFirst)
		l.deleteObjects()
		l.wipeIf(hostRemains && plan.Wipe)
	case op.ReleaseMachine:
		l.release()
	case op.PrepareHost, op.AddLearner, op.StartHost, op.AwaitVote, op.AwaitReady, op.FinishJoin:
		l.joinStep(step)
	case op.StopSurvivors, op.RebuildData, op.ReplaceData, op.StartMembers, op.ResetClaim:
		l.recoveryStep(step)
	}
}

func (l *actionList) drain() {
	switch drain := l.plan.Drain; {
	case drain == nil:
	case drain.Evict == 0:
		l.add(Action{}, "Cordon node %s, which has no pods to evict.", drain.Node)
	default:
		l.add(Action{}, "Cordon node %s and evict %s.", drain.Node, english.Count(drain.Evict, "pod"))
	}
}

func (l *actionList) stopIf(applies bool) {
	if host := l.plan.Host; applies && host != nil && host.Service != nil {
		l.add(Action{}, "Stop and disable %s on %s.", host.Service.Name, host)
	}
}

func (l *actionList) wipeIf(applies bool) {
	if host := l.plan.Host; applies && host != nil {
		program := cmp.Or(host.Wipe.Program, "its distribution's own command")
		l.add(Action{Destroys: true}, "Wipe %s on %s, with %s.", Folders(*host), host, program)
	}
}

func (l *actionList) deleteMachine() {
	format := "Delete %s, which destroys its instance. Let it past its drain, and wait until it is gone."
	if l.plan.Machine.Deleting {
		format = "Let %s, which is being deleted, past its drain, and wait until it and its instance are gone."
	}
	l.add(Action{Destroys: true}, format, l.plan.Machine.Object)
}

func (l *actionList) deleteObjects() {
	var objects []string
	for _, object := range l.plan.Objects {
		objects = append(objects, object.String())
	}
	if len(objects) > 0 {
		l.add(Action{}, "Delete %s.", strings.Join(objects, ", "))
	}
}

func (l *actionList) release() {
	for _, r := range l.plan.Releases {
		if r.Delete {
			l.add(Action{Destroys: true}, "Delete Machine %s, and remove finalizer %s from %s.",
				r.Machine, r.Finalizer, r.Holder)
		} else {
			l.add(Action{Final: true}, "Remove finalizer %s from %s.", r.Finalizer, r.Holder)
		}
	}
}
