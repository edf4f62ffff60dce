package removal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/unseat/unseat/internal/decide/claim"
	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/protocol"
)

// Repoint makes the moves of the plan, which the workflow has cut down to one wave. It proves that each dependant
// works at the new address, and puts back one that does not. What is proved stays, even if the run is undone.
//
// A failure refuses the removal of a host that still serves. With a dead one it is only noted, since nothing more
// can break: the end of the run finds what is left.
func (r Removal) Repoint(ctx context.Context, lastAttempt bool) (report op.Report, err error) {
	api, err := r.apiIfHeld(ctx)
	if err == nil {
		_, err = r.Unchanged(ctx)
	}
	if err != nil {
		return report, err
	}
	m := mover{Removal: r, to: r.Plan.Moves.To, held: r.permit(ctx, api, claim.Check), last: lastAttempt}
	if m.settings, err = r.Cluster.Mover.Settings(ctx, r.Plan.Others); err != nil {
		return report, err
	}
	outcomes := m.moveFiles(ctx, slices.Concat(r.Plan.Moves.Kubelets, r.Plan.Moves.Files))
	for _, setting := range r.Plan.Moves.Settings {
		outcomes = append(outcomes, m.moveSetting(ctx, setting))
	}

	var failures []reason.MoveFailed
	for _, outcome := range outcomes {
		report.Changes, err = append(report.Changes, outcome.changes...), cmp.Or(err, outcome.err)
		if outcome.failure != nil {
			failures = append(failures, *outcome.failure)
		}
	}
	if err == nil && len(failures) > 0 && dependants.TargetOf(r.Plan).Serving {
		return report, reason.Of(reason.RepointFailed{Subject: r.Plan.Subject, Failures: failures, Again: r.Pinned()})
	}
	for _, failure := range failures {
		report.Remarks = append(report.Remarks, failure)
	}
	return report, err
}

// mover is one attempt at one wave.
type mover struct {
	Removal
	to       depend.Endpoint
	settings protocol.Settings
	// held refuses once the run has lost the claim. It is asked before each change, also before one is put back.
	held func() error
	last bool
}

// outcome is how one move ended. An error ends the attempt, and leaves the move to the next one or to another run.
type outcome struct {
	changes []string
	failure *reason.MoveFailed
	err     error
}

func (m mover) notMoved(dependant string, cause error) outcome {
	return outcome{failure: &reason.MoveFailed{Dependant: dependant, To: m.to, Error: cause.Error()}}
}

// failed reports whether an error is the end of a move. One such as a lost connection is worth another attempt.
func (m mover) failed(err error) bool {
	_, definite := errors.AsType[depend.Failure](err)
	_, refused := errors.AsType[*reason.Reason](err)
	return definite || m.last && err != nil && !refused
}

// putBack undoes a move, if this error is the end of it.
func (m mover) putBack(dependant string, cause error, undo func() error) outcome {
	if !m.failed(cause) {
		return outcome{err: cause}
	}
	if err := m.held(); err != nil {
		return outcome{err: err}
	}
	failed := m.notMoved(dependant, cause)
	failed.failure.Changed = true
	if err := undo(); m.failed(err) {
		failed.failure.PutBackError = err.Error()
	} else if err != nil {
		return outcome{err: err}
	}
	return failed
}

// moveFiles moves kubeconfigs side by side, once all their hosts have reached the new address.
func (m mover) moveFiles(ctx context.Context, moves []depend.FileMove) []outcome {
	if len(moves) == 0 {
		return nil
	}
	hosts, outcomes := make([]hostinfo.Host, len(moves)), make([]outcome, len(moves))
	var working sync.WaitGroup
	for i, move := range moves {
		working.Go(func() { hosts[i] = m.Cluster.Mover.ReadKey(ctx, move.Key, m.Plan.Others) })
	}
	working.Wait()
	// For the plan they all got through, so a failure may pass.
	unreached := m.Cluster.Mover.Reach(ctx, hosts, m.to, dependants.MayAnswer(m.Plan))
	for i, host := range hosts {
		if !host.Reached() {
			unreached[i] = errors.New(host.Problem)
		}
		if unreached[i] != nil && !host.Denied && !m.last {
			return []outcome{{err: unreached[i]}}
		}
	}
	for i, move := range moves {
		working.Go(func() { outcomes[i] = m.moveFile(ctx, move, hosts[i], unreached[i]) })
	}
	working.Wait()
	return outcomes
}

