package removal

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

const (
	// proofLife is how long after the survivors were asked a stop or a removal may still be sent.
	proofLife = 10 * time.Second
	// slowSurvey is how long a survey may take before it is made again without the silent hosts.
	slowSurvey = 3 * time.Second
)

// proof is a survey, and when it began. A worker may be paused at any moment, the survey's included.
type proof struct {
	observed.Etcd
	began time.Time
}

// prove has the survivors prove their health.
func (r Removal) prove(ctx context.Context) (p proof, err error) {
	p.began = time.Now()
	if p.Etcd, err = r.survey(ctx); err != nil || !p.Quorum || p.age() < slowSurvey {
		return p, err
	}
	r.Plan.Others = slices.DeleteFunc(slices.Clone(r.Plan.Others), func(host hostinfo.Host) bool {
		return p.Condition(p.Identities[host.Key].MemberID).Health != raft.Healthy
	})
	p.began = time.Now()
	p.Etcd, err = r.survey(ctx)
	return p, err
}

// age reads the wall clock too, since the monotonic one stands still while a laptop sleeps.
func (p proof) age() time.Duration { return max(time.Since(p.began), time.Since(p.began.Round(0))) }

// fresh is the last check before a stop or a removal is sent.
func (p proof) fresh() error {
	if p.age() > proofLife {
		return errors.New("the survivors' proof of health grew stale before it could be used")
	}
	return nil
}

// survey asks the survivors, and the target too if its own vote is needed.
func (r Removal) survey(ctx context.Context) (observed.Etcd, error) {
	// A target that we have stopped will not follow, and there is no need to wait for that.
	watch := func(id raft.ID) bool { return id != r.target() || !r.Plan.ControlsHost() }
	etcd, err := r.Cluster.Members.Survey(ctx, r.Plan.Others, watch)
	if err != nil || r.Plan.Order != op.LeaveFirst || !r.Plan.ControlsHost() || !etcd.Has(r.target()) {
		return etcd, err
	}
	// A sick target also stops last, and may be slow to fail a question that nothing rests on.
	if len(quorum.Survivors(etcd, r.target())) > len(etcd.Voters())/2 {
		return etcd, nil
	}
	return r.Cluster.Members.Survey(ctx, r.withTarget(), watch)
}
