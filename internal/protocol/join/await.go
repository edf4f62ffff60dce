package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/unseat/unseat/internal/decide/admit"
	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/background"
)

const (
	// checkEvery is how often a wait asks the host how its join is going.
	checkEvery = 2 * time.Second
	// slowestPoll bounds the pause of a long wait, as for a machine that has yet to be made.
	slowestPoll = 5 * time.Second
	// mostRestarts is how often the newcomer's service may end during one wait.
	mostRestarts = 3
)

// AwaitVote waits until the newcomer is a healthy voter. Unless the distribution does so, it promotes the learner
// once that has proved its health on its own host.
func (j Join) AwaitVote(ctx context.Context, watch func(joining.Wait)) (report op.Report, err error) {
	err = j.await(ctx, watch, func(join joining.Join) (*joining.Wait, error) {
		seen, wait, err := j.sight(ctx, join)
		switch {
		case err != nil || wait != nil:
			return wait, err
		case admit.Votes(seen.Etcd, seen.member):
			report.Changes = []string{fmt.Sprintf("member %s votes in %s", seen.member, seen.Store())}
			return nil, nil
		case join.Newcomer.Manual() || join.Newcomer.AddsItself:
			return &joining.Wait{For: joining.CaughtUp}, nil
		}
		return &joining.Wait{For: joining.CaughtUp}, j.promote(ctx, seen)
	})
	return report, err
}

// promote sends one request. With a voter down, the newcomer's vote could be one that the quorum needs at once.
func (j Join) promote(ctx context.Context, seen sighting) error {
	if why := admit.Joinable(seen.Etcd, j.Job); why != nil {
		return why
	}
	if _, err := j.advance(ctx, joining.Admitted); err != nil {
		return err
	}
	if err := seen.Fresh(); err != nil {
		return err
	}
	if err := j.Newcomers.Promote(ctx, j.leader(seen), seen.member.ID); !errors.Is(err, raft.ErrRejected) {
		return err
	}
	return nil
}

// AwaitReady waits until the newcomer's API server serves, and its Node is Ready with its labels and taints.
func (j Join) AwaitReady(ctx context.Context, watch func(joining.Wait)) (report op.Report, err error) {
	newcomer := *j.Plan.Join
	var host *hostinfo.Host
	err = j.await(ctx, watch, func(join joining.Join) (*joining.Wait, error) {
		if host == nil {
			seen, wait, err := j.sight(ctx, join)
			if err != nil || wait != nil {
				return wait, err
			}
			host = &seen.host
		}
		// The taints cannot wait for the API server: the Node may be given pods before that.
		node, nodeErr := j.shapeNode(ctx)
		if err := j.Newcomers.Serves(ctx, *host); err != nil {
			*host = j.Newcomers.Read(ctx, *host) // its credentials may be newer than our copy
			return &joining.Wait{For: joining.ServesAPI, Problem: err.Error()}, nil
		}
		if nodeErr != nil || newcomer.Node != nil && (node == nil || newcomer.Node.Ready && !node.Ready) {
			return &joining.Wait{For: joining.NodeReady}, nodeErr
		}
		if !newcomer.Manual() {
			if status, err := j.Newcomers.Tell(ctx, join, fence.Progress); err != nil || status.Busy || status.Failure != "" {
				return &joining.Wait{For: joining.NodeReady, Problem: "its own join has not ended"}, err
			}
		}
		seen, err := j.survey(ctx, *host)
		if err != nil || !admit.Votes(seen.Etcd, seen.member) {
			host = nil
			return &joining.Wait{For: joining.Healthy}, err
		}
		report.Membership = &seen.Membership
		return nil, nil
	})
	if err == nil && newcomer.Node != nil {
		report.Changes = []string{"registered node " + newcomer.Node.Name + ", with its labels and taints"}
	}
	return report, err
}

func (j Join) shapeNode(ctx context.Context) (*joining.Node, error) {
	if j.Plan.Join.Node == nil {
		return nil, nil
	}
	return j.Newcomers.ShapeNode(ctx, j.Plan.Others, *j.Plan.Join.Node)
}

