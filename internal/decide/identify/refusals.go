package identify

import (
	"cmp"
	"fmt"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

func (q inquiry) unknownHost() *reason.Reason {
	return op.Refuse(codes.UnknownHost, "cluster %s has no host, member or node named %q", q.Facts.Cluster, q.Request.Host).
		Because("known: " + q.knownNames()).Because(q.unreachedHosts()...).
		Then("Give one of the known names or addresses.")
}

func (q inquiry) unconfirmedMove(row observed.Row) *reason.Reason {
	return op.Refuse(codes.AddressChanged, "host %s holds the data of %s at another address, and may be a copy", row.Host, row).
		Because(q.describeHost(*row.Host), "only the leader can tell whether the member still lives elsewhere, and it cannot be asked").Because(q.unreachedHosts()...).
		Then("Make the leader's host reachable, then run the same command again.")
}

func (q inquiry) foreign(host hostinfo.Host, why string) *reason.Reason {
	likely := filter(q.likelyRows(host), func(row observed.Row) bool { return row.Host == nil })
	return op.Refuse(codes.ForeignCluster, "host %s is not part of cluster %s: %s", host, q.Facts.Cluster, why).
		Because(q.describeHost(host)).Because(q.describeRows(likely...)...).
		Then("%s", q.choices("If the host was reinstalled, remove its old member by ID; the host is not touched", likely))
}

// unproved refuses a host that resembles members, and has nothing to prove that it is one of them.
func (q inquiry) unproved(host hostinfo.Host, likely []observed.Row) *reason.Reason {
	row, store := likely[0], q.etcd.Store()
	peers := row.Member.PeerAddresses()
	var refusal *reason.Reason
	switch {
	case len(likely) > 1 || row.Host != nil:
		refusal = op.Refuse(codes.Ambiguous, "host %s has no %s data, and resembles %s, which is not its own", host, store, row)
		return refusal.Because(q.describeHost(host)).Because(q.describeRows(likely...)...).
			Then("%s", q.choices("Check which member you mean, and pin it", filter(likely, func(row observed.Row) bool { return row.Host == nil })))
	case quorum.Displaced(host, *row.Member) && !host.Listing.Addresses().Meets(peers):
		refusal = op.Refuse(codes.AddressChanged, "host %s is at %s and member %s at %s, and the host has no %s data to prove that they are the same",
			host.Hostname, cmp.Or(host.Listing.PrivateAddress, host.Listing.Address), row.Member.ID, peers, store)
	default:
		refusal = op.Refuse(codes.NoIdentity, "host %s has no %s data to prove that it is %s", host, store, row)
	}
	return refusal.Because(q.describeHost(host)).Because(q.describeRows(likely...)...).Because("names and addresses get reused, so they prove nothing").
		Then("%s", q.choices("If that member was this host's, remove it by ID; the host is not touched", likely))
}

func (q inquiry) noMatch(what string, open []observed.Row) *reason.Reason {
	return op.Refuse(codes.NoMatch, "%s matches no member, but it may be %s under an old name or address", what, either(open)).
		Because(q.describeRows(open...)...).Because(q.unreachedHosts()...).
		Then("%s", q.guesses("Make every member's host reachable", open))
}

// unseen refuses a host that neither answers nor resembles any member.
func (q inquiry) unseen(host hostinfo.Host, open []observed.Row) *reason.Reason {
	return hostProblem(host).
		Because(fmt.Sprintf("no member has the name or address of %s, but it may be %s", host, either(open))).Because(q.describeRows(open...)...).
		Then("%s", q.guesses("Make the host reachable", open))
}

func (q inquiry) neverSeen() *reason.Reason {
	return op.Refuse(codes.NoMatch, "cluster %s has no member %s, and no trace that it ever had", q.Facts.Cluster, q.Request.MemberID).
		Because(q.describeRows(filter(q.rows, hasMember)...)...).
		Then("Check the ID. If it is right, that member is gone and there is nothing to do.\n%s", q.membersCommand())
}

// unreachable refuses a member whose host cannot be asked. The host is nil if the inventory lacks it.
func (q inquiry) unreachable(host *hostinfo.Host, row observed.Row) *reason.Reason {
	if q.Request.Gone && row.Host == nil && row.Condition.Alive {
		return q.alive(row)
	}
	refusal := op.Refuse(codes.HostUnreachable, "no host in the inventory answers for %s", row).Because(q.unreachedHosts()...)
	remedy := "Add its host to the inventory"
	if host != nil && !host.Reached() {
		refusal, remedy = hostProblem(*host), "Make the host reachable"
	}
	refusal = refusal.Because(q.describeRows(row)...)
	switch {
	case row.Host != nil:
		return refusal.Because(q.describeHost(*row.Host), "that may be the same host at another address, or the next owner of an old one").
			Then("%s", q.choices("Correct the inventory, or say which one you mean", append(q.strangers(row, row.Addresses()...), row)))
	case row.Condition.Alive:
		return refusal.Then("The member is alive, so its host must be stopped. %s, then run the same command again.", remedy)
	case q.Request.Gone:
		refusal.Code = codes.HostUnreachable
		refusal = refusal.Because("only a name ties the host to that member, and names get reused")
	}
	return refusal.Then("%s", q.choices(remedy+". Or, if it is dead for good", []observed.Row{row}))
}

func hostProblem(host hostinfo.Host) *reason.Reason {
	if host.Denied {
		return op.Refuse(codes.AccessDenied, "%s", host.Problem).Then("Mend the access, then run the same command again.")
	}
	return op.Refuse(codes.HostUnreachable, "%s", host.Problem).Then("Make the host reachable, then run the same command again.")
}

func (q inquiry) hostAnswers(host hostinfo.Host, row observed.Row) *reason.Reason {
	return op.Refuse(codes.HostAlive, "host %s is not gone: it answers over SSH, and is %s", host, row).
		Because(q.describeHost(host)).
		Then("Leave out --gone, so that the host is stopped and stays out:\n%s", q.pinned(row))
}

func (q inquiry) alive(row observed.Row) *reason.Reason {
	return op.Refuse(codes.HostAlive, "%s is alive on a host that cannot be stopped from here", row).
		Because(q.describeRows(row)...).Because(q.unreachedHosts()...).
		Then("Make its host reachable and leave out --gone, or power the host off and run the same command again.")
}

func (q inquiry) floating(host hostinfo.Host, row observed.Row) *reason.Reason {
	return op.Refuse(codes.HostUnreachable, "host %s is reachable only at the floating address %s, which would move away when it is stopped", host.Hostname, host.Listing.Address).
		Because(q.describeHost(host)).
		Then("List the host by an address of its own, such as %s, then run the same command again.", row.Member.PeerAddresses())
}

func (q inquiry) unsupported(host hostinfo.Host) *reason.Reason {
	if host.Unsupported != "" {
		return op.Refuse(codes.Unsupported, "host %s is installed in a way that unseat cannot work with: %s", host, host.Unsupported).
			Because(q.describeHost(host)).Then("Remove the node with the distribution's own commands.")
	}
	return op.Refuse(codes.Unsupported, "host %s keeps its state in %s, so it has no etcd member to remove", host, host.Storage).
		Because(q.describeHost(host)).
		Then("Drain and delete its Node, then stop the host with the distribution's own commands.")
}

func (q inquiry) notInInventory(row observed.Row) *reason.Reason {
	refusal := op.Refuse(codes.NotInInventory, "%s is not in the inventory", row)
	if row.Host == nil {
		refusal.Message += ", so it cannot prove its health"
	}
	for _, host := range q.hosts {
		if !host.Listed() && !host.Reached() && row.Addresses().Has(host.Listing.Address) {
			refusal = refusal.Because(fmt.Sprintf("tried with the login of %s: %s", host.Listing.Sibling, host.Problem))
		}
	}
	address := "ADDRESS"
	if peers := row.Member.PeerAddresses(); len(peers) > 0 {
		address = peers[0]
	}
	return refusal.Because(q.describeRows(row)...).
		Then("Add it to the inventory's hosts, then run the same command again:\n- role: controller\n  ssh: {address: %q, user: USER, keyPath: KEY}", address)
}
