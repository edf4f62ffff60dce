package machine

import (
	"regexp"
	"slices"

	"github.com/unseat/unseat/internal/model/k8s"
)

// Instance says whether a Machine has had an instance. "Cannot tell" counts as neither answer.
type Instance string

// The answers.
const (
	NeverHad   Instance = "never had an instance"
	HasOne     Instance = "has an instance"
	CannotTell Instance = "may or may not have an instance"
)

// Providers have no common code for "this can never work", so their words must do. An error about
// access outranks the rest: a provider that cannot look has not seen that nothing is there.
var (
	lastingError = regexp.MustCompile(`(?i)(error|code|status)[ :=]*40[04]\b|not ?found|does not exist|invalid`)
	blindError   = regexp.MustCompile(`(?i)(error|code|status)[ :=]*(40[13]|429|5\d\d)\b|credential|secret|token|unauthori[sz]ed|authenticat|authoriz|authfailure|forbidden|denied|permission|time[d ]*out|deadline|no such host|connection`)
)

// InstanceOf judges a Machine by its own records, and gives the grounds.
func InstanceOf(m k8s.Machine) (Instance, []string) {
	const bare = "it has no provider ID, no address and no Node"
	switch {
	case len(m.Traces) > 0:
		return HasOne, m.Traces
	case m.Unread != "":
		return CannotTell, []string{bare, m.Unread}
	case slices.ContainsFunc(m.Errors, blindError.MatchString):
		return CannotTell, []string{bare, "its provider cannot look, and an instance is made before it is recorded"}
	case m.NotCreated && (m.Failed || m.Deleting):
		return NeverHad, []string{bare, "its provider last said that the instance has not been created"}
	case slices.ContainsFunc(m.Errors, lastingError.MatchString):
		return NeverHad, []string{bare, "its provider rejects its configuration, and a retry cannot change that"}
	}
	return CannotTell, []string{bare, "no lasting error rules an instance out, and one is made before it is recorded"}
}
