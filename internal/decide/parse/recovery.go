package parse

import (
	"slices"
	"strings"
	"unicode"

	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// maxPath is the length of the longest path on Linux.
const maxPath = 4096

// recoveryOptions are the options that apply to a recovery.
var recoveryOptions = []string{"fromBackup", "requireApproval", "approvalTimeout", "dryRun"}

func checkRecovery(r op.Request) *reason.Reason {
	stray := func(field string) *reason.Reason { return reason.Of(reason.OptionNotForRecovery{Field: field}) }
	switch count := len(r.Lost); {
	case r.Host != "":
		return stray("host")
	case len(r.Hosts) > 0:
		return stray("hosts")
	case r.Joins():
		return stray("new")
	case count > op.MostHosts:
		return reason.Of(reason.InvalidRequest{Fault: reason.FaultTooManyHosts, Limit: op.MostHosts, Count: count})
	case slices.ContainsFunc(r.Lost, func(host string) bool { return netname.Canonical(host) == "" }):
		return breaks(reason.FaultBlankHost)
	case len(r.FromBackup) > maxPath || strings.ContainsFunc(r.FromBackup, unicode.IsControl):
		return reason.Of(reason.InvalidRequest{Fault: reason.FaultOddName, Limit: maxPath})
	}
	for _, option := range r.Options() {
		if !slices.Contains(recoveryOptions, option.Field) {
			return stray(option.Field)
		}
	}
	return nil
}
