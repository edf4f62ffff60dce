package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// flags has the command line's flag for each option of a request, by the option's name in JSON.
var flags = map[string]string{
	"machines":            "--machine",
	"machineSet":          "--machine-set",
	"release":             "--release",
	"memberIDs":           "--member-id",
	"fromBackup":          "--from-backup",
	"gone":                "--gone",
	"memberID":            "--member-id",
	"reset":               "--reset",
	"allowSingle":         "--allow-single",
	"allowDegraded":       "--allow-degraded",
	"replan":              "--replan",
	"requireApproval":     "--require-approval",
	"approvalTimeout":     "--approval-timeout",
	"dryRun":              "--dry-run",
	"noBackup":            "--no-backup",
	"drainTimeout":        "--drain-timeout",
	"joinTimeout":         "--join-timeout",
	"deleteEmptydirData":  "--delete-emptydir-data",
	"deleteUnmanagedPods": "--delete-unmanaged-pods",
	"repoint":             "--repoint",
	"updateInventory":     "--update-inventory",
}

// Flag returns the command line's flag for an option of a request.
func Flag(option op.Option) string { return flags[option.Field] }

// RemoveCommand returns the `unseat remove`, `join`, `replace` or `recover` line for a request, with any more flags.
func (w Writer) RemoveCommand(request op.Request, more ...string) string {
	request.DryRun = false
	var hosts []string
	switch target := request.Target().(type) {
	case op.OneHost:
		hosts = []string{target.Name}
	case op.SeveralHosts:
		hosts, request.MemberID = target.Names, 0
	}
	var options []string
	for _, option := range request.Options() {
		if option.Field == "repoint" && option.Value != "" {
			options = append(options, Flag(option)+"="+option.Value) // a value that may be left out needs the =
		} else {
			options = append(options, Flag(option), option.Value)
		}
	}
	verb := "remove"
	if request.Joins() {
		verb, hosts = joinWords(request)
	} else if request.Recovers() {
		verb, hosts = "recover", request.Lost
	}
	return w.commandLine(verb, hosts, slices.Concat(w.Selector, options, more))
}

// RestoreCommand returns the line that puts a host back. With a member ID, it does so only for that member.
func (w Writer) RestoreCommand(host string, id raft.ID) string {
	if id == 0 {
		return w.Command("restore", host)
	}
	return w.Command("restore", host, "--member-id", id.String())
}

// MembersCommand returns the line that lists the cluster's members.
func (w Writer) MembersCommand() string { return w.Command("members", "") }

// DoctorCommand returns the line that looks for what is wrong with the cluster.
func (w Writer) DoctorCommand() string { return w.Command("doctor", "") }

// Command returns any `unseat` line for the cluster. The argument, a host or a run, may be empty.
func (w Writer) Command(verb, argument string, more ...string) string {
	return w.commandLine(verb, []string{argument}, slices.Concat(w.Selector, more))
}

// commandLine returns a line that is safe to paste into a shell, whatever a host has called itself.
func (w Writer) commandLine(verb string, arguments, flags []string) string {
	words := slices.Concat(arguments, flags)
	if slices.ContainsFunc(arguments, func(argument string) bool { return strings.HasPrefix(argument, "-") }) {
		words = slices.Concat(flags, []string{"--"}, arguments)
	}
	line := "unseat " + verb + shellWords(words)
	w.suggest(line)
	return line
}

// suggest notes command lines that go into what is being worded.
func (w Writer) suggest(lines ...string) {
	if w.suggested != nil {
		*w.suggested = english.AppendNew(*w.suggested, lines)
	}
}

// noting returns a writer that notes each command line that it makes. One that does so already keeps its list.
func (w Writer) noting() Writer {
	w.suggested = cmp.Or(w.suggested, new([]string))
	return w
}

// suggestedIn returns those of the noted command lines that went into a text. It never returns nil.
func (w Writer) suggestedIn(text ...string) []string {
	whole := strings.Join(text, "\n") + "\n"
	unused := func(line string) bool { return !strings.Contains(whole, line+"\n") }
	return slices.DeleteFunc(append([]string{}, *w.suggested...), unused)
}

// withoutSelector returns a writer whose command lines do not name the cluster.
func (w Writer) withoutSelector() Writer {
	w.Selector = nil
	return w
}
