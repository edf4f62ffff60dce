package etcd

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/background"
)

// patience is how long a member has to prove its health. It spans one election, which begins up to
// two election time-outs after the leader was last heard.
func (c *Client) patience() time.Duration {
	patience := 2*c.config.Election + 2*time.Second
	if c.config.Lag != nil {
		patience += c.config.Lag().Truncate(time.Second)
	}
	return patience
}

// reproposeAfter is when a proposal is made again. One that went to a leader which has just died
// is never answered.
const reproposeAfter = 700 * time.Millisecond

// probeKey is never stored. Deleting it goes through the log like any write, and leaves nothing behind.
const probeKey = "/unseat/probe"

// patiently makes a call wait for the connection, where it would fail at once.
var patiently = grpc.WaitForReady(true)

// Probe has the member prove its health. Status and /health both pass on a member that is cut off,
// so only a fresh proposal followed by a quorum read counts.
func (c *Client) Probe(ctx context.Context, probe raft.Probe) raft.View {
	deadline := time.Now().Add(c.patience())
	if probe.Brief {
		deadline = deadline.Add(-2*c.config.Election - time.Second)
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	view := c.probe(ctx, probe)
	view.TimedOut = view.Problem != "" && !time.Now().Before(deadline)
	return view
}

func (c *Client) probe(ctx context.Context, probe raft.Probe) (view raft.View) {
	// These share a round trip with the status, which says why they failed if nothing answers.
	proposal := background.Start(func() (*pb.AlarmResponse, error) { return c.propose(ctx, probe) })
	localList := background.Start(func() (*pb.MemberListResponse, error) {
		return c.cluster.MemberList(ctx, &pb.MemberListRequest{}, patiently)
	})
	state, err := c.maintenance.Status(ctx, &pb.StatusRequest{})
	if err != nil && ctx.Err() == nil {
		// gRPC may be reporting an old failure, and in any case only as text. A dial tells.
		conn, dialErr := c.config.Dial(ctx, c.config.Address)
		if dialErr != nil {
			view.Refused, view.Problem = errors.Is(dialErr, remote.ErrRefused), "its etcd cannot be reached: "+c.reason(dialErr)
			return view
		}
		_ = conn.Close()
		if c.config.Lapses != nil {
			if view.Lapses = c.config.Lapses(ctx); len(view.Lapses) > 0 {
				view.Problem = view.Lapses[0].String()
				return view
			}
		}
		c.client.ActiveConnection().ResetConnectBackoff()
		state, err = c.maintenance.Status(ctx, &pb.StatusRequest{}, patiently)
	}
	if err != nil {
		view.Problem = "its etcd does not answer: " + c.reason(err)
		return view
	}
	header := state.GetHeader()
	view.Identity = raft.Identity{ClusterID: raft.ID(header.GetClusterId()), MemberID: raft.ID(header.GetMemberId())}
	view.Leader, view.Revision = raft.ID(state.GetLeader()), header.GetRevision()
	view.Index = int64(state.GetRaftIndex())
	if state.GetIsLearner() {
		return view
	}

	alarms, err := proposal()
	if err == nil {
		view.Alarms = alarmsOf(alarms)
		err = c.read(ctx, &view)
	}
	if err != nil {
		local, _ := localList()
		view.Members, view.Problem = members(local), "its etcd answers, but cannot commit: "+c.reason(err)
	}
	return view
}

// propose returns the alarms once this member has applied a fresh proposal.
func (c *Client) propose(ctx context.Context, probe raft.Probe) (*pb.AlarmResponse, error) {
	return insist(ctx, func() (*pb.AlarmResponse, error) {
		var written error
		var writing sync.WaitGroup
		if !probe.ReadOnly {
			writing.Go(func() { _, written = c.kv.DeleteRange(ctx, &pb.DeleteRangeRequest{Key: []byte(probeKey)}, patiently) })
		}
		alarms, err := c.maintenance.Alarm(ctx, &pb.AlarmRequest{Action: pb.AlarmRequest_GET}, patiently)
		if writing.Wait(); err == nil && len(alarms.GetAlarms()) == 0 {
			err = written // an alarm is the better explanation of a write that failed
		}
		return alarms, err
	})
}

// read makes the quorum read that follows a proposal.
func (c *Client) read(ctx context.Context, view *raft.View) error {
	// The leader may have changed while the proposal waited.
	latest := background.Start(func() (*pb.StatusResponse, error) {
		return c.maintenance.Status(ctx, &pb.StatusRequest{})
	})
	// etcd 3.4 answers from its local copy, which the proposal has just brought up to date.
	list, err := insist(ctx, func() (*pb.MemberListResponse, error) {
		return c.cluster.MemberList(ctx, &pb.MemberListRequest{Linearizable: true})
	})
	state, _ := latest()
	if err != nil {
		return err
	}
	if id := raft.ID(list.GetHeader().GetMemberId()); id != view.Identity.MemberID {
		return fmt.Errorf("member %s answered in its place", id)
	}
	view.Members, view.Leader, view.Committed = members(list), raft.ID(state.GetLeader()), true
	return nil
}

// insist repeats a call that is safe to repeat, without giving up on the earlier tries, and returns
// the first success.
func insist[T any](ctx context.Context, call func() (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	answers := make(chan answer)
	again := time.NewTicker(reproposeAfter)
	defer again.Stop()
	try := func() {
		value, err := call()
		select {
		case answers <- answer{value, err}:
		case <-ctx.Done():
		}
	}
	go try()
	var last answer
	for {
		select {
		case last = <-answers:
			if last.err == nil {
				return last.value, nil
			}
		case <-again.C:
			go try()
		case <-ctx.Done():
			if last.err == nil {
				last.err = ctx.Err()
			}
			return last.value, last.err
		}
	}
}

func alarmsOf(list *pb.AlarmResponse) (alarms []raft.Alarm) {
	for _, alarm := range list.GetAlarms() {
		alarms = append(alarms, raft.Alarm{MemberID: raft.ID(alarm.GetMemberID()), Kind: alarm.GetAlarm().String()})
	}
	return alarms
}

func members(list *pb.MemberListResponse) []raft.Member {
	var converted []raft.Member
	for _, member := range list.GetMembers() {
		converted = append(converted, raft.Member{
			ID: raft.ID(member.GetID()), Name: member.GetName(),
			PeerURLs: member.GetPeerURLs(), ClientURLs: member.GetClientURLs(), Learner: member.GetIsLearner(),
		})
	}
	return converted
}

// reason words an error for an operator.
func (c *Client) reason(err error) string {
	message := status.Convert(err).Message()
	if errors.Is(err, context.DeadlineExceeded) || message == context.DeadlineExceeded.Error() {
		return "no answer in " + c.patience().String()
	}
	return message
}
