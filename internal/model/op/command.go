package op

import (
	"slices"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/shellword"
)

// Option is one field of a request that is set, under both its spellings.
type Option struct {
	Field string // as in JSON
	Flag  string // as on the command line
	Value string // empty for a switch
}

// Options lists the request's fields that are set, other than what it names.
func (r Request) Options() []Option {
	var options []Option
	add := func(set bool, field, flag, value string) {
		if set {
			options = append(options, Option{field, flag, value})
		}
	}
	for _, machine := range netname.NamesOf(r.Machines...) {
		add(true, "machines", "--machine", machine)
	}
	add(r.MachineSet != "", "machineSet", "--machine-set", r.MachineSet)
	add(r.Release, "release", "--release", "")
	for _, id := range r.MemberIDs {
		add(true, "memberIDs", "--member-id", id.String())
	}
	add(r.Gone, "gone", "--gone", "")
	add(r.MemberID != 0, "memberID", "--member-id", r.MemberID.String())
	add(r.Reset, "reset", "--reset", "")
	add(r.AllowSingle, "allowSingle", "--allow-single", "")
	add(r.AllowDegraded, "allowDegraded", "--allow-degraded", "")
	add(r.Replan, "replan", "--replan", "")
	add(r.RequireApproval, "requireApproval", "--require-approval", "")
	add(r.ApprovalTimeout != 0, "approvalTimeout", "--approval-timeout", time.Duration(r.ApprovalTimeout).String())
	add(r.DryRun, "dryRun", "--dry-run", "")
	add(r.NoBackup, "noBackup", "--no-backup", "")
	add(r.DrainTimeout != 0, "drainTimeout", "--drain-timeout", time.Duration(r.DrainTimeout).String())
	add(r.DeleteEmptydirData, "deleteEmptydirData", "--delete-emptydir-data", "")
	add(r.DeleteUnmanagedPods, "deleteUnmanagedPods", "--delete-unmanaged-pods", "")
	return options
}

// Command returns the `unseat remove` line that makes this request, with more flags if given.
func (r Request) Command(selector []string, more ...string) string {
	r.DryRun = false
	hosts := []string{r.Host}
	if r.Batch() {
		hosts, r.MemberID = r.Hosts, 0
	}
	var flags []string
	for _, option := range r.Options() {
		flags = append(flags, option.Flag, option.Value)
	}
	return commandFor("remove", hosts, slices.Concat(selector, flags, more))
}

// RestoreCommand returns the command that puts a host back, if it still is that member's.
func RestoreCommand(host string, id raft.ID, selector []string) string {
	if id != 0 {
		selector = append(slices.Clone(selector), "--member-id", id.String())
	}
	return Command("restore", host, selector...)
}

// Command returns a line that is safe to paste into a shell, whatever a host has called itself.
func Command(verb, host string, flags ...string) string {
	return commandFor(verb, []string{host}, flags)
}

func commandFor(verb string, hosts, flags []string) string {
	words := slices.Concat(hosts, flags)
	if slices.ContainsFunc(hosts, func(host string) bool { return strings.HasPrefix(host, "-") }) {
		words = slices.Concat(flags, []string{"--"}, hosts)
	}
	line := "unseat " + verb
	for _, word := range words {
		if word != "" {
			line += " " + shellword.Quote(word)
		}
	}
	return line
}
