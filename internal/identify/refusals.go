package identify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/cluster"
)

// pinned returns the command that removes a row's member by ID, with --gone if it needs that.
func (q inquiry) pinned(row cluster.Row) string {
	request := q.Request
	request.MemberID = row.MemberID()
	if !row.Names().With(row.Addresses()...).Has(request.Host) {
		request.Host = row.Member.Name
	}
	request.Gone = row.Host == nil && !slices.ContainsFunc(q.hosts, func(host cluster.Host) bool {
		return host.Reached() && (Lists(host, request.Host) || host.Names().Has(request.Host))
	})
	request.Reset = request.Reset && row.Host != nil
	return request.Command(q.Facts.Selector)
}

// choices offers a command for each member among rows, except one that lives out of our reach.
func (q inquiry) choices(lead string, rows []cluster.Row) string {
	var commands []string
	for _, row := range filter(rows, hasMember) {
		if command := q.pinned(row); (row.Host != nil || !row.Condition.Alive) && !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	if len(commands) == 0 {
		return "Correct the inventory. To compare the sources:\n" + q.membersCommand()
	}
	return lead + ":\n" + strings.Join(commands, "\n")
}

func (q inquiry) unknownHost() *cluster.Refusal {
	return cluster.Refuse(cluster.UnknownHost, "cluster %s has no host, member or node named %q", q.Facts.Cluster, q.Request.Host).
		Because("known: " + q.knownNames()).Because(q.unreachedHosts()...).
		Then("Give one of the known names or addresses.")
}

func (q inquiry) manyHosts(hosts []cluster.Host) *cluster.Refusal {
	refusal := cluster.Refuse(cluster.Ambiguous, "%s names %d hosts of cluster %s", q.Request.Host, len(hosts), q.Facts.Cluster)
	var rows []cluster.Row
	for _, host := range inOrder(hosts) {
		refusal.Because(q.describeHost(host))
		if row, isMember := q.rowOf(q.ownID(host)); isMember {
			rows = append(rows, row)
		}
	}
	return refusal.Then("%s", q.choices("Name the host by its address, or pin the member that you mean", rows))
}

func (q inquiry) manyRows(what string, rows []cluster.Row) *cluster.Refusal {
	rows = filter(rows, func(row cluster.Row) bool { return row.Verdict != "" })
	return cluster.Refuse(cluster.Ambiguous, "%s is ambiguous: the evidence points at %s", q.Request.Subject(), what).
		Because(describeRows(rows)...).
		Then("%s", q.choices("Check which member you mean, and pin it", rows))
}

func (q inquiry) otherMachine(host cluster.Host, row cluster.Row) *cluster.Refusal {
	meant := cmp.Or(host.Listing.Hostname, q.Request.Host)
	is := host.Hostname
	if row.Member != nil {
		is = row.String()
	}
	others := filter(q.rowsNamed(meant), func(other cluster.Row) bool { return other.Member == nil || other.MemberID() != row.MemberID() })
	refusal := cluster.Refuse(cluster.Ambiguous, "%s should be at %s, but that address belongs to %s", meant, host.Listing.Address, is).
		Because(q.describeHost(host)).Because(describeRows(others)...)
	// The newcomer is the one thing that must not be suggested.
	for _, other := range others {
		if other.Member == nil && len(other.Records) > 0 && other.Records[0].MemberID != 0 {
			return refusal.Then("Correct the inventory. To delete what %s left behind:\n%s", meant,
				cluster.Request{MemberID: other.Records[0].MemberID, Gone: true}.Command(q.Facts.Selector))
		}
	}
	return refusal.Then("%s", q.choices("Correct the inventory, or pin the member that you mean", others))
}

func (q inquiry) aliases(host, other cluster.Host, row cluster.Row) *cluster.Refusal {
	return cluster.Refuse(cluster.Ambiguous, "the inventory's %s and %s are one machine, %s", host.Key, other.Key, host.Hostname).
		Because(describeRows([]cluster.Row{row})...).
		Then("Correct the entry that is wrong, then run the same command again.")
}

func (q inquiry) copyOfMember(host cluster.Host, row cluster.Row) *cluster.Refusal {
	return cluster.Refuse(cluster.Ambiguous, "host %s holds the data of %s, and so does another host", host, row).
		Because(describeRows([]cluster.Row{row})...).
		Then("Power off the copy and drop it from the inventory. unseat never stops or wipes a copy.")
}

func (q inquiry) foreign(host cluster.Host, why string) *cluster.Refusal {
	likely := filter(q.likelyRows(host), func(row cluster.Row) bool { return row.Host == nil })
	return cluster.Refuse(cluster.ForeignCluster, "host %s is not part of cluster %s: %s", host, q.Facts.Cluster, why).
		Because(q.describeHost(host)).Because(describeRows(likely)...).
		Then("%s", q.choices("If the host was reinstalled, remove its old member by ID; the host is not touched", likely))
}

// unproved refuses a host that resembles members, and has nothing to prove that it is one of them.
func (q inquiry) unproved(host cluster.Host, likely []cluster.Row) *cluster.Refusal {
	row := likely[0]
	peers := row.Member.PeerAddresses()
	var refusal *cluster.Refusal
	switch {
	case len(likely) > 1 || row.Host != nil:
		refusal = cluster.Refuse(cluster.Ambiguous, "host %s has no etcd data, and resembles %s, which is not its own", host, row)
		return refusal.Because(q.describeHost(host)).Because(describeRows(likely)...).
			Then("%s", q.choices("Check which member you mean, and pin it", filter(likely, func(row cluster.Row) bool { return row.Host == nil })))
	case !slices.ContainsFunc(peers, isName) && !host.Addresses.With(host.Listing.Addresses()...).Meets(peers):
		refusal = cluster.Refuse(cluster.AddressChanged, "host %s is at %s and member %s at %s, and the host has no etcd data to prove that they are the same",
			host.Hostname, cmp.Or(host.Listing.PrivateAddress, host.Listing.Address), row.Member.ID, peers)
	default:
		refusal = cluster.Refuse(cluster.NoIdentity, "host %s has no etcd data to prove that it is %s", host, row)
	}
	return refusal.Because(q.describeHost(host)).Because(describeRows(likely)...).Because("names and addresses get reused, so they prove nothing").
		Then("%s", q.choices("If that member was this host's, remove it by ID; the host is not touched", likely))
}

func (q inquiry) noMatch(what string, open []cluster.Row) *cluster.Refusal {
	return cluster.Refuse(cluster.NoMatch, "%s matches no member, but it may be %s under an old name or address", what, open[0]).
		Because(describeRows(open)...).Because(q.unreachedHosts()...).
		Then("%s", q.choices("Make every member's host reachable. Or, if that member is the one that you mean", open))
}

func (q inquiry) neverSeen() *cluster.Refusal {
	return cluster.Refuse(cluster.NoMatch, "cluster %s has no member %s, and no trace that it ever had", q.Facts.Cluster, q.Request.MemberID).
		Because(describeRows(filter(q.rows, hasMember))...).
		Then("Check the ID. If it is right, that member is gone and there is nothing to do.\n%s", q.membersCommand())
}

// unreachable refuses a member whose host cannot be asked. The host is nil if the inventory lacks it.
func (q inquiry) unreachable(host *cluster.Host, likely []cluster.Row) *cluster.Refusal {
	refusal := cluster.Refuse(cluster.HostUnreachable, "no host in the inventory answers for %s", likely[0]).Because(q.unreachedHosts()...)
	if host != nil {
		refusal = hostProblem(*host)
	}
	refusal.Because(describeRows(likely)...)
	if q.Request.Gone {
		refusal.Code = cluster.HostUnreachable
		refusal.Because("only a name ties the host to that member, and names get reused")
	}
	if !slices.ContainsFunc(likely, func(row cluster.Row) bool { return !row.Condition.Alive }) {
		return refusal.Then("The member is alive, so its host must be stopped. Make the host reachable, then run the same command again.")
	}
	return refusal.Then("%s", q.choices("Make the host reachable. Or, if it is dead for good", likely))
}

func hostProblem(host cluster.Host) *cluster.Refusal {
	if host.Denied {
		return cluster.Refuse(cluster.AccessDenied, "%s", host.Problem).Then("Mend the access, then run the same command again.")
	}
	return cluster.Refuse(cluster.HostUnreachable, "%s", host.Problem).Then("Make the host reachable, then run the same command again.")
}

func (q inquiry) hostAnswers(host cluster.Host, row cluster.Row) *cluster.Refusal {
	return cluster.Refuse(cluster.HostAlive, "host %s is not gone: it answers over SSH, and is %s", host, row).
		Because(q.describeHost(host)).
		Then("Leave out --gone, so that the host is stopped and stays out:\n%s", q.pinned(row))
}

func (q inquiry) alive(row cluster.Row) *cluster.Refusal {
	return cluster.Refuse(cluster.HostAlive, "%s is alive on a host that cannot be stopped from here", row).
		Because(describeRows([]cluster.Row{row})...).Because(q.unreachedHosts()...).
		Then("Make its host reachable and leave out --gone, or power the host off and run the same command again.")
}

func (q inquiry) floating(host cluster.Host, row cluster.Row) *cluster.Refusal {
	return cluster.Refuse(cluster.HostUnreachable, "host %s is reachable only at the floating address %s, which would move away when it is stopped", host.Hostname, host.Listing.Address).
		Because(q.describeHost(host)).
		Then("List the host by an address of its own, such as %s, then run the same command again.", row.Member.PeerAddresses())
}

func (q inquiry) unsupported(host cluster.Host) *cluster.Refusal {
	return cluster.Refuse(cluster.Unsupported, "host %s keeps its state in %s, so it has no etcd member to remove", host, host.Storage).
		Because(q.describeHost(host)).
		Then("Drain and delete its Node, then stop the host with the distribution's own commands.")
}

func (q inquiry) unreachedHosts() []string {
	var lines []string
	for _, host := range filter(q.hosts, func(host cluster.Host) bool { return !host.Reached() && !host.Listing.Worker }) {
		lines = append(lines, host.Problem)
	}
	return lines
}

func (q inquiry) notInInventory(row cluster.Row) *cluster.Refusal {
	refusal := cluster.Refuse(cluster.NotInInventory, "%s is not in the inventory", row)
	if row.Host == nil {
		refusal.Message += ", so it cannot prove its health"
	}
	for _, host := range q.hosts {
		if !host.Listed() && !host.Reached() && row.Addresses().Has(host.Listing.Address) {
			refusal.Because(fmt.Sprintf("tried with the login of %s: %s", host.Listing.Sibling, host.Problem))
		}
	}
	address := "ADDRESS"
	if peers := row.Member.PeerAddresses(); len(peers) > 0 {
		address = peers[0]
	}
	return refusal.Because(describeRows([]cluster.Row{row})...).
		Then("Add it to the inventory's hosts, then run the same command again:\n- role: controller\n  ssh: {address: %q, user: USER, keyPath: KEY}", address)
}

func (q inquiry) membersCommand() string { return cluster.Command("members", "", q.Facts.Selector...) }

// clearLeave returns the command that takes back a record's request to leave.
func clearLeave(record cluster.Record) string {
	// The API server allows nothing in a name that a shell would act on.
	return fmt.Sprintf(`kubectl patch %s %s --type merge -p '{"spec":{"leave":false}}'`, strings.ToLower(record.Kind), record.Name)
}
