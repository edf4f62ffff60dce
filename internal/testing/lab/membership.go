//go:build linux

package lab

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// Join makes a host a new voter, or a worker, and waits until it is ready. A host of the same Name
// is re-imaged and keeps its address, so one lab serves many removals: l.Join(h.Spec()).
// Its old member must be gone by then.
func (l *Lab) Join(spec HostSpec) (*Host, error) {
	h, err := l.join(spec, false)
	if err != nil {
		return nil, err
	}
	return h, h.AwaitReady()
}

// JoinAsLearner is Join for a learner. It waits until the member has started. The host creates no
// objects until [Lab.Promote].
func (l *Lab) JoinAsLearner(spec HostSpec) (*Host, error) {
	return l.join(spec, true)
}

func (l *Lab) join(spec HostSpec, learner bool) (*Host, error) {
	h, err := l.blankHost(spec)
	switch {
	case err != nil:
		return nil, err
	case h.Spec().hasMember():
		return h, l.store().admit(h, learner)
	}
	return h, h.installAndBoot(nil)
}

// blankHost returns a host that is off, and has a bare operating system.
func (l *Lab) blankHost(spec HostSpec) (h *Host, err error) {
	if h = l.find(spec.Name); h == nil {
		h, err = l.addHost(spec)
	} else if err = h.PowerOff(); err == nil {
		err = h.respecify(spec, h.Address())
	}
	if err != nil {
		return nil, err
	}
	return h, errors.Join(h.writeImage(), h.TrustHostKey(), l.publish())
}

func (h *Host) installAndBoot(memberFlags []string) error {
	if err := h.install(h.lab.cluster, memberFlags); err != nil {
		return err
	}
	return h.PowerOn()
}

func (l etcdStore) admit(h *Host, learner bool) error {
	added, err := l.addMember(h.Address(), learner)
	if err != nil {
		return err
	}
	h.setMemberID(added.Member.ID)
	var urls []string
	for _, member := range added.Members {
		urls = append(urls, member.PeerURLs[0])
	}
	if err := h.installAndBoot([]string{initialCluster(h, urls), "--initial-cluster-state=existing"}); err != nil {
		return err
	}
	return h.awaitFirstStart()
}

// awaitFirstStart waits until a new member serves. When its first snapshot swallows the answer to
// its own announcement, etcd waits seven seconds before it tries again; a restart is sooner.
func (h *Host) awaitFirstStart() error {
	client, err := h.Etcd()
	if err != nil {
		return err
	}
	restart := sync.OnceValues(func() (string, error) { return h.Run("systemctl restart " + h.Service()) })
	return Await(h.Name()+"'s member to start", func(ctx context.Context) error {
		ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
		defer cancel()
		snapshots, _ := filepath.Glob(h.Path(h.EtcdDir()) + "/member/snap/*.snap")
		_, err := client.Status(ctx, etcdEndpoint)
		if err != nil && len(snapshots) > 0 {
			_, failure := restart()
			return errors.Join(err, failure)
		}
		return err
	})
}

// ReinstallAlone re-images the host and makes it a cluster of its own, with new keys. Its old member
// stays in the lab's cluster. The new cluster has etcd and no Kubernetes objects.
func (h *Host) ReinstallAlone() error {
	err := h.whileOff(func() error {
		if err := h.writeImage(); err != nil {
			return err
		}
		cluster, f := newAuthorities(), h.files()
		f.writeJSON(guest.APIServersFile, []netip.Addr{})
		return errors.Join(f.err, h.install(cluster, foundingFlags(cluster, h, []*Host{h})))
	})
	if err != nil {
		return err
	}
	return h.learnMemberID()
}

// AddUnstartedMember leaves what a failed join does: a member with no name and no host.
func (l *Lab) AddUnstartedMember(address netip.Addr, learner bool) (id uint64, err error) {
	added, err := l.addMember(address, learner)
	if err != nil {
		return 0, err
	}
	return added.Member.ID, nil
}

