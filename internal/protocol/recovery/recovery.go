// Package recovery has the steps that win back a lost quorum.
//
// The claim is in the lost etcd, so the survivors' own records keep runs apart. The first survivor decides: a run
// takes it before any other, replaces its data before any other's, and undoes nothing elsewhere until that host has
// agreed. So either all survivors end with the new data, or none does.
package recovery

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/unseat/unseat/internal/decide/recovery"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/protocol"
)

// Recovery is one run's recovery. Each step may run twice, late, or beside its own retry.
type Recovery struct {
	Cluster   protocol.Cluster
	Survivors protocol.Survivors
	Lookout   protocol.Lookout
	op.Job
}

func (r Recovery) plan() recovering.Plan { return *r.Plan.Recovery }

// run returns the record that the run's commands go by. One that only finishes an earlier run speaks for that.
func (r Recovery) run() recovering.Record {
	plan := r.plan()
	if plan.Finishes != nil {
		return *plan.Finishes
	}
	return recovering.Record{Epoch: plan.Epoch, Run: r.Holder.Run, Peers: plan.Peers()}
}

func (r Recovery) command(action fence.RecoveryAction, host hostinfo.Host) fence.RecoveryCommand {
	return fence.RecoveryCommand{Action: action, Host: host, Run: r.run(), At: r.plan().At}
}

// onEach calls a function for each host, side by side, and waits for all. A refusal outranks any other error.
func onEach[T any](hosts []hostinfo.Host, call func(hostinfo.Host) (T, error)) ([]T, error) {
	answers, failures := make([]T, len(hosts)), make([]error, len(hosts))
	var calling sync.WaitGroup
	for i, host := range hosts {
		calling.Go(func() { answers[i], failures[i] = call(host) })
	}
	calling.Wait()
	return answers, errors.Join(failures...)
}

// tell runs one action on hosts, and adds what it has changed to a report.
func (r Recovery) tell(
	ctx context.Context, report *op.Report, action fence.RecoveryAction, hosts []hostinfo.Host,
) ([]recovering.Report, error) {
	answers, err := onEach(hosts, func(host hostinfo.Host) (recovering.Report, error) {
		return r.Survivors.Recover(ctx, r.command(action, host))
	})
	for _, answer := range answers {
		report.Changes = append(report.Changes, answer.Changes...)
	}
	return answers, err
}

// Stop takes all survivors, and only then stops them and has each keep a verified copy of its data.
func (r Recovery) Stop(ctx context.Context) (report op.Report, err error) {
	hosts := r.plan().Hosts()
	stillLost := background.Check(func() error { return r.Lookout.CheckLost(ctx, r.plan()) })
	if _, err = r.tell(ctx, &report, fence.Hold, hosts[:1]); err == nil {
		_, err = r.tell(ctx, &report, fence.Hold, hosts[1:])
	}
	if err = errors.Join(err, stillLost()); err == nil {
		_, err = r.tell(ctx, &report, fence.StopAndCopy, hosts)
	}
	return report, err
}

// Rebuild makes the new members' data, and puts it on each survivor beside the old.
func (r Recovery) Rebuild(ctx context.Context) (op.Report, error) {
	plan := r.plan()
	data, err := r.read(ctx)
	if err != nil {
		return op.Report{}, err
	}
	defer data.Close()
	founding := recovery.Founding(r.Job, data.Contents())
	if err := data.Found(founding); err != nil {
		return op.Report{}, err
	}
	_, err = onEach(plan.Hosts(), func(host hostinfo.Host) (recovering.Report, error) {
		member := founding.Members[plan.Index(host.Key)]
		return data.Stage(ctx, r.command(fence.Stage, host), member.ID, host.Key == plan.Source)
	})
	if err != nil {
		return op.Report{}, err
	}
	raised := reason.RevisionRaised{From: data.Contents().Revision, To: founding.Revision}
	return op.Report{Remarks: []op.Remark{raised}}, nil
}

