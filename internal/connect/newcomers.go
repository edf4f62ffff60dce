package connect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/decide/parse"
	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/catalog"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/host/inventory"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/store/etcd"
)

const (
	// copyTimeout is for one large file, which passes through this process.
	copyTimeout = 45 * time.Minute
	// changeTimeout outlasts etcd's own, so that its answer is heard.
	changeTimeout = 10 * time.Second
)

// Prepare gives the newcomer its program, keys and configuration, and starts nothing.
func (c *Cluster) Prepare(ctx context.Context, join joining.Join) (report joining.Report, err error) {
	found, err := c.describe(ctx, fence.JoinCommand{Action: fence.Describe, Join: join})
	if err != nil {
		return report, err
	}
	recipe, err := joinerOf(join).Recipe(join, found)
	if err != nil {
		return report, fmt.Errorf("host %s cannot be copied: %w", join.Newcomer.Like, err)
	}
	command := fence.JoinCommand{Action: fence.Lacks, Host: join.Newcomer.Host, Join: join, Large: found["large"]}
	var lacking []byte
	if command.Large != "" {
		if lacking, _, err = c.runJoin(ctx, command, remote.Script{}); err != nil {
			return report, err
		}
	}
	isBreak := func(r rune) bool { return r == '\n' }
	for _, path := range strings.FieldsFunc(join.Newcomer.Program+"\n"+string(lacking), isBreak) {
		copied, err := c.copyFile(ctx, join, path)
		if report.Changes = append(report.Changes, copied...); err != nil {
			return report, err
		}
	}
	command.Action, command.Recipe, command.Large = fence.Prepare, recipe, ""
	_, prepared, err := c.runJoin(ctx, command, remote.Script{})
	prepared.Changes = append(report.Changes, prepared.Changes...)
	return prepared, err
}

// copyFile streams a large file to the newcomer, which keeps it only if it has the same SHA-256 as the original.
func (c *Cluster) copyFile(ctx context.Context, join joining.Join, path string) ([]string, error) {
	source := fence.JoinCommand{Action: fence.Checksum, Host: join.Newcomer.Like, Join: join, Path: path}
	sum, _, err := c.runJoin(ctx, source, remote.Script{})
	if err != nil {
		return nil, err
	}
	reader, writer := io.Pipe()
	defer reader.Close()
	go func() {
		source.Action = fence.Send
		_, _, err := c.runJoin(ctx, source, remote.Script{Stdout: writer, Timeout: copyTimeout})
		writer.CloseWithError(err)
	}()
	sink := fence.JoinCommand{
		Action: fence.Receive, Host: join.Newcomer.Host, Join: join, Path: path, Sum: strings.TrimSpace(string(sum)),
	}
	_, report, err := c.runJoin(ctx, sink, remote.Script{Stdin: reader, Timeout: copyTimeout})
	return report.Changes, err
}

// Start starts the distribution on the newcomer, with a token of that lifetime if it needs one.
func (c *Cluster) Start(ctx context.Context, join joining.Join, lifetime time.Duration) (joining.Report, error) {
	command := fence.JoinCommand{Action: fence.Start, Host: join.Newcomer.Host, Join: join}
	if invitation := joinerOf(join).Invitation; invitation != nil {
		found, err := c.describe(ctx, fence.JoinCommand{Action: fence.Invite, Join: join, Lifetime: lifetime})
		if err == nil {
			command.Files, err = invitation(join, found)
		}
		if err != nil {
			return joining.Report{}, err
		}
	}
	_, report, err := c.runJoin(ctx, command, remote.Script{})
	return report, err
}

// Tell runs on the newcomer an action that needs nothing from another host.
func (c *Cluster) Tell(ctx context.Context, join joining.Join, action fence.JoinAction) (joining.Report, error) {
	command := fence.JoinCommand{Action: action, Host: join.Newcomer.Host, Join: join}
	_, report, err := c.runJoin(ctx, command, remote.Script{})
	return report, err
}

// Revoke revokes the join's tokens through the first of these hosts that can.
func (c *Cluster) Revoke(ctx context.Context, join joining.Join, hosts []hostinfo.Host) (_ []string, err error) {
	if joinerOf(join).Invitation == nil {
		return nil, nil
	}
	for _, host := range hosts {
		var report joining.Report
		_, report, err = c.runJoin(ctx, fence.JoinCommand{Action: fence.Revoke, Host: host, Join: join}, remote.Script{})
		if err == nil {
			return report.Changes, nil
		}
	}
	return nil, err
}

// Inspect asks a host what a join must know of it, beyond its facts.
func (c *Cluster) Inspect(ctx context.Context, host hostinfo.Host, join joining.Join) (joining.System, error) {
	if _, err := c.link(ctx, host); err != nil { // a login would blur the reading of its clock
		return joining.System{}, asRefusal(err)
	}
	asked := time.Now()
	found, err := c.joinItems(ctx, fence.JoinCommand{Action: fence.Inspect, Host: host, Join: join})
	return joinerOf(join).System(found, asked, time.Now()), err
}

// TryRoute returns nil if a host can make a connection.
func (c *Cluster) TryRoute(ctx context.Context, route joining.Route) error {
	l, err := c.link(ctx, route.From)
	if err != nil {
		return err
	}
	conn, err := l.conn.Dial(ctx, route.To)
	switch {
	case err == nil:
		_ = conn.Close() // it has served its purpose
	case route.MayRefuse && errors.Is(err, remote.ErrRefused):
		return nil
	}
	return err
}

