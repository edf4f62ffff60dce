package report

import (
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/cluster"
)

// Plan says what a removal will do, on what grounds, and at what risk.
func Plan(style Style, plan cluster.Plan) string {
	p := page{style: style}
	p.spans(span{strong, "Plan: " + Goal(plan)}, span{faint, "  (digest " + plan.Digest + ")"})
	p.section(strong, "Evidence", plan.Evidence...)
	if steps := actions(plan); len(steps) > 0 {
		p.gap()
		p.line(strong, "Steps")
		for i, step := range steps {
			p.line(step.tone, "  %d. %s", i+1, step.text)
		}
	}
	if plan.Goal == cluster.RemoveMember {
		p.gap()
		p.line(strong, "Quorum")
		p.line(plain, "  now:    %s", plan.Before)
		p.line(toleranceTone(plan.After), "  after:  %s", plan.After)
	}
	p.section(wary, "Warnings", plan.Warnings...)
	return p.String()
}

// Goal says in a few words what a plan is for, as in "remove cp3 (member c3) from cluster prod".
func Goal(plan cluster.Plan) string {
	switch {
	case plan.Idle:
		return fmt.Sprintf("nothing to do; %s has left cluster %s", plan.Subject, plan.Cluster)
	case plan.Goal == cluster.CleanUp:
		return fmt.Sprintf("clean up after %s, which has left cluster %s", plan.Subject, plan.Cluster)
	case plan.Goal == cluster.RemoveWorker:
		return fmt.Sprintf("remove worker %s from cluster %s", plan.Subject, plan.Cluster)
	}
	return fmt.Sprintf("remove %s from cluster %s", plan.Subject, plan.Cluster)
}

// Question asks for consent to a plan.
func Question(plan cluster.Plan) string {
	goal := Goal(plan)
	if plan.Wipe {
		goal += ", and wipe the host"
	}
	return Safe(strings.ToUpper(goal[:1]) + goal[1:] + "?")
}

// actions lists the changes in the order in which the workflow makes them.
func actions(plan cluster.Plan) []span {
	var steps []span
	add := func(applies bool, t tone, format string, args ...any) {
		if applies && !plan.Idle {
			steps = append(steps, span{t, fmt.Sprintf(format, args...)})
		}
	}
	stop := func(applies bool) {
		if host := plan.Host; host != nil && host.Service != nil {
			add(applies, plain, "Stop and disable %s on %s.", host.Service.Name, host)
		}
	}
	add(plan.Backup, plain, "Back up etcd.")
	if drain := plan.Drain; drain != nil {
		add(drain.Evict == 0, plain, "Cordon node %s, which has no pods to evict.", drain.Node)
		add(drain.Evict > 0, plain, "Cordon node %s and evict %s.", drain.Node, count(drain.Evict, "pod"))
	}
	add(plan.Leads, plain, "Hand etcd's leadership to a survivor.")
	stop(plan.Order != cluster.LeaveFirst)
	member, _ := plan.Membership.Member(plan.Subject.MemberID)
	add(plan.Goal == cluster.RemoveMember, strong, "Remove member %s from etcd. This is the point of no return.", member)
	stop(plan.Order == cluster.LeaveFirst)
	add(len(plan.Objects) > 0, plain, "Delete %s.", strings.Join(texts(plan.Objects), ", "))
	if host := plan.Host; host != nil {
		add(plan.Wipe, bad, "Wipe %s on %s.", host.DataDir, host)
	}
	return steps
}

func toleranceTone(tolerance cluster.Tolerance) tone {
	switch {
	case tolerance.Spare < 0:
		return bad
	case tolerance.Spare == 0:
		return wary
	}
	return plain
}
