package workflows

import (
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/explain/markdown"
	"github.com/unseat/unseat/internal/model/reason"
)

// Summary is a line of Markdown that labels a run in the Web UI.
func Summary(request Request) string { return markdown.Summary(request) }

// shown is the run as the Web UI shows it.
func (r *run) shown() markdown.Run {
	return markdown.Run{Job: r.job, Subject: r.subject(), Status: r.status, Waiting: r.gate.waiting}
}

func (r *run) writer() explain.Writer {
	return explain.Writer{Cluster: r.job.Request.Cluster, Selector: r.job.Plan.Selector}
}

func (r *run) refuse(facts reason.Facts) *Refusal { return word(r.writer(), reason.Of(facts)) }

// word is the one way from workflow code to the words of a reason.
func word(writer explain.Writer, why *reason.Reason) *Refusal {
	//workflowcheck:ignore (it takes the reflection in JSON for chance; the same facts always give the same words)
	return writer.Refusal(why)
}

// stand records where the run has left the cluster.
func (r *run) stand(side Side, state reason.RunState) {
	if r.job.Plan.Side() == After {
		side = After // the member had left before this run began
	}
	r.status.Result.Side, r.status.Result.State = side, explain.State(state, r.job.Plan.Subject)
}
