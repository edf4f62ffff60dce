package op

// Recurrence is how Temporal can start the same request more than once. The zero value means that it cannot.
type Recurrence string

// The recurrences.
const (
	Retried   Recurrence = "RetryPolicy"
	Cron      Recurrence = "Cron"
	Scheduled Recurrence = "Schedule"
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
func (r Request) Repeatable() bool { return r.DryRun || r.Target().Pinned() }
