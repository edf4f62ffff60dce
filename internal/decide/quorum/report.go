package quorum

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// report is a host that was reached, with what its etcd said.
type report struct {
	host hostinfo.Host
	view raft.View
	// identity is from its etcd's answer, or else from its data. It is zero on a host with neither.
	identity raft.Identity
}

func reportsOf(hosts []hostinfo.Host, views []raft.View) []report {
	var reports []report
	for _, host := range hosts {
		r := report{host: host}
		if i := slices.IndexFunc(views, func(view raft.View) bool { return view.Host == host.Key }); i >= 0 {
			r.view = views[i]
		}
		r.identity = cmp.Or(r.view.Identity, host.Logged)
		if host.Reached() {
			reports = append(reports, r)
		}
	}
	// Of two ways to one machine, the one that will still lead there later comes first.
	slices.SortFunc(reports, func(a, b report) int {
		return cmp.Or(
			lists.FalseFirst(a.host.ReachedByFloatingAddress(), b.host.ReachedByFloatingAddress()),
			cmp.Compare(a.host.Key, b.host.Key),
		)
	})
	return reports
}

// answered reports whether the host's etcd runs and said who it is.
func (r report) answered() bool { return r.view.Identity.MemberID != 0 }

func (r report) store() string { return raft.Membership{SelfBalancing: r.view.SelfBalancing}.Store() }

func (r report) otherClusterID(other report) bool {
	return r.identity.ClusterID != 0 && r.identity.ClusterID != other.identity.ClusterID
}

func (r report) otherAuthority(other report) bool {
	return r.host.Authority != "" && other.host.Authority != "" && r.host.Authority != other.host.Authority
}

// sameInstallation reports whether r's data can stem from the same installation as other's.
func (r report) sameInstallation(other report) bool {
	return !r.otherClusterID(other) && !r.otherAuthority(other)
}

// sameCluster reports whether r can be part of other's cluster. One installation becomes two clusters
// through --force-new-cluster, which keeps both IDs and the keys. Each then commits by itself.
func (r report) sameCluster(other report) bool {
	commitApart := r.view.Committed && other.view.Committed && !listEachOther(r.view, other.view)
	return r.sameInstallation(other) && !commitApart
}

// whyForeign is the note that Etcd.Foreign stores. No decision reads it.
func whyForeign(r, reference report) string {
	switch {
	case r.otherClusterID(reference):
		return fmt.Sprintf("its %s belongs to cluster %s, not %s",
			r.store(), r.identity.ClusterID, reference.identity.ClusterID)
	case r.otherAuthority(reference):
		return "it has another certificate authority than the cluster"
	}
	return "its " + r.store() + " commits by itself, with another member list than the cluster"
}

// listEachOther reports whether each of two views lists the other's member.
func listEachOther(a, b raft.View) bool {
	return raft.Membership{Members: a.Members}.Has(b.Identity.MemberID) &&
		raft.Membership{Members: b.Members}.Has(a.Identity.MemberID)
}
