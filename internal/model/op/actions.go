package op

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/plumbing/english"
)

// Action is one change that a plan makes, in a sentence.
type Action struct {
	Text string
	// Final marks the point of no return, and Destroys the loss of a host's data.
	Final, Destroys bool
}

// Actions lists the changes in the order in which the workflow makes them.
func (p Plan) Actions() []Action {
	var actions []Action
	add := func(applies bool, kind Action, format string, args ...any) {
		if kind.Text = fmt.Sprintf(format, args...); applies && !p.Idle {
			actions = append(actions, kind)
		}
	}
	stop := func(applies bool) {
		if host := p.Host; host != nil && host.Service != nil {
			add(applies, Action{}, "Stop and disable %s on %s.", host.Service.Name, host)
		}
	}
	store := p.Membership.Store()
	add(p.Backup, Action{}, "Back up %s.", store)
	if drain := p.Drain; drain != nil {
		add(drain.Evict == 0, Action{}, "Cordon node %s, which has no pods to evict.", drain.Node)
		add(drain.Evict > 0, Action{}, "Cordon node %s and evict %s.", drain.Node, english.Count(drain.Evict, "pod"))
	}
	add(p.Leads && !p.Membership.SelfBalancing, Action{}, "Hand %s's leadership to a survivor.", store)
	stop(p.Order != LeaveFirst)
	member, _ := p.Membership.Member(p.Subject.MemberID)
	add(p.Goal == RemoveMember, Action{Final: true}, "Remove member %s from %s. This is the point of no return.", member, store)
	stop(p.Order == LeaveFirst)
	wipe := func(applies bool) {
		if host := p.Host; host != nil {
			add(applies && p.Wipe, Action{Destroys: true}, "Wipe %s on %s, with %s.", host.Folders(), host, cmp.Or(host.Wipe.Program, "its distribution's own command"))
		}
	}
	if m := p.Machine; m != nil {
		wipe(true)
		add(!m.Deleting, Action{Destroys: true}, "Delete %s, which destroys its instance. Let it past its drain, and wait until it is gone.", m.Object)
		add(m.Deleting, Action{Destroys: true}, "Let %s, which is being deleted, past its drain, and wait until it and its instance are gone.", m.Object)
	}
	for _, release := range p.Releases {
		add(release.Delete, Action{Destroys: true}, "Delete Machine %s, and remove finalizer %s from %s.", release.Machine, release.Finalizer, release.Holder)
		add(!release.Delete, Action{Final: true}, "Remove finalizer %s from %s.", release.Finalizer, release.Holder)
	}
	var objects []string
	for _, object := range p.Objects {
		objects = append(objects, object.String())
	}
	add(len(objects) > 0, Action{}, "Delete %s.", strings.Join(objects, ", "))
	wipe(p.Machine == nil)
	return actions
}
