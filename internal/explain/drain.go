package explain

import (
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/printable"
)

func (w Writer) drainRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.DrainLoses:
		again := w.RemoveCommand(f.Again, consentFlags(f.Losses)...)
		return say("draining node %s would lose data or pods", f.Losses.Node).Because(DrainLosses(f.Losses)...).
			Then("Move them first, or consent:\n%s", again)
	case reason.DrainStuck:
		return say("the drain is blocked on %s", DrainSummary(f.Progress)).Because(DrainLines(f.Progress)...).
			Then("Clear what holds node %s, or give it more time with --drain-timeout:\n%s",
				f.Progress.Node, w.RemoveCommand(f.Again))
	case reason.PodsAfterDrain:
		return say("a budget protects pods that came to node %s after its drain", f.Left.Node).
			Because(DrainBlockers(f.Left)...).Then("To drain the node again:\n%s", w.RemoveCommand(f.Again))
	case reason.DrainedNodeReplaced:
		return say("node %s is no longer the one that the plan pinned", f.Node).
			Then("Start again from fresh facts:\n%s", w.RemoveCommand(f.Again))
	}
	return nil
}

func (w Writer) drainRemark(remark op.Remark) ([]string, bool) {
	switch r := remark.(type) {
	case reason.DrainForecast:
		return append(DrainLosses(r.Forecast.Losses()), DrainWarnings(r.Forecast)...), true
	default:
		return nil, false
	}
}

// consentFlags returns the flags that agree to these losses.
func consentFlags(losses nodedrain.Losses) (flags []string) {
	if losses.EmptyDirPods.Total > 0 {
		flags = append(flags, "--delete-emptydir-data")
	}
	if losses.UnmanagedPods.Total > 0 {
		flags = append(flags, "--delete-unmanaged-pods")
	}
	return flags
}

// DrainChanges records what a drain has changed. It has succeeded if it is over.
func DrainChanges(p nodedrain.Progress, over bool) []string {
	verb := "began to drain "
	if over && p.EvictionRejected == "" {
		verb = "drained "
	}
	switch {
	case p.CordonRejected == "":
		return []string{"cordoned and " + verb + DrainSummary(p)}
	case p.Total > p.Waiting:
		return []string{verb + DrainSummary(p)}
	}
	return nil
}

// DrainNotes says what there is to know of a drain that has succeeded.
func DrainNotes(p nodedrain.Progress) []string {
	var rejections []string
	if p.CordonRejected != "" {
		rejections = append(rejections, "its kubelet is dead, so the run went on without a cordon: "+
			printable.Line(p.CordonRejected, longestAnswer))
	}
	if p.EvictionRejected != "" {
		rejections = append(rejections, "its kubelet is dead, so its pods are left to go with the Node: "+
			printable.Line(p.EvictionRejected, longestAnswer))
	}
	return append(DrainLines(p), onDrainedNode(p.Node, rejections)...)
}
