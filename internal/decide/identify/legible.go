package identify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// legible refuses findings from which nothing can be concluded.
func (q inquiry) legible() *reason.Reason {
	if refusal := q.anyEtcd(); refusal != nil {
		return refusal
	}
	if refusal := quorum.Writable(q.etcd); refusal != nil {
		if unseen := q.quorumUnseen(); unseen != nil && unseen.Code == codes.AccessDenied {
			refusal = unseen
		} else if unseen != nil && refusal.Code == codes.NoQuorum {
			refusal.Message, refusal.Next = unseen.Message, unseen.Next
		}
		// A run starts such a host again, but nothing changes before a plan is confirmed.
		for _, host := range filter(q.Stranded(), q.stoppedByUs) {
			refusal.Then("An earlier run stopped host %s. To start it again:\n%s", host, op.RestoreCommand(host.Listing.Address, host.Fence.MemberID, q.Facts.Selector))
		}
		refusal.Evidence = english.AppendNew(refusal.Evidence, q.unreachedHosts())
		return refusal
	}
	if q.Snapshot.APIProblem != "" {
		// Access is the likelier cause, and the one that the operator can mend.
		if denied := filter(q.hosts, func(host hostinfo.Host) bool { return host.Denied && !host.Listing.Worker }); len(denied) > 0 {
			return hostProblem(denied[0]).Because("the Kubernetes API cannot be read through any other host: " + q.Snapshot.APIProblem)
		}
		return op.Refuse(codes.APIUnavailable, "the Kubernetes API of cluster %s cannot be read: %s", q.Facts.Cluster, q.Snapshot.APIProblem).
			Because(q.unreachedHosts()...).Because("the claim is kept there, and an object that cannot be read is not absent").
			Then("Make an API server on a surviving controller reachable, then run the same command again.")
	}
	return nil
}

// quorumUnseen refuses if no quorum read was served, and the controllers that could not be asked may have a
// quorum among themselves. A member that runs and finds no leader speaks against that, unless they are
// known to be up.
func (q inquiry) quorumUnseen() *reason.Reason {
	controllers := filter(q.hosts, func(host hostinfo.Host) bool { return !host.Listing.Worker && !host.Worker })
	unreached := filter(controllers, func(host hostinfo.Host) bool { return !host.Reached() })
	denied := filter(unreached, func(host hostinfo.Host) bool { return host.Denied })
	majority := cmp.Or(len(q.etcd.Voters()), len(controllers))/2 + 1
	leaderless := slices.ContainsFunc(q.etcd.Members, func(member raft.Member) bool {
		return q.etcd.Condition(member.ID).Alive
	})
	if q.etcd.Quorum || len(unreached) < majority || leaderless && len(denied) < majority {
		return nil
	}
	var names []string
	for _, host := range unreached {
		names = append(names, host.String())
	}
	refusal := hostProblem(append(denied, unreached...)[0]).Because(q.unreachedHosts()...)
	refusal.Message = fmt.Sprintf("the controllers %s cannot be asked, so it is unknown whether %s has a quorum",
		english.Few(names, 5), q.etcd.Store())
	for _, host := range filter(controllers, hostinfo.Host.Reached) {
		refusal.Because(q.describeHost(host))
	}
	return refusal.Then("Make sure that you can log in to them with ssh, then run the same command again.")
}

// anyEtcd refuses if the hosts do not amount to one etcd cluster.
func (q inquiry) anyEtcd() *reason.Reason {
	controllers := filter(q.hosts, func(host hostinfo.Host) bool { return !host.Listing.Worker })
	stored := filter(controllers, func(host hostinfo.Host) bool { return host.Storage != "" })
	unsupported := filter(controllers, func(host hostinfo.Host) bool { return host.Unsupported != "" && q.etcd.Foreign[host.Key] == "" })
	unreached := filter(controllers, func(host hostinfo.Host) bool { return !host.Reached() })
	switch {
	case q.etcd.Split:
		refusal := op.Refuse(codes.Ambiguous, "the hosts of cluster %s divide evenly between different %s clusters", q.Facts.Cluster, q.etcd.Store())
		for _, host := range controllers {
			refusal = refusal.Because(q.describeHost(host))
		}
		return refusal.Then("List only one cluster's hosts in the inventory.")
	case !q.etcd.Quorum && len(unsupported) > 0:
		return q.unsupported(unsupported[0]) // that may be why its member cannot be asked
	case q.etcd.ClusterID != 0:
		return nil
	case len(stored) > 0:
		return q.unsupported(stored[0])
	case len(unreached) > 0:
		slices.SortStableFunc(unreached, func(a, b hostinfo.Host) int { return compareBools(b.Denied, a.Denied) })
		refusal := hostProblem(unreached[0]).Because("no controller has shown a member")
		for _, host := range filter(controllers, func(host hostinfo.Host) bool { return host.Key != unreached[0].Key }) {
			refusal = refusal.Because(q.describeHost(host))
		}
		return refusal
	case len(controllers) == 0:
		return op.Refuse(codes.BadInventory, "the inventory of cluster %s lists no controller", q.Facts.Cluster).
			Because("only a controller's host can reach a member").Then("Add the controllers to it.")
	}
	refusal := op.Refuse(codes.Unsupported, "no host of cluster %s has a member of a distribution that unseat knows", q.Facts.Cluster)
	for _, host := range controllers {
		refusal = refusal.Because(q.describeHost(host))
	}
	return refusal.Then("Check that the inventory lists the controllers, and gives their data dir if it is not the default.")
}

// Legible refuses findings that hold no etcd cluster to report on.
func Legible(findings observed.Findings) *reason.Reason { return inquire(findings).anyEtcd() }
