package machine

import (
	"regexp"
	"slices"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/reason"
)

// Providers have no common code for "this can never work", so their words must do. An error about
// access outranks the rest: a provider that cannot look has not seen that nothing is there.
var (
	lastingError = regexp.MustCompile(`(?i)(error|code|status)[ :=]*40[04]\b|not ?found|does not exist|invalid`)
	accessError  = regexp.MustCompile(`(?i)(error|code|status)[ :=]*(40[13]|429|5\d\d)\b|credential|secret|token|` +
		`unauthori[sz]ed|authenticat|authoriz|authfailure|forbidden|denied|permission|` +
		`time[d ]*out|deadline|no such host|connection`)
)

// InstanceOf judges a Machine by its own records, and says what decided.
func InstanceOf(m k8s.Machine) (k8s.Instance, k8s.InstanceBasis) {
	switch {
	case len(m.Traces) > 0:
		return k8s.InstanceExists, k8s.BasisTraces
	case m.Unread != "":
		return k8s.InstanceUnknown, k8s.BasisUnread
	case slices.ContainsFunc(m.Errors, accessError.MatchString):
		return k8s.InstanceUnknown, k8s.BasisNoAccess
	case m.NotCreated && (m.Failed || m.Deleting):
		return k8s.InstanceNever, k8s.BasisNotCreated
	case slices.ContainsFunc(m.Errors, lastingError.MatchString):
		return k8s.InstanceNever, k8s.BasisRejected
	}
	return k8s.InstanceUnknown, k8s.BasisNone
}

// stateOf judges a Machine whole, and then cuts it down for showing.
func stateOf(m k8s.Machine) reason.MachineState {
	state := reason.MachineState{Machine: abridged(m), MoreErrors: max(len(m.Errors)-mostQuotes, 0)}
	state.Instance, state.Basis = InstanceOf(m)
	return state
}
