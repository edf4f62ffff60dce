package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
)

// Run is the audit record of one removal.
type Run struct {
	Workflow  string    `json:"workflow"`
	Run       string    `json:"run"`
	StartedBy string    `json:"startedBy,omitempty"`
	Started   time.Time `json:"started"`
	Ended     time.Time `json:"ended,omitzero"`
	// Cancelling means that it was asked to stop, and has not finished undoing.
	Cancelling bool `json:"cancelling,omitempty"`
	// Interrupted means that it has not ended, and that no process is driving it.
	Interrupted bool `json:"interrupted,omitempty"`
	op.Status
	// Next says what a person can do about a run that has not ended.
	Next string `json:"next,omitempty"`
}

const timeLayout = "2006-01-02 15:04:05Z"

// standing says in a word or three how a run stands.
func (r Run) standing() span {
	step := string(cmp.Or(r.Step, "the start"))
	switch {
	case r.Result.Refusal != nil && !r.Ended.IsZero():
		return span{bad, string(r.Result.Refusal.Code)}
	case !r.Ended.IsZero():
		return span{good, string(r.Result.Outcome)}
	case r.Cancelling && !r.Interrupted:
		return span{wary, "cancelling"}
	case r.Step == op.Approve && !r.Cancelling:
		return span{wary, "awaiting approval"}
	case r.Interrupted:
		return span{bad, "interrupted at " + step}
	}
	return span{wary, "running " + step}
}

func (r Run) subject() claims.Subject {
	if r.Request.Batch() {
		return r.Request.Subject()
	}
	return claims.Subject{
		Name: cmp.Or(r.Result.Host, r.Request.Host, r.Request.New), MemberID: cmp.Or(r.Result.MemberID, r.Request.MemberID),
	}
}

// title names a run. One whose input no worker has read, or could read, has only its workflow ID.
func (r Run) title() string {
	if r.Request.Cluster == "" || r.Request.Subject().Name == "" && r.Request.MemberID == 0 {
		return "Workflow " + r.Workflow
	}
	return explain.RunTitle(r.Request, r.subject())
}

// Text is the whole record: who, when, on what evidence, and each change.
func (r Run) Text(style Style) string {
	p := page{style: style}
	result := r.Result
	p.spans(span{strong, r.title() + ": "}, r.standing())
	p.gap()
	var table [][]span
	add := func(label, text string) { table = append(table, []span{{faint, label}, {plain, text}}) }
	add("Run", r.Run+" of workflow "+r.Workflow)
	add("Started", r.Started.UTC().Format(timeLayout)+" by "+cmp.Or(r.StartedBy, "a client that gave no name"))
	if !r.Ended.IsZero() {
		add("Ended", r.Ended.UTC().Format(timeLayout)+", after "+elapsed(r.Ended.Sub(r.Started)))
	}
	if r.Request.DryRun {
		add("Request", explain.Writer{}.RemoveCommand(r.Request, "--dry-run"))
	} else if r.Request.Cluster != "" {
		add("Request", explain.Writer{}.RemoveCommand(r.Request))
	}
	if plan := result.Plan; plan != nil && plan.Digest == r.Request.PlanDigest {
		add("Plan", plan.Digest+", confirmed before the start")
	} else if plan != nil {
		add("Plan", plan.Digest)
	}
	if approval := result.Approval; approval != nil {
		add("Approval", "given by "+approval.Approver+": "+cmp.Or(approval.Reason, "no reason given"))
	}
	p.table("", table)

	if plan := result.Plan; plan != nil {
		p.section(strong, "Evidence", plan.Evidence...)
		p.section(wary, "Warnings", plan.Warnings...)
		p.section(strong, "Members before", texts(plan.Membership.Members)...)
	}
	if result.Membership != nil {
		p.section(strong, "Members after", texts(result.Membership.Members)...)
	}
	p.steps(r.Steps)
	p.effects(result)
	if result.Refusal != nil {
		p.refusal(result.Refusal, result.State)
	}
	if r.Next != "" {
		p.gap()
		p.advice("", r.Next)
	}
	return p.String()
}

func (p *page) steps(steps []op.StepStatus) {
	if len(steps) > 0 {
		p.gap()
		p.line(strong, "Steps")
	}
	for _, step := range steps {
		if !step.Ended.IsZero() {
			p.endedStep(step)
			continue
		}
		p.line(plain, "  ...    %-12s  since %s, attempt %d", step.Step, step.Began.UTC().Format(timeLayout),
			max(step.Attempt, 1))
		if step.LastError != "" {
			p.line(plain, "%slast error: %s", stepIndent, step.LastError)
		}
		p.advice(stepIndent, step.Detail)
	}
}

// Runs is a list of removals, the latest first.
type Runs struct {
	Runs []Run `json:"runs"`
	// Problems names the stores that could not be read.
	Problems []string `json:"problems,omitempty"`
}

// Text is a line for each run, and the way on for those that have not ended.
func (r Runs) Text(style Style) string {
	p := page{style: style}
	if len(r.Runs) == 0 {
		p.line(plain, "No removal has been started.")
	} else {
		table := [][]span{cells(faint, "STARTED", "CLUSTER", "HOST", "MEMBER ID", "RUN", "STATE")}
		for _, run := range r.Runs {
			subject := run.subject()
			started := run.Started.UTC().Format(timeLayout)
			row := cells(plain, started, run.Request.Cluster, subject.Name, subject.MemberID.String(), run.Run)
			table = append(table, append(row, run.standing()))
		}
		p.table("", table)
	}
	for _, run := range r.Runs {
		if run.Next != "" {
			p.gap()
			p.line(strong, "%s: not ended", run.title())
			p.advice("", run.Next)
		}
	}
	p.section(bad, "Not read", r.Problems...)
	return p.String()
}

// Trim keeps the first runs, and all that have not ended. A limit of zero keeps all.
func (r *Runs) Trim(limit int) {
	if limit > 0 && len(r.Runs) > limit {
		ended := func(run Run) bool { return !run.Ended.IsZero() }
		r.Runs = append(r.Runs[:limit], slices.DeleteFunc(r.Runs[limit:], ended)...)
	}
}
