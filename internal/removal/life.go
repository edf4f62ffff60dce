package removal

import (
	"context"
	"fmt"
	"time"

	"github.com/unseat/unseat/internal/cluster"
)

const (
	// renewalTime outlasts the ten seconds between a kubelet's renewals of its Lease.
	renewalTime = 12 * time.Second
	renewalPoll = time.Second
)

// lifeless refuses a member that shows life on a host which we cannot stop.
func (r Removal) lifeless(ctx context.Context, api API, etcd cluster.Etcd) error {
	if r.Plan.Host == nil && etcd.Condition(r.target()).Alive {
		return r.alive("its member follows the leader")
	}
	return r.unrenewed(ctx, api)
}

// awaitSilence gives a kubelet on a host that we cannot see the time to show life, where
// Kubernetes has not given it up and its pods must not exist twice.
func (r Removal) awaitSilence(ctx context.Context) error {
	if plan := r.Plan; len(plan.Leases) == 0 || plan.Node.Ready == "Unknown" || plan.Drain == nil || !plan.Drain.NeedsHostOff() {
		return nil
	}
	api, err := r.Cluster.API(ctx, r.Plan.Others)
	for deadline := time.Now().Add(renewalTime); err == nil && time.Now().Before(deadline); {
		if err = pause(ctx, renewalPoll); err == nil {
			err = r.unrenewed(ctx, api)
		}
	}
	return err
}

// unrenewed refuses if one of the plan's Leases has been renewed since.
func (r Removal) unrenewed(ctx context.Context, api API) error {
	if len(r.Plan.Leases) == 0 {
		return nil
	}
	now, err := api.Objects(ctx, r.Plan.Subject.Names)
	for _, was := range r.Plan.Leases {
		for _, is := range now.Companions {
			if is.UID == was.UID && is.Renewed.After(was.Renewed) {
				return r.alive(fmt.Sprintf("%s was renewed during this run", is.Object))
			}
		}
	}
	return err
}

func (r Removal) alive(sign string) *cluster.Refusal {
	return cluster.Refuse(cluster.HostAlive, "%s is alive on a host that cannot be stopped from here: %s", r.Plan.Subject, sign).Because(sign).
		Then("Make its host reachable and leave out --gone, or power the host off and run the same command again.")
}
