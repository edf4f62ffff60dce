package report

import (
	"cmp"
	"strings"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// Result sums up a run whose plan and steps have been shown. [Refusal] words its refusal.
func Result(style Style, result op.Result) string {
	p := page{style: style}
	subject := claims.Subject{Name: result.Host, MemberID: result.MemberID}
	switch result.Outcome {
	case op.Removed:
		p.line(good, "Removed %s from cluster %s.", subject, result.Cluster)
	case op.AlreadyRemoved:
		p.line(good, "Already removed: %s is not in cluster %s.", subject, result.Cluster)
	case op.Joined:
		p.line(good, "Joined %s to cluster %s.", subject, result.Cluster)
	case op.AlreadyJoined:
		p.line(good, "Already joined: %s is a controller of cluster %s.", subject, result.Cluster)
	case op.Replaced, op.AlreadyReplaced:
		goal := reason.GoalOf(*result.Plan)
		p.line(good, "%s has taken the place of %s in cluster %s.", cmp.Or(goal.Successor, result.Host), subject,
			result.Cluster)
	case op.Recovered:
		p.line(good, "Recovered the quorum of cluster %s.", result.Cluster)
	case op.Planned:
		p.line(plain, "This is only a plan. Nothing was changed.")
		return p.String()
	}
	if result.Membership != nil {
		p.line(plain, "Members now: %s", strings.Join(texts(result.Membership.Members), ", "))
	}
	p.effects(result)
	return p.String()
}

func (p *page) effects(result op.Result) {
	p.section(strong, "Changes", result.Changes...)
	if backup := result.Backup; backup != nil {
		p.section(strong, "Backup", describeBackup(*backup))
	}
	p.section(strong, "Notes", result.Notes...)
	p.section(wary, "Left for you", result.FollowUps...)
	p.patch(result.InventoryPatch)
}

// patch keeps the tabs and line ends of a patch, without which it would not apply.
func (p *page) patch(diff string) {
	if diff == "" {
		return
	}
	p.gap()
	p.line(strong, "The change to the inventory, as a patch")
	for line := range strings.Lines(diff) {
		text := strings.TrimRight(line, "\r\n")
		fields := strings.Split(text, "\t")
		for i, field := range fields {
			fields[i] = Safe(field)
		}
		p.text.WriteString(strings.Join(fields, "\t") + line[len(text):])
	}
}

// Repair reports on a command that changes things outside a run, such as restore or unlock.
func Repair(style Style, done op.Report) string {
	p := page{style: style}
	if len(done.Changes) == 0 {
		p.line(plain, "Nothing was changed.")
	}
	p.section(strong, "Changes", done.Changes...)
	p.section(strong, "Notes", done.Notes...)
	return p.String()
}
