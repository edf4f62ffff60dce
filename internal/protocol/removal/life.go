package removal

import (
	"context"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
	"github.com/unseat/unseat/internal/protocol"
)

const (
	// renewalTime outlasts the ten seconds between a kubelet's renewals of its Lease.
	renewalTime = 12 * time.Second
	renewalPoll = time.Second
)

// checkNoLife refuses a member that shows life on a host which we cannot stop.
func (r Removal) checkNoLife(ctx context.Context, api protocol.API, etcd observed.Etcd) error {
	if !r.Plan.ControlsHost() && etcd.Condition(r.target()).Alive {
		return r.alive(nil)
	}
	return r.unrenewed(ctx, api)
}

// awaitSilence gives a kubelet on a host that we cannot see the time to show life, where
// Kubernetes has not given it up and its pods must not exist twice.
func (r Removal) awaitSilence(ctx context.Context) error {
	podsAtRisk := r.Plan.Drain != nil && r.Plan.Drain.NeedsHostOff()
	if len(r.Plan.Leases) == 0 || r.Plan.Node.Ready == "Unknown" || !podsAtRisk {
		return nil
	}
	api, err := r.Cluster.Kubernetes.API(ctx, r.Plan.Others)
	for deadline := time.Now().Add(renewalTime); err == nil && time.Now().Before(deadline); {
		if err = background.Pause(ctx, renewalPoll); err == nil {
			err = r.unrenewed(ctx, api)
		}
	}
	return err
}

// unrenewed refuses if one of the plan's Leases has been renewed since.
func (r Removal) unrenewed(ctx context.Context, api protocol.API) error {
	if len(r.Plan.Leases) == 0 {
		return nil
	}
	now, err := api.Objects(ctx, r.Plan.Subject.Names)
	if err != nil {
		return err
	}
	return r.unrenewedIn(now)
}

func (r Removal) unrenewedIn(now observed.Objects) error {
	for _, was := range r.Plan.Leases {
		for _, is := range now.Companions {
			if is.UID == was.UID && is.Renewed.After(was.Renewed) {
				return r.alive(&is.Object)
			}
		}
	}
	return nil
}

// kubeletStillDead reads again whether a kubelet that the plan found dead shows no life. It refuses
// one that does, on a host that nothing will stop.
func (r Removal) kubeletStillDead(ctx context.Context, api protocol.API) (bool, error) {
	if !r.Plan.KubeletDead {
		return false, nil
	}
	now, err := api.Objects(ctx, r.Plan.Subject.Names)
	if err == nil && r.Plan.Machine == nil {
		err = r.unrenewedIn(now)
	}
	return !r.kubeletRenewed(now), err
}

// kubeletRenewed reports whether the Lease of the plan's Node has been written since the plan was made.
func (r Removal) kubeletRenewed(now observed.Objects) bool {
	return r.Plan.Node != nil && slices.ContainsFunc(now.Companions, func(lease k8s.Companion) bool {
		asPlanned := func(was k8s.Object) bool { return was.UID == lease.UID && was.Version == lease.Version }
		return lease.OfNode && lease.For == r.Plan.Node.Name && !lease.Renewed.IsZero() &&
			!slices.ContainsFunc(r.Plan.Objects, asPlanned)
	})
}

// alive refuses a subject that has renewed a Lease or, with none, whose member follows the leader.
func (r Removal) alive(lease *k8s.Object) *reason.Reason {
	return reason.Of(reason.AliveOutOfReach{Subject: r.Plan.Subject, Host: r.HostState(), Lease: lease})
}
