package explain

import (
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// DrainLosses returns one line for each kind of loss.
func DrainLosses(losses nodedrain.Losses) []string {
	var lines []string
	if losses.EmptyDirPods.Total > 0 {
		lines = append(lines, "the emptyDir data of "+drainNames("pod", losses.EmptyDirPods)+" will be lost")
	}
	if losses.UnmanagedPods.Total > 0 {
		lines = append(lines, "no controller will replace "+drainNames("pod", losses.UnmanagedPods))
	}
	return onDrainedNode(losses.Node, lines)
}

// DrainBlockers returns one line for each thing that holds a drain of the node now.
func DrainBlockers(f nodedrain.Forecast) []string {
	return onDrainedNode(f.Node, drainItems(f.Blockers, "blocker", blockerLine))
}

// DrainWarnings returns the blockers, then one line for each thing to know before the drain. It leaves out the losses.
func DrainWarnings(f nodedrain.Forecast) []string {
	lines := drainItems(f.Returning, "returning owner", returnerLine)
	lines = append(lines, drainItems(f.Finalizers, "finalizer", func(h nodedrain.Finalizers) string {
		return fmt.Sprintf("pod %s has finalizer %s, which the drain waits for and never removes", h.Pod, h.Finalizers)
	})...)
	if f.NodeFinalizers != "" {
		lines = append(lines, fmt.Sprintf("the Node has finalizer %s, which can hold up its deletion", f.NodeFinalizers))
	}
	lines = append(lines, drainItems(f.LocalVolumes, "local volume", func(v nodedrain.Volume) string {
		return fmt.Sprintf("volume %s (claim %s) is local: its data stays on this host, "+
			"and pod %s cannot take it elsewhere", v.Volume, v.Claim, v.Pod)
	})...)
	if f.StatefulPods.Total > 0 {
		lines = append(lines, fmt.Sprintf("the kubelet is dead, so %s can start elsewhere only after the removal; "+
			"if the host still runs, there will be two of each", drainNames("StatefulSet pod", f.StatefulPods)))
	}
	lines = append(lines, drainItems(f.AttachedVolumes, "attached volume", func(v nodedrain.Volume) string {
		return fmt.Sprintf("the kubelet is dead, so volume %s (claim %s, pod %s) is detached without an unmount; "+
			"if the host still writes to it, its data can be damaged", v.Volume, v.Claim, v.Pod)
	})...)
	return append(DrainBlockers(f), onDrainedNode(f.Node, lines)...)
}

// DrainSummary says in one line how far a drain has come.
func DrainSummary(p nodedrain.Progress) string {
	var text string
	switch {
	case p.NodeGone:
		text = "the Node is gone, so there is nothing to drain"
	case p.Done && p.Total == 0:
		text = "no pods to evict"
	case p.Done:
		text = english.Count(p.Total, "pod") + " evicted"
	default:
		text = fmt.Sprintf("%d of %s evicted", p.Total-p.Waiting, english.Count(p.Total, "pod"))
		if p.Stopping > 0 && !p.KubeletDead {
			text += fmt.Sprintf(", %d still stopping", p.Stopping)
		}
		if len(p.Blockers.Items) > 0 && p.Blockers.Items[0].Kind != nodedrain.PodStopping {
			text += "; " + blockerLine(p.Blockers.Items[0])
		}
	}
	return "node " + p.Node + ": " + text
}

// DrainLines lists a drain's blockers, then its notes. The text changes only when the facts do.
func DrainLines(p nodedrain.Progress) []string {
	lines := drainItems(p.Blockers, "blocker", blockerLine)
	lines = append(lines, drainItems(p.Returning, "returning owner", returnerLine)...)
	if p.KubeletDead && p.Stopping > 0 {
		lines = append(lines, fmt.Sprintf("the kubelet is dead, so the drain does not wait for %s to stop",
			english.Count(p.Stopping, "evicted pod")))
	}
	return onDrainedNode(p.Node, lines)
}

// blockerLine says what is held, and by what.
func blockerLine(b nodedrain.Blocker) string {
	var budgets []string
	for _, budget := range b.Budgets {
		budgets = append(budgets, fmt.Sprintf("%s (%d of %d pods healthy, %d needed, %s allowed)",
			budget.Name, budget.Healthy, budget.Expected, budget.Needed, english.Count(int(budget.Allowed), "disruption")))
	}
	pods, budget, detail := drainNames("pod", b.Pods), strings.Join(budgets, " and "), ""
	if b.Detail != "" {
		detail = ": " + b.Detail
	}
	switch b.Kind {
	case nodedrain.Uncordoned:
		return "it was uncordoned during the drain, so evicted pods can come back"
	case nodedrain.BudgetsOverlap:
		return fmt.Sprintf("budgets %s overlap on %s; Kubernetes evicts no pod that has more than one", budget, pods)
	case nodedrain.BudgetExhausted:
		return fmt.Sprintf("budget %s holds %s%s", budget, pods, detail)
	case nodedrain.BudgetStale:
		return fmt.Sprintf("budget %s holds %s until the controller manager has processed its latest change", budget, pods)
	case nodedrain.EvictionRefused:
		return fmt.Sprintf("the API server refuses to evict %s%s", pods, detail)
	case nodedrain.EvictionPending:
		return "the API server has not yet confirmed the eviction of " + pods
	case nodedrain.Finalizer:
		return fmt.Sprintf("finalizer %s holds %s", b.Detail, pods)
	case nodedrain.PodOverdue:
		return fmt.Sprintf("the grace period is over, and the kubelet has not confirmed the end of %s%s", pods, detail)
	case nodedrain.PodStopping:
		return fmt.Sprintf("waiting for %s to stop, within a grace period of %s", pods, b.Detail)
	case nodedrain.VolumeAttached:
		return fmt.Sprintf("volume %s is still attached%s", b.Volume, detail)
	}
	return fmt.Sprintf("%s: %s%s", b.Kind, pods, detail)
}

// returnerLine names an owner and its way past the cordon, and says what becomes of its pod.
func returnerLine(r nodedrain.Returner) string {
	text := fmt.Sprintf("%s can return through %s; pod %s is evicted once, and a replacement that lands here",
		r.Owner, r.Through, r.Pod)
	if r.Returned {
		text = fmt.Sprintf("%s keeps returning through %s; pod %s", r.Owner, r.Through, r.Pod)
	}
	text += " goes down with the node"
	if r.Budget != "" {
		text += ", although budget " + r.Budget + " counts on it"
	}
	return text
}

// drainItems words each item of a list, and counts those that it leaves out.
func drainItems[T any](list nodedrain.List[T], noun string, line func(T) string) (lines []string) {
	for _, item := range list.Items {
		lines = append(lines, line(item))
	}
	if more := list.Total - len(list.Items); more > 0 {
		lines = append(lines, "and "+english.Count(more, "more "+noun))
	}
	return lines
}

func onDrainedNode(node string, lines []string) []string {
	for i, line := range lines {
		lines[i] = "node " + node + ": " + line
	}
	return lines
}

func drainNames(noun string, list nodedrain.List[string]) string {
	if list.Total > 1 {
		noun += "s"
	}
	text := noun + " " + strings.Join(list.Items, ", ")
	if more := list.Total - len(list.Items); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
