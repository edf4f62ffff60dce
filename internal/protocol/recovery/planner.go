package recovery

import (
	"context"
	"time"

	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/decide/recovery"
	"github.com/unseat/unseat/internal/host/distro/catalog"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/protocol"
)

// Planner makes the plans of recoveries. It reads the survivors, and has package decide/recovery decide, in turns.
type Planner struct {
	Survivors protocol.Survivors
	Lookout   protocol.Lookout
	Policy    plan.Policy
}

// Plan says what the findings mean for their request.
func (p Planner) Plan(ctx context.Context, findings observed.Findings) (op.Plan, error) {
	if why := p.Policy.Permit(findings.Request); why != nil {
		return op.Plan{}, why
	}
	c := recovery.Case{Findings: findings, Seen: map[string]recovering.Seen{}}
	hosts := c.Controllers()
	if len(hosts) == 0 || byHand(hosts[0]) {
		return op.Plan{}, procedure(findings)
	}
	segments, err := readRecords(ctx, p.Survivors, c)
	if err != nil {
		return op.Plan{}, err
	}
	if unfinished, found := c.Unfinished(time.Now()); found {
		return unfinished, nil
	}
	if why := c.Needed(); why != nil {
		return op.Plan{}, why
	}
	if findings.Request.FromBackup != "" {
		if c.Backup, c.Backed, err = p.readBackup(ctx, c); err != nil {
			return op.Plan{}, err
		}
	}
	if err := p.readData(ctx, c, segments); err != nil {
		return op.Plan{}, err
	}
	planned, why := c.Plan(time.Now())
	switch {
	case why != nil:
		return op.Plan{}, why
	case findings.Request.DryRun: // a run looks before it stops anything
		return planned, p.Lookout.CheckLost(ctx, *planned.Recovery)
	}
	return planned, nil
}

func byHand(host hostinfo.Host) bool {
	distribution, err := catalog.Named(host.Distribution)
	return err != nil || distribution.Recovery != nil
}

// procedure returns the refusal that has the distribution's own procedure, unless something speaks against that too.
func procedure(findings observed.Findings) error {
	choice, why := recovery.Choose(findings, findings.Request.Lost)
	if why != nil {
		return why
	}
	store := findings.Snapshot.Etcd.Store()
	distribution, err := catalog.Named(choice.Survivor.Distribution)
	if err != nil || distribution.Recovery == nil {
		return reason.Of(reason.VoterWithoutService{Host: choice.Survivor.String()})
	}
	return reason.Of(reason.RecoverByHand{
		Store: store, Remains: choice.Remains, FromBackup: findings.Request.FromBackup != "",
		Procedure: distribution.Recovery.For(choice.Survivor), Rejoins: distribution.Recovery.Rejoins,
	})
}

// readRecords notes the record of each controller, and returns the segments of its log by its key.
func readRecords(ctx context.Context, survivors protocol.Survivors, c recovery.Case) (map[string][]string, error) {
	hosts, segments := c.Controllers(), map[string][]string{}
	answers, err := onEach(hosts, func(host hostinfo.Host) (recovering.Report, error) {
		return survivors.Recover(ctx, fence.RecoveryCommand{Action: fence.ReadRecord, Host: host})
	})
	for i, host := range hosts {
		c.Seen[host.Key], segments[host.Key] = recovering.Seen{Record: answers[i].Record}, answers[i].Segments
	}
	return segments, err
}

// readData notes how far each log goes, and the contents of the data that the plan needs whole.
func (p Planner) readData(ctx context.Context, c recovery.Case, segments map[string][]string) error {
	hosts := c.Controllers()
	all, err := onEach(hosts, func(host hostinfo.Host) (seen recovering.Seen, err error) {
		seen = c.Seen[host.Key]
		seen.Log, err = p.Survivors.ReadLog(ctx, host, segments[host.Key])
		if seen.Problem = damageIn(err); seen.Problem != "" {
			err = nil
		}
		return seen, err
	})
	for i, host := range hosts {
		c.Seen[host.Key] = all[i]
	}
	for host, more := c.ToRead(); more && err == nil; host, more = c.ToRead() {
		seen := c.Seen[host.Key]
		var data protocol.Data
		if data, err = readSound(ctx, p.Survivors, host, segments[host.Key], false); err == nil {
			seen.Contents = new(data.Contents())
			data.Close()
		} else if seen.Problem = damageIn(err); seen.Problem != "" {
			err = nil
		}
		c.Seen[host.Key] = seen
	}
	return err
}

func (p Planner) readBackup(ctx context.Context, c recovery.Case) (*recovering.Backup, recovering.Contents, error) {
	backup, err := p.Survivors.FindBackup(ctx, c.Request.FromBackup, c.Findings)
	if err != nil {
		return nil, recovering.Contents{}, err
	}
	data, sum, err := p.Survivors.ReadBackup(ctx, backup)
	if damage := damageIn(err); damage != "" {
		err = reason.Of(reason.BackupDamaged{Path: backup.Path, Damage: damage})
	}
	if err != nil {
		return nil, recovering.Contents{}, err
	}
	defer data.Close()
	backup.SHA256, backup.Revision = sum, data.Contents().Revision
	return &backup, data.Contents(), nil
}
