package identify

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// showsLife reports whether a host gave no facts, and yet has answered. It is neither offered nor taken as gone.
func showsLife(host *hostinfo.Host) bool { return host != nil && host.Answer.ShowsLife() }

func anyShowsLife(hosts []hostinfo.Host) bool {
	return slices.ContainsFunc(hosts, func(host hostinfo.Host) bool { return showsLife(&host) })
}

// notGone refuses a request that calls a host gone which has answered.
func (q inquiry) notGone(host hostinfo.Host) *reason.Reason {
	return reason.Of(reason.UnreadHostAnswers{Host: q.seen(host)})
}

// keyShowsSuccessor reports whether a host's key marks it as a new machine in a dead member's place. It is then
// never touched, so it takes no login. A key that is only unknown may be the old machine's, whose kubelet may run.
func keyShowsSuccessor(host *hostinfo.Host, row observed.Row) bool {
	if host == nil || row.Condition.Health != raft.Dead {
		return false
	}
	return host.Answer == hostinfo.OtherKey || host.Answer == hostinfo.UnknownKey && !isReady(row.Node)
}

// reinstalled reports whether a host that has answered is a new installation, and not the one that ran a Node.
func (q inquiry) reinstalled(host hostinfo.Host, node *k8s.Node) bool {
	if q.etcd.IsForeign(host) {
		return host.Authority != "" && host.Authority != q.etcd.Authority
	}
	// An image may bring the service along, but so does the old machine if its data disk has failed.
	newSystem := host.Service == nil || node != nil && node.MachineID != "" && node.MachineID != host.MachineID
	return newSystem && host.Authority == "" && !host.EtcdRunning && q.etcd.IdentityOf(host).MemberID == 0
}

// goneFromItsAddress resolves a host that is called gone, where a reinstalled machine answers in its place.
// That machine adds no doubt, so the request means what it would if nothing answered there.
func (q inquiry) goneFromItsAddress(host hostinfo.Host) (target, bool) {
	if !q.Request.Gone || !host.Listed() {
		return target{}, false
	}
	t, refusal := q.byListing(host)
	return t, refusal == nil && t.row.Member != nil && t.host == nil && q.reinstalled(host, t.row.Node)
}

// lapsedCertificates refuses if certificates that are out of date kept any but the given host's member from
// proving its health.
func (q inquiry) lapsedCertificates(except *hostinfo.Host) *reason.Reason {
	var facts reason.CertificatesLapsed
	for _, host := range q.hosts {
		if except == nil || host.Key != except.Key {
			facts.Lapses = append(facts.Lapses, q.etcd.Lapses[host.Key]...)
		}
	}
	if len(facts.Lapses) == 0 {
		return nil
	}
	return reason.Of(facts)
}

// orLapsed puts lapsed certificates in place of a lack of quorum, which they would explain.
func (q inquiry) orLapsed(cause *reason.Reason) *reason.Reason {
	if q.etcd.Quorum {
		return cause
	}
	return cmp.Or(q.lapsedCertificates(nil), cause)
}
