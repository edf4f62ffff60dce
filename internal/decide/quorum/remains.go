package quorum

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Remains says which hosts still have a member's data, and which voters are missing.
//
// A member that starts without a quorum may answer nothing. With no member list, each listed controller counts as
// a voter.
func Remains(findings observed.Findings) reason.Remains {
	etcd := findings.Snapshot.Etcd
	hosts := NonWorkers(findings)
	slices.SortFunc(hosts, func(a, b hostinfo.Host) int { return cmp.Compare(a.Key, b.Key) })
	remains := reason.Remains{Holders: holders(etcd, hosts), Backups: findings.Snapshot.Backups}
	held := func(id raft.ID) bool {
		return slices.ContainsFunc(remains.Holders, func(holder reason.Holder) bool { return holder.MemberID == id })
	}
	for _, voter := range etcd.Voters() {
		if !held(voter.ID) {
			remains.Missing = append(remains.Missing, missingVoter(voter, hosts))
		}
	}
	for _, host := range hosts {
		if len(etcd.Members) == 0 && !held(etcd.IdentityOf(host).MemberID) {
			remains.Missing = append(remains.Missing, MissingHost(host, hosts))
		}
	}
	voters := len(lists.Filter(remains.Holders, func(holder reason.Holder) bool { return !holder.Learner }))
	remains.Enough = voters >= majority(voters+len(remains.Missing))
	return remains
}

// NonWorkers returns the hosts that neither the inventory nor their installation calls a worker, reached or not.
func NonWorkers(findings observed.Findings) []hostinfo.Host {
	return lists.Filter(findings.Snapshot.Hosts(findings.Facts), func(host hostinfo.Host) bool {
		return !host.Listing.Worker && !host.Worker
	})
}

func holders(etcd observed.Etcd, hosts []hostinfo.Host) (found []reason.Holder) {
	for _, host := range hosts {
		id := etcd.IdentityOf(host).MemberID
		member, listed := etcd.Member(id)
		removed := len(etcd.Members) > 0 && !listed || host.Fence != nil && host.Fence.State == hostinfo.FenceLeft
		twice := slices.ContainsFunc(found, func(holder reason.Holder) bool { return holder.MemberID == id })
		if id == 0 || !host.Reached() || etcd.IsForeign(host) || removed || twice || listed && Displaced(host, member) {
			continue
		}
		condition := etcd.Condition(id)
		found = append(found, reason.Holder{
			Host: reason.LabelOf(host), Key: host.Key, MemberID: id, Learner: member.Learner,
			Running: host.EtcdRunning || condition.Alive, Position: condition.Position,
		})
	}
	slices.SortStableFunc(found, func(a, b reason.Holder) int {
		return cmp.Or(
			lists.FalseFirst(a.Learner, b.Learner),
			cmp.Compare(b.Position.Committed, a.Position.Committed),
			lists.FalseFirst(!a.Running, !b.Running),
		)
	})
	return found
}

// MissingHost names a host by its address, or by its key if others of the hosts are reached at the same address.
func MissingHost(host hostinfo.Host, hosts []hostinfo.Host) reason.Missing {
	missing := reason.Missing{Host: reason.LabelOf(host), Key: host.Key, Argument: host.Listing.Address}
	sharesAddress := func(other hostinfo.Host) bool {
		return other.Key != host.Key && other.Listing.Address == host.Listing.Address
	}
	if slices.ContainsFunc(hosts, sharesAddress) {
		missing.Argument = host.Key
	}
	return missing
}

// missingVoter finds a member's host, which may never have answered.
func missingVoter(member raft.Member, hosts []hostinfo.Host) reason.Missing {
	peers := member.PeerAddresses()
	missing := reason.Missing{Host: reason.HostLabel{Address: cmp.Or(peers...)}, Argument: cmp.Or(peers...)}
	i := slices.IndexFunc(hosts, func(host hostinfo.Host) bool {
		return host.Listing.Addresses().Meets(peers) || host.Addresses.Meets(peers) ||
			netname.NamesOf(host.Listing.Hostname).Has(member.Name)
	})
	if i >= 0 {
		missing = MissingHost(hosts[i], hosts)
	}
	missing.Host.Name, missing.MemberID = cmp.Or(missing.Host.Name, member.Name), member.ID
	return missing
}