func (m mover) moveFile(ctx context.Context, move depend.FileMove, host hostinfo.Host, unreached error) outcome {
	name, servers := move.File+" on "+move.Host, []string{host.APIAddress}
	if move.File != host.APIAddressFile {
		name, servers = "the kubelet on "+move.Host, []string{host.KubeletServer, host.KubeletNextServer}
	}
	uses := func(address string) bool {
		return slices.ContainsFunc(servers, func(server string) bool { return depend.ParseEndpoint(server).Host == address })
	}
	switch {
	case !host.Reached():
		return m.notMoved(name, unreached)
	case !uses(move.From) && !uses(m.to.Host):
		return outcome{} // someone has moved it elsewhere
	case host.Service == nil || host.Authority != m.Plan.Authority:
		return m.notMoved(name, errors.New("its host is no longer part of this cluster"))
	case unreached != nil && !uses(m.to.Host):
		return m.notMoved(name, unreached)
	}

	edit := m.edit(fence.Point, host, move.File)
	edit.Server = m.to.URL()
	// A service that someone has stopped since the plan stays stopped. In a retry, that may have been this step.
	if move.Node != "" && (host.Service.Active || m.Retry) {
		edit.Service = host.Service.Name
	}
	run := func() error {
		_, err := m.Cluster.Mover.Edit(ctx, edit)
		if err == nil && edit.Service != "" {
			err = m.awaitKubelet(ctx, move, edit.Action == fence.Point)
		}
		return err
	}
	if err := m.held(); err != nil {
		return outcome{err: err}
	}
	if err := run(); err != nil {
		edit.Action = fence.PointBack
		return m.putBack(name, err, run)
	}
	return outcome{changes: []string{fmt.Sprintf("pointed %s at %s", name, m.to)}}
}

func (r Removal) edit(action fence.Action, host hostinfo.Host, file string) fence.Edit {
	return fence.Edit{Action: action, Host: host, ClusterID: r.Plan.Membership.ClusterID, Epoch: r.Epoch, File: file}
}

// awaitKubelet waits until a kubelet that has just been restarted renews its Lease, and its Node is Ready. One that
// was not Ready before may have reasons of its own. Nothing is to be proved of one that is back at a dead server.
func (m mover) awaitKubelet(ctx context.Context, move depend.FileMove, moved bool) error {
	if !moved && !dependants.TargetOf(m.Plan).Serving {
		return nil
	}
	var first *time.Time
	renews := false
	for deadline := time.Now().Add(depend.ProofTime); ; {
		renewed, ready, err := m.settings.Heartbeat(ctx, move.Node)
		if err == nil {
			first = cmp.Or(first, &renewed)
			renews = !renewed.Equal(*first)
		}
		switch late := time.Now().After(deadline); {
		case renews && (ready || late && !move.Ready):
			return nil
		case late && err != nil:
			return err
		case late && renews:
			return depend.Overdue("node %s is not Ready", move.Node)
		case late:
			return depend.Overdue("node %s has not renewed its Lease", move.Node)
		}
		if err := background.Pause(ctx, startPoll); err != nil {
			return err
		}
	}
}

func (m mover) moveSetting(ctx context.Context, move depend.SettingMove) outcome {
	name := move.Object.String()
	// This is asked only while the edit is still to be made.
	permit := func() error {
		unreached := m.Cluster.Mover.Reach(ctx, m.Plan.Others, m.to, dependants.MayAnswer(m.Plan))
		switch {
		case slices.Contains(unreached, nil):
			return m.held()
		case m.last:
			return depend.Failure(unreached[0].Error())
		}
		return unreached[0]
	}
	written, err := m.settings.EditSetting(ctx, move, permit)
	if _, rejected := errors.AsType[depend.Failure](err); rejected {
		return m.notMoved(name, err)
	}
	if err == nil {
		err = m.restart(ctx, move, time.Time{}, written)
	}
	switch {
	case err == nil:
		return outcome{changes: settingChanges(move, m.to)}
	case m.failed(err) && len(move.Edits) == 0:
		return m.notMoved(name, err)
	}
	return m.putBack(name, err, func() error { return m.restoreSetting(ctx, move, written) })
}

// restoreSetting takes back a change, and restarts the pods that have started since it was made.
func (m mover) restoreSetting(ctx context.Context, move depend.SettingMove, changed time.Time) error {
	back, err := m.settings.EditSetting(ctx, move.Reversed(), m.held)
	if err != nil || !dependants.TargetOf(m.Plan).Serving {
		return err
	}
	return m.restart(ctx, move.Reversed(), changed, back)
}

// restart replaces the pods that do not have the setting as it now is.
func (m mover) restart(ctx context.Context, move depend.SettingMove, since, written time.Time) error {
	restart := depend.Restart{
		Move: move, Since: since, Written: written, Permit: m.held,
		Leaving: dependants.TargetOf(m.Plan).NodeName(), LeavingDead: m.Plan.KubeletDead,
		Adrift: func(node string) bool { return m.Cluster.Mover.ProxyAdrift(ctx, move.Proxies[node], m.Plan.Others) },
	}
	for _, restart.Workload = range move.Restarts {
		if err := m.settings.Restart(ctx, restart); err != nil {
			return err
		}
	}
	return nil
}

func settingChanges(move depend.SettingMove, to depend.Endpoint) (changes []string) {
	if len(move.Edits) > 0 {
		changes = append(changes, fmt.Sprintf("pointed %s at %s", move.Object, to))
	}
	for _, workload := range move.Restarts {
		changes = append(changes, "restarted the pods of "+workload.String())
	}
	return changes
}
