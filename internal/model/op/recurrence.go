package op

import (
	"slices"

	"github.com/unseat/unseat/internal/model/codes"
)

// Recurrence is how Temporal can start the same request more than once. The zero value means that it cannot.
type Recurrence string

// The recurrences, each worded to follow "started by".
const (
	Retried   Recurrence = "a retry policy"
	Cron      Recurrence = "a cron schedule"
	Scheduled Recurrence = "a Temporal Schedule"
)

// ScheduledByAttribute is the search attribute that Temporal sets on each run that a Schedule starts.
const ScheduledByAttribute = "TemporalScheduledById"

// RecurrenceOf tells from the start of a workflow run how it recurs.
func RecurrenceOf(attempt int32, cron string, scheduled bool) Recurrence {
	switch {
	case scheduled:
		return Scheduled
	case cron != "":
		return Cron
	case attempt > 1:
		return Retried
	}
	return ""
}

// Execution names one run of any workflow.
type Execution struct {
	Namespace string `json:"namespace"`
	Workflow  string `json:"workflow"`
	Run       string `json:"run"`
}

// Repeatable reports whether the request can never come to mean a successor of the same name.
func (r Request) Repeatable() bool {
	if r.DryRun || !r.Batch() {
		return r.DryRun || r.MemberID != 0
	}
	return len(slices.Compact(slices.Sorted(slices.Values(r.MemberIDs)))) == len(r.Hosts)
}

// Unpinned refuses a request that is not repeatable, in a workflow that recurs. That workflow is
// the removal itself, or the named one among its callers.
func (r Request) Unpinned(how Recurrence, caller string) *Refusal {
	started := "it was started by " + string(how)
	if caller != "" {
		started = "its caller, workflow " + caller + ", was started by " + string(how)
	}
	const once = "start it once, with no schedule and no retry policy."
	if r.OfMachines() {
		return Refuse(codes.BadRequest, "the removal of %s cannot be repeated safely, and %s", r.Subject(), started).
			Because("names get reused, and a request cannot pin a Machine").Then("To go on, " + once)
	}
	pin := "memberID"
	if r.Batch() {
		pin = "memberIDs for all its hosts"
	}
	return Refuse(codes.BadRequest, "the removal of %s must pin %s, because %s", r.Subject(), pin, started).
		Because("names get reused, so a later run would remove a successor of the same name").
		Then("Add %s; a dry run finds them. A worker has no member ID. Or else %s", pin, once)
}
