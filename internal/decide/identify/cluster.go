package identify

import (
	"cmp"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// OneCluster refuses findings whose hosts do not amount to one etcd cluster.
func OneCluster(findings observed.Findings) *reason.Reason { return inquire(findings).oneCluster() }

// Usable refuses findings from which nothing can be planned.
func Usable(findings observed.Findings) *reason.Reason { return inquire(findings).usable() }

// usable refuses a cluster in which no removal can be planned, whatever the request.
func (q inquiry) usable() *reason.Reason { return cmp.Or(q.oneCluster(), q.writable(), q.apiRead()) }

func (q inquiry) oneCluster() *reason.Reason {
	controllers := q.listedControllers()
	otherStorage := lists.Filter(controllers, func(host hostinfo.Host) bool { return host.Storage != "" })
	unsupported := lists.Filter(controllers, func(host hostinfo.Host) bool {
		return host.Unsupported != "" && !q.etcd.IsForeign(host)
	})
	deniedFirst := append(lists.Filter(controllers, denied), lists.Filter(controllers, unreached)...)
	switch {
	case q.etcd.Split:
		return reason.Of(reason.HostsOfSeveralClusters{Observations: q.aboutHosts(controllers)})
	case !q.etcd.Quorum && len(unsupported) > 0:
		return q.unsupported(unsupported[0]) // that may be why its member cannot be asked
	case q.etcd.ClusterID != 0:
		return nil
	case len(otherStorage) > 0:
		return q.unsupported(otherStorage[0])
	case len(deniedFirst) > 0:
		first := deniedFirst[0]
		others := lists.Filter(controllers, func(host hostinfo.Host) bool { return host.Key != first.Key })
		return reason.Of(reason.NoControllerShowsMember{Host: q.seen(first), Observations: q.aboutHosts(others)})
	case len(controllers) == 0:
		return reason.Of(reason.NoControllerListed{Cluster: q.Facts.Cluster})
	}
	return reason.Of(reason.NoKnownDistribution{Observations: q.aboutHosts(controllers)})
}

// writable is [quorum.Writable], with what the hosts show of the cause.
func (q inquiry) writable() *reason.Reason {
	cause := cmp.Or(quorum.Unalarmed(q.etcd), quorum.Lost(q.Findings))
	if cause == nil {
		return nil
	}
	facts := reason.ClusterNotWritable{Cause: q.orLapsed(cause), Unreached: q.unreachedProblems()}
	switch unasked := q.unaskedMajority(); {
	case unasked == nil:
	case unasked.Denied:
		facts.Cause = reason.Of(*unasked)
	case cause.Code == codes.NoQuorum:
		facts.Unasked = unasked
	}
	// A run starts such a host again, but nothing changes before a plan is confirmed.
	for _, host := range lists.Filter(q.Stranded(), q.stoppedByUs) {
		facts.Stopped, facts.StoppedID = new(reason.LabelOf(host)), host.Fence.MemberID
	}
	return reason.Of(facts)
}

// unaskedMajority returns the controllers that could not be asked, if no quorum read was served and they
// may have a quorum among themselves. A member that runs and finds no leader is evidence against that,
// unless they are known to be up, as a host that refuses a login is.
func (q inquiry) unaskedMajority() *reason.ControllersUnasked {
	controllers := lists.Filter(q.listedControllers(), func(host hostinfo.Host) bool { return !host.Worker })
	unasked, knownUp := lists.Filter(controllers, unreached), lists.Filter(controllers, denied)
	majority := cmp.Or(len(q.etcd.Voters()), len(controllers))/2 + 1
	mayHaveQuorum := len(knownUp) >= majority || len(unasked) >= majority && !q.etcd.AnyAlive()
	if q.etcd.Quorum || !mayHaveQuorum {
		return nil
	}
	facts := reason.ControllersUnasked{
		Denied:       len(knownUp) > 0,
		Observations: q.andUnreached(q.aboutHosts(lists.Filter(controllers, hostinfo.Host.Reached))),
	}
	for _, host := range unasked {
		facts.Controllers = append(facts.Controllers, reason.LabelOf(host))
	}
	return &facts
}

// apiRead refuses if the Kubernetes API could not be read.
func (q inquiry) apiRead() *reason.Reason {
	problem := q.Snapshot.APIProblem
	if problem == "" {
		return nil
	}
	// Access is the likelier cause, and the one that the operator can fix.
	if hosts := lists.Filter(q.listedControllers(), denied); len(hosts) > 0 {
		return reason.Of(reason.APIBehindDeniedHost{Host: q.seen(hosts[0]), Problem: problem})
	}
	return reason.Of(reason.APIUnread{Problem: problem, Observations: q.andUnreached(q.aboutRows())})
}

// listedControllers returns the hosts that the inventory does not call workers.
func (q inquiry) listedControllers() []hostinfo.Host {
	return lists.Filter(q.hosts, func(host hostinfo.Host) bool { return !host.Listing.Worker })
}

func unreached(host hostinfo.Host) bool { return !host.Reached() }

func denied(host hostinfo.Host) bool { return !host.Reached() && host.Denied }

// stoppedByUs reports whether a removal stopped the host, and its member may still be listed.
func (q inquiry) stoppedByUs(host hostinfo.Host) bool {
	if !q.hasOurFence(host) || host.Fence.State != hostinfo.FenceStopped || serviceRuns(host) {
		return false
	}
	return len(q.etcd.Members) == 0 || q.etcd.Has(host.Fence.MemberID)
}

func (q inquiry) hasOurFence(host hostinfo.Host) bool {
	return host.Fence != nil && host.Fence.ClusterID == q.etcd.ClusterID && !q.etcd.IsForeign(host)
}

func serviceRuns(host hostinfo.Host) bool { return host.Service != nil && host.Service.Active }