// sight returns a survey in which the newcomer's member has proved its health, or else what is still to come.
func (j Join) sight(ctx context.Context, join joining.Join) (sighting, *joining.Wait, error) {
	seen, err := j.survey(ctx)
	if err == nil {
		err = j.unlessRemoved(join, seen)
	}
	if err == nil && join.MemberID == 0 && seen.member.ID != 0 {
		err = j.noteMember(ctx, seen.member.ID)
	}
	switch {
	case err != nil:
		return seen, nil, err
	case seen.member.ID == 0:
		return seen, &joining.Wait{For: joining.MemberAdded}, nil
	case seen.member.Name == "" && !seen.SelfBalancing:
		return seen, &joining.Wait{For: joining.MemberStarted}, nil
	}
	host := j.Newcomers.Read(ctx, j.hostOf(seen.member))
	if seen, err = j.survey(ctx, host); err != nil {
		return seen, nil, err
	}
	if condition := seen.Condition(seen.member.ID); condition.Health != raft.Healthy {
		return seen, &joining.Wait{For: joining.Healthy, Problem: cmp.Or(host.Problem, condition.Reason)}, nil
	}
	seen.host = host
	return seen, nil, nil
}

// hostOf returns where to log in to the newcomer. One that the plan did not see is found at its member's address.
func (j Join) hostOf(member raft.Member) hostinfo.Host {
	host := j.Plan.Join.Host
	if found := plan.Unlisted(member.PeerAddresses(), j.Plan.Others); !host.Reached() && len(found) > 0 &&
		!host.Listing.Addresses().Meets(member.PeerAddresses()) {
		host = found[0]
		host.Key = host.Listing.Address
	}
	host.Problem, host.DataDir = "", j.Plan.Join.Like.DataDir
	return host
}

// await calls look until it has nothing more to wait for. An error that is not final is only a reason to wait: the
// cluster is expected to falter while its membership changes.
func (j Join) await(
	ctx context.Context, watch func(joining.Wait), look func(joining.Join) (*joining.Wait, error),
) error {
	began, last := time.Now(), joining.Wait{For: joining.MemberAdded}
	host := hostWatch{Join: j, checked: began, restarts: -1}
	for {
		var wait *joining.Wait
		join, err := j.advance(ctx, joining.Claimed)
		if err == nil {
			if wait, err = look(join); err == nil && wait == nil {
				return nil
			}
			err = cmp.Or(host.check(ctx, join), err)
		}
		if _, final := errors.AsType[*reason.Reason](err); final || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
		if last = *cmp.Or(wait, &last); err != nil {
			last.Problem = err.Error()
		}
		watch(last)
		waited := time.Since(began)
		if waited > j.Request.JoinWait() {
			return reason.Of(reason.JoinTimedOut{
				Subject: j.Plan.Subject, Waited: op.Duration(j.Request.JoinWait()), Wait: last, Service: j.service(),
			})
		}
		if err := background.Pause(ctx, min(max(poll, waited/30), slowestPoll)); err != nil {
			return err
		}
	}
}

// hostWatch ends a wait early if the distribution has given up.
type hostWatch struct {
	Join
	checked time.Time
	// restarts is the service's count when the wait began.
	restarts int
}

func (w *hostWatch) check(ctx context.Context, join joining.Join) error {
	if join.Newcomer.Manual() || time.Since(w.checked) < checkEvery {
		return nil
	}
	status, err := w.Newcomers.Tell(ctx, join, fence.Progress)
	if w.checked = time.Now(); err != nil {
		return err
	}
	if w.restarts < 0 {
		w.restarts = status.Restarts
	}
	if status.Failure != "" || status.Restarts-w.restarts >= mostRestarts {
		return reason.Of(reason.JoinBrokeDown{Subject: w.Plan.Subject, Failure: status.Failure, Service: w.service()})
	}
	return nil
}

// service returns the name of the service that we start on the newcomer, if we do.
func (j Join) service() string {
	if newcomer := j.Plan.Join; !newcomer.Manual() && newcomer.Like.Service != nil {
		return newcomer.Like.Service.Name
	}
	return ""
}
