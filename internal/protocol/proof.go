package protocol

import (
	"errors"
	"time"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

const (
	// ProofLife is how long after the members were asked a stop or a change of membership may still be sent.
	ProofLife = 10 * time.Second
	// slowSurvey is how long a survey may take before it is made again without the silent hosts.
	slowSurvey = 3 * time.Second
)

// Proof is a survey, and when it began. A worker may be paused at any moment, the survey's included.
type Proof struct {
	observed.Etcd
	began time.Time
}

// Prove has the members on these hosts prove their health.
func Prove(hosts []hostinfo.Host, survey func([]hostinfo.Host) (observed.Etcd, error)) (p Proof, err error) {
	p.began = time.Now()
	if p.Etcd, err = survey(hosts); err != nil || !p.Quorum || p.age() < slowSurvey {
		return p, err
	}
	hosts = lists.Filter(hosts, func(host hostinfo.Host) bool {
		return p.Condition(p.Identities[host.Key].MemberID).Health == raft.Healthy
	})
	p.began = time.Now()
	p.Etcd, err = survey(hosts)
	return p, err
}

// age reads the wall clock too, since the monotonic one stands still while a laptop sleeps.
func (p Proof) age() time.Duration { return max(time.Since(p.began), time.Since(p.began.Round(0))) }

// Fresh is the last check before a stop or a change of membership is sent.
func (p Proof) Fresh() error {
	if p.age() > ProofLife {
		return errors.New("the members' proof of health grew stale before it could be used")
	}
	return nil
}