// read returns the data that the plan keeps. A log that has grown shows that the cluster has had a leader since the
// plan, so that another survivor may be the newest now.
func (r Recovery) read(ctx context.Context) (protocol.Data, error) {
	plan := r.plan()
	segments, err := onEach(plan.Hosts(), func(host hostinfo.Host) ([]string, error) {
		planned := plan.Survivor(host.Key)
		answer, err := r.Survivors.Recover(ctx, r.command(fence.ReadRecord, host))
		switch {
		case err != nil:
			return nil, err
		case !answer.Record.SameRun(r.run()):
			return nil, reason.Of(reason.RivalRecovery{Host: host.String()})
		case planned.Problem != "":
			return nil, nil
		}
		log, err := r.Survivors.ReadLog(ctx, host, answer.Segments)
		if damageIn(err) != "" || err == nil && log.Compare(planned.Log) != 0 {
			err = reason.Of(reason.DataMovedOn{What: "the log on " + host.String()})
		}
		return answer.Segments, err
	})
	switch {
	case err != nil:
		return nil, err
	case plan.Backup != nil:
		return r.readBackup(ctx)
	}

	source := plan.Survivor(plan.Source).Host
	data, err := readSound(ctx, r.Survivors, source, segments[plan.Index(plan.Source)], true)
	if damage := damageIn(err); damage != "" {
		// A rival that has taken the host over deletes the copy, which is no damage.
		if _, err = r.Survivors.Recover(ctx, r.command(fence.Hold, source)); err == nil {
			err = reason.Of(reason.SourceDamaged{Host: source.String(), Damage: damage})
		}
	}
	return data, err
}

func (r Recovery) readBackup(ctx context.Context) (protocol.Data, error) {
	backup := *r.plan().Backup
	data, sum, err := r.Survivors.ReadBackup(ctx, backup)
	if err == nil && sum == backup.SHA256 {
		return data, nil
	}
	if err == nil {
		data.Close()
	} else if damageIn(err) == "" {
		return nil, err
	}
	return nil, reason.Of(reason.DataMovedOn{What: "the backup " + backup.Path})
}

// readSound reads a member's data, which counts as damaged if etcd has found that it differs from the others'.
func readSound(
	ctx context.Context, survivors protocol.Survivors, host hostinfo.Host, segments []string, copied bool,
) (protocol.Data, error) {
	data, err := survivors.ReadData(ctx, host, segments, copied)
	if err == nil && slices.Contains(data.Contents().Corrupt, host.Logged.MemberID) {
		data.Close()
		return nil, recovering.Damage("a CORRUPT alarm names its member")
	}
	return data, err
}

func damageIn(err error) string {
	damage, _ := errors.AsType[recovering.Damage](err)
	return string(damage)
}

// Replace replaces the data of the first survivor, if all are ready and the lost are still silent. It is the point of
// no return.
func (r Recovery) Replace(ctx context.Context) (report op.Report, err error) {
	hosts := r.plan().Hosts()
	stillLost := background.Check(func() error { return r.Lookout.CheckLost(ctx, r.plan()) })
	_, err = r.tell(ctx, &report, fence.Confirm, hosts)
	if err = errors.Join(err, stillLost()); err == nil {
		_, err = r.tell(ctx, &report, fence.Commit, hosts[:1])
	}
	return report, err
}

// Undo puts the survivors back as they were, unless the first is past the point of no return.
func (r Recovery) Undo(ctx context.Context) (report op.Report, err error) {
	hosts := r.plan().Hosts()
	answers, err := r.tell(ctx, &report, fence.PutBack, hosts[:1])
	switch {
	case isRival(err):
		report.Standing = op.TakenOver
		return report, nil
	case err != nil:
		return report, err
	case answers[0].Record.State.Committed():
		report.Standing = op.HasReplaced
		return report, nil
	}
	others, err := onEach(hosts[1:], func(host hostinfo.Host) (recovering.Report, error) {
		answer, err := r.Survivors.Recover(ctx, r.command(fence.PutBack, host))
		if isRival(err) {
			err = nil // a later run has it, with all that there is to undo
		}
		return answer, err
	})
	for _, answer := range others {
		report.Changes = append(report.Changes, answer.Changes...)
	}
	report.Standing = op.Undone
	return report, err
}

func isRival(err error) bool {
	why, refused := errors.AsType[*reason.Reason](err)
	if !refused {
		return false
	}
	_, is := why.Facts.(reason.RivalRecovery)
	return is
}
