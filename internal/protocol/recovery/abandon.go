package recovery

import (
	"context"
	"crypto/rand"

	"github.com/unseat/unseat/internal/decide/recovery"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/protocol"
)

// Abandon undoes, in place of its run, a recovery that holds some of the hosts.
func Abandon(ctx context.Context, survivors protocol.Survivors, findings observed.Findings) (op.Report, error) {
	c := recovery.Case{Findings: findings, Seen: map[string]recovering.Seen{}}
	if _, err := readRecords(ctx, survivors, c); err != nil {
		return op.Report{}, err
	}
	plan, why := c.Abandoned()
	if why != nil {
		return op.Report{}, why
	}
	if len(plan.Survivors) == 0 {
		return op.Report{}, nil
	}
	job := op.Job{Plan: op.Plan{Recovery: &plan}, Holder: claims.Holder{Workflow: claims.RestoreCommand, Run: rand.Text()}}
	report, err := Recovery{Survivors: survivors, Job: job}.Undo(ctx)
	if err == nil && report.Standing != op.Undone {
		err = reason.Of(reason.RecoveryCannotBeUndone{})
	}
	return report, err
}