func joinerOf(join joining.Join) distro.Joiner {
	if distribution, _ := catalog.Named(join.Newcomer.Like.Distribution); distribution.Joiner != nil {
		return *distribution.Joiner
	}
	return distro.Joiner{}
}

// describe runs a command on the controller that the newcomer is to be like. Its answer holds the cluster's keys.
func (c *Cluster) describe(ctx context.Context, command fence.JoinCommand) (distro.Items, error) {
	// The plan has checked this too, but a history or a claim can be written by others than the inventory's owner.
	if host := command.Join.Newcomer.Host; !c.trustsRequests && !c.listsAsController(host) {
		return nil, reason.Of(reason.NewcomerNotListed{Name: host.Listing.Address})
	}
	command.Host = command.Join.Newcomer.Like
	return c.joinItems(ctx, command)
}

func (c *Cluster) listsAsController(host hostinfo.Host) bool {
	return slices.ContainsFunc(c.inventory.Hosts, func(entry inventory.Host) bool {
		listed := hostOf(entry)
		return listed.Key == host.Key && listed.Listing == host.Listing && !listed.Listing.Worker
	})
}

func (c *Cluster) joinItems(ctx context.Context, command fence.JoinCommand) (distro.Items, error) {
	output, _, err := c.runJoin(ctx, command, remote.Script{})
	if err != nil {
		return nil, err
	}
	found, err := distro.ReadItems(output)
	if err != nil {
		return nil, fmt.Errorf("host %s: %w", command.Host, err)
	}
	return found, nil
}

func (c *Cluster) runJoin(
	ctx context.Context, command fence.JoinCommand, script remote.Script,
) (output []byte, report joining.Report, err error) {
	if script.Text, err = command.Script(); err != nil {
		return nil, report, err
	}
	l, err := c.link(ctx, command.Host)
	if err != nil {
		return nil, report, asRefusal(err)
	}
	output, err = l.conn.Run(ctx, script)
	report, refusal := command.Read(string(output))
	switch {
	case refusal != nil:
		return nil, report, refusal
	case err != nil:
		return nil, report, asRefusal(fmt.Errorf("%s on host %s: %w", command.Action, command.Host, err))
	}
	return output, report, nil
}

// AddLearner sends one request to add a learner, through the given host's member.
func (c *Cluster) AddLearner(ctx context.Context, through hostinfo.Host, peerURL string) error {
	return c.changeMembers(ctx, through, func(ctx context.Context, client *etcd.Client) error {
		return client.AddLearner(ctx, peerURL)
	})
}

// Promote sends one request to give a learner the vote, through the given host's member.
func (c *Cluster) Promote(ctx context.Context, through hostinfo.Host, id raft.ID) error {
	return c.changeMembers(ctx, through, func(ctx context.Context, client *etcd.Client) error {
		return client.Promote(ctx, id)
	})
}

func (c *Cluster) changeMembers(
	ctx context.Context, through hostinfo.Host, send func(context.Context, *etcd.Client) error,
) error {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	found, err := c.etcd(ctx, through)
	client, isEtcd := found.(*etcd.Client)
	if !isEtcd {
		return fmt.Errorf("%w: it was never sent: %w", raft.ErrRejected, cmp.Or(err, errNoMember))
	}
	return send(ctx, client)
}

// Serves fails unless the host's own API server is ready, and serves a quorum read. A host for etcd alone passes.
func (c *Cluster) Serves(ctx context.Context, host hostinfo.Host) error {
	client, err := c.Kube(ctx, []hostinfo.Host{host})
	if why, final := errors.AsType[*reason.Reason](err); final {
		if _, none := why.Facts.(reason.NoAPIServerStays); none && plan.HasMember(host) {
			return nil
		}
		return errors.New("its API server does not serve us yet: " + string(why.Code)) // one that is starting denies anyone
	}
	if err != nil {
		return err
	}
	return client.Ready(ctx)
}

// ShapeNode gives a Node the labels that it lacks, and the taints. It returns the Node, or nil if there is none.
func (c *Cluster) ShapeNode(ctx context.Context, hosts []hostinfo.Host, wanted joining.Node) (*joining.Node, error) {
	client, err := c.Kube(ctx, hosts)
	if err != nil {
		return nil, err
	}
	node, err := client.ShapeNode(ctx, wanted)
	return node, Forbidden(err)
}

// TrustingRequests marks a new cluster as one whose requests come from the inventory's own user, and may
// name any newcomer. A worker must not send the cluster's keys to an address that a request has chosen.
func (c *Cluster) TrustingRequests() *Cluster {
	c.trustsRequests = true
	return c
}

// Stranger returns a newcomer that the inventory lacks, to be reached with a listed controller's login.
// It reports false if requests may not name such a host.
func (c *Cluster) Stranger(login parse.Login, sibling hostinfo.Host) (hostinfo.Host, bool) {
	listing := hostinfo.Listing{Address: login.Address, User: login.User, Port: login.Port, Sibling: sibling.Key}
	hosts := c.WithLogins([]hostinfo.Host{{Listing: listing}})
	if !c.trustsRequests || len(hosts) == 0 {
		return hostinfo.Host{}, false
	}
	return hosts[0], true
}