// RemoveMember removes a member as someone with etcdctl would, and leaves its host and objects alone.
func (l *Lab) RemoveMember(id uint64) error {
	err := l.reconfigure(fmt.Sprintf("the removal of %x", id),
		func(ctx context.Context, asked *Host, client *clientv3.Client) error {
			_, err := client.MemberRemove(ctx, id)
			if asked.MemberID() == id && errors.Is(err, rpctypes.ErrStopped) {
				return nil // a member that removes itself may stop before it answers
			}
			return err
		})
	for _, h := range l.apiServers() {
		if err == nil && h.MemberID() == id {
			defer h.closeKubeConnections()
			return h.awaitEtcdExit()
		}
	}
	return err
}

// Promote makes a learner a voter, once it has caught up.
func (l *Lab) Promote(h *Host) error {
	return l.reconfigure("the promotion of "+h.Name(), func(ctx context.Context, _ *Host, client *clientv3.Client) error {
		_, err := client.MemberPromote(ctx, h.MemberID())
		return err
	})
}

// AwaitSettled waits out the five seconds after a member connects in which etcd refuses changes of
// membership. A benchmark calls it before it starts its clock.
func (l *Lab) AwaitSettled() error {
	members, err := l.Members()
	if err != nil {
		return err
	}
	// etcd judges its health first, and then rejects the duplicate.
	_, err = l.addMember(netip.MustParseAddrPort(strings.TrimPrefix(members[0].PeerURLs[0], "https://")).Addr(), false)
	if errors.Is(err, rpctypes.ErrPeerURLExist) {
		return nil
	}
	return err
}

func (l *Lab) addMember(address netip.Addr, learner bool) (added *clientv3.MemberAddResponse, err error) {
	err = l.reconfigure("a new member at "+address.String(),
		func(ctx context.Context, _ *Host, client *clientv3.Client) (err error) {
			add := client.MemberAdd
			if learner {
				add = client.MemberAddAsLearner
			}
			added, err = add(ctx, []string{peerURL(address)})
			return err
		})
	return added, err
}

// leadersTurn outlasts the five seconds in which etcd refuses changes of membership.
const leadersTurn = 7 * time.Second

// reconfigure sends a change to the leader, and repeats it only after a refusal that time may lift.
//
// A leader counts a healthy peer as lost for good if a request to it fails just after it has connected,
// as one on a connection from before a power cut does. So in the end a follower is asked too.
func (l *Lab) reconfigure(what string, change func(context.Context, *Host, *clientv3.Client) error) error {
	var outcome error
	began := time.Now()
	err := l.askLeader(what, func(ctx context.Context, leader *Host, client *clientv3.Client) error {
		err := change(ctx, leader, client)
		if errors.Is(err, rpctypes.ErrUnhealthy) && time.Since(began) > leadersTurn {
			if follower, _, failure := l.serving(ctx, leader); failure == nil {
				if client, err = follower.Etcd(); err == nil {
					err = change(ctx, follower, client)
				}
			}
		}
		// A new member's ID is made of its URL and the second, so it can be that of one just removed.
		if errors.Is(err, rpctypes.ErrUnhealthy) || errors.Is(err, rpctypes.ErrMemberLearnerNotReady) ||
			errors.Is(err, rpctypes.ErrMemberExist) {
			return err
		}
		if err != nil {
			outcome = fmt.Errorf("%s: %w", what, err)
		}
		return nil
	})
	return errors.Join(err, outcome)
}

func foundingFlags(cluster *authorities, h *Host, founders []*Host) []string {
	var urls []string
	for _, founder := range founders {
		urls = append(urls, peerURL(founder.Address()))
	}
	return []string{initialCluster(h, urls), "--initial-cluster-token=" + cluster.token}
}

// initialCluster gives the other members made-up names. etcd would merge two of one name, and
// takes each real name from the member itself once it runs.
func initialCluster(h *Host, peerURLs []string) string {
	var members []string
	for i, url := range peerURLs {
		name := fmt.Sprintf("peer-%d", i)
		if url == peerURL(h.Address()) {
			name = h.MemberName()
		}
		members = append(members, name+"="+url)
	}
	return "--initial-cluster=" + strings.Join(members, ",")
}
