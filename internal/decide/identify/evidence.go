package identify

import (
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// identification records how the request was tied to its target.
func (q inquiry) identification(t target) reason.Identification {
	i := reason.Identification{Pinned: q.Request.MemberID, Observations: q.aboutRows()}
	if t.named != nil {
		i.Observations = q.about(*t.named)
	}
	switch t.goal {
	case op.RemoveMember:
		i.Rows = withoutHosts(t.row)
		if t.row.HostKey == observed.ByPeerAddress {
			i.ConfiguredAddress = t.row.Host.PeerAddress
		}
		if t.host == nil && q.Request.MemberID == 0 {
			i.PeerAddresses = t.row.Member.PeerAddresses()
		}
	case op.RemoveWorker:
		i.Worker = &t.row.Node.Object
	default:
		identity := raft.Identity{ClusterID: q.etcd.ClusterID, MemberID: t.id}
		i.Absent = &reason.Absence{Identity: identity, Quorum: q.etcd.Quorum}
	}
	return i
}

// seen returns what a host showed of its member's data.
func (q inquiry) seen(host hostinfo.Host) reason.HostSeen {
	_, running := q.etcd.Identities[host.Key]
	return reason.HostSeen{
		HostLabel: reason.LabelOf(host),
		Problem:   host.Problem,
		Denied:    host.Denied,
		Answer:    host.Answer,
		Storage:   host.Storage,
		Identity:  q.etcd.IdentityOf(host),
		Running:   running,
		Worker:    host.Worker,
		Service:   host.Service,
		DataDir:   host.DataDir,
	}
}

// about returns the observations of one host, and of any rows.
func (q inquiry) about(host hostinfo.Host, rows ...observed.Row) reason.Observations {
	o := q.aboutRows(rows...)
	o.Hosts = []reason.HostSeen{q.seen(host)}
	return o
}

func (q inquiry) aboutHosts(hosts []hostinfo.Host) reason.Observations {
	o := q.aboutRows()
	for _, host := range hosts {
		o.Hosts = append(o.Hosts, q.seen(host))
	}
	return o
}

func (q inquiry) aboutRows(rows ...observed.Row) reason.Observations {
	return reason.Observations{Cluster: q.Facts.Cluster, Store: q.etcd.Store(), Rows: withoutHosts(rows...)}
}

// andUnreached adds why controllers could not be asked.
func (q inquiry) andUnreached(o reason.Observations) reason.Observations {
	o.Unreached = q.unreachedProblems()
	return o
}

func (q inquiry) unreachedProblems() (problems []string) {
	for _, host := range lists.Filter(q.listedControllers(), unreached) {
		problems = append(problems, host.Problem)
	}
	return problems
}

// withoutHosts keeps rows small enough for a workflow's history.
func withoutHosts(rows ...observed.Row) (small []observed.Row) {
	for _, row := range rows {
		row.Host = nil
		small = append(small, row)
	}
	return small
}

// membersOf returns the members of rows that all have one.
func membersOf(rows []observed.Row) (members []raft.Member) {
	for _, row := range rows {
		members = append(members, *row.Member)
	}
	return members
}
