package identify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/quorum"
)

// pinned returns the command that removes a row's member by name and ID, with --gone if it needs that.
func (q inquiry) pinned(row cluster.Row) string {
	request := q.Request
	request.MemberID = row.MemberID()
	if !provenNames(row).Has(request.Host) {
		request.Host = cmp.Or(row.Member.Name, row.Member.PeerAddresses().String())
	}
	q.Request = request
	answers := slices.ContainsFunc(q.namedHosts(), cluster.Host.Reached) && len(q.namedHosts()) == 1
	request.Gone = row.Host == nil && (!answers || row.Condition.Health != cluster.Dead)
	request.Reset = request.Reset && row.Host != nil
	return request.Command(q.Facts.Selector)
}

// removal returns the command that removes another member than the request's, with none of its consents.
func (q inquiry) removal(id cluster.ID) string {
	row, _ := q.rowOf(id)
	q.Request = cluster.Request{}
	return q.pinned(row)
}

// sweep returns the command that deletes a leftover row's objects.
func (q inquiry) sweep(row cluster.Row) string {
	request := cluster.Request{Host: row.Name(), MemberID: cmp.Or(recordedID(row), q.formerID(row))}
	request.Gone = !slices.ContainsFunc(q.hosts, func(host cluster.Host) bool { return host.Names().Meets(row.Names()) && !q.etcd.Has(q.ownID(host)) })
	return request.Command(q.Facts.Selector)
}

// inDoubt reports whether a leftover row may yet be a member's: it names no former member, and
// some member has no host to speak for it.
func (q inquiry) inDoubt(row cluster.Row) bool {
	return cmp.Or(recordedID(row), q.formerID(row)) == 0 && len(q.unaccounted(nil)) > 0
}

// choices offers a command for each of rows, except a member that lives out of our reach. Where
// there is a choice, or a live member is at stake, each command says what it would remove.
func (q inquiry) choices(lead string, rows []cluster.Row) string {
	rows = filter(rows, func(row cluster.Row) bool { return row.Host != nil || !row.Condition.Alive })
	if len(rows) == 0 || q.offline {
		return "Compare the sources, and correct the one that is out of date:\n" + q.membersCommand()
	}
	if len(rows) == 1 && rows[0].Member != nil && !rows[0].Condition.Alive {
		return lead + ":\n" + q.pinned(rows[0])
	}
	lines := []string{lead + "."}
	for _, row := range rows {
		switch {
		case row.Member != nil:
			lines = append(lines, fmt.Sprintf("To remove %s, %s:", row, health(row)), q.pinned(row))
		case q.inDoubt(row):
			lines = append(lines, fmt.Sprintf("To delete %s, first make the host of %s reachable.", row, either(q.unaccounted(nil))))
		default:
			lines = append(lines, fmt.Sprintf("To delete %s:", row), q.sweep(row))
		}
	}
	return strings.Join(lines, "\n")
}

func health(row cluster.Row) string {
	if row.Condition.Health == cluster.Unknown {
		return "whose health is unknown"
	}
	return "which is " + string(row.Condition.Health)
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
		refusal = refusal.Because(q.describeHost(host))
	}
	for _, row := range q.rows {
		if slices.ContainsFunc(hosts, func(host cluster.Host) bool { return row.Member != nil && q.ownID(host) == row.MemberID() }) ||
			row.Member != nil && row.Names().Has(q.Request.Host) {
			rows = append(rows, row)
		}
	}
	next := "Name the host by its address."
	if len(rows) > 0 {
		next = q.choices("Name the host by its address, or pin the member that you mean", rows)
	}
	for _, host := range hosts {
		if id := q.ownID(host); id != 0 && !q.etcd.Has(id) {
			next += "\n" + q.retire(host)
		}
	}
	return refusal.Then("%s", next)
}

// retire offers the command that stops the host of a member that has left.
func (q inquiry) retire(host cluster.Host) string {
	request := cluster.Request{Host: host.Listing.Address, MemberID: q.ownID(host), Reset: q.Request.Reset}
	return fmt.Sprintf("To stop host %s, whose member has left:\n%s", host, request.Command(q.Facts.Selector))
}

func (q inquiry) manyRows(rows []cluster.Row) *cluster.Refusal {
	return cluster.Refuse(cluster.Ambiguous, "%s can mean %s", q.Request.Host, either(rows)).
		Because(describeRows(rows)...).
		Then("%s", q.choices("Check which one you mean", rows))
}

// formerAndRivals refuses a removed member's host whose name or address something else has too.
func (q inquiry) formerAndRivals(host cluster.Host, rivals []cluster.Row) *cluster.Refusal {
	return cluster.Refuse(cluster.Ambiguous, "%s can mean host %s, whose member has left, or %s", q.Request.Host, host, either(rivals)).
		Because(q.describeHost(host)).Because(describeRows(rivals)...).
		Then("%s\n%s", q.choices("Check which one you mean", rivals), q.retire(host))
}

// contradiction refuses a name and a member ID that do not go together. The pinned row is empty if
// that member has left. It suggests no removal, since either half may be the slip.
func (q inquiry) contradiction(meant []cluster.Row, pinned cluster.Row) *cluster.Refusal {
	is, id := "another host", "a member that has left"
	if len(meant) > 0 {
		is = either(meant)
	}
	if pinned.Member != nil {
		id = pinned.String()
	}
	return cluster.Refuse(cluster.Ambiguous, "the name and the ID disagree: %s is %s, and %s is %s", q.Request.Host, is, q.Request.MemberID, id).
		Because(describeRows(append(meant, pinned))...).
		Then("Look both up, and correct the one that is wrong:\n%s", q.membersCommand())
}

// otherMachine refuses a host whose address has gone to something other than what is meant.
func (q inquiry) otherMachine(host cluster.Host, meant string, row cluster.Row) *cluster.Refusal {
	is := "host " + host.Hostname
	if row.Member != nil {
		is = row.String()
	}
	for _, record := range row.Records {
		if record.Annotations != "" && record.Name == cluster.Canonical(meant) && !Lists(host, meant) {
			return cluster.Refuse(cluster.Ambiguous, "%s is from an earlier name of %s, and deleting it would remove that member", record.Object, is).
				Because(q.describeHost(host)).
				Then("To remove the member, name its host as it names itself. To delete only that Node, first take off its etcd label:\n"+
					"kubectl label node %s node-role.kubernetes.io/etcd-", record.Name)
		}
	}
	// The newcomer is the one thing that must not be suggested.
	others := filter(q.rowsNamed(meant), func(other cluster.Row) bool { return other.Member == nil || other.MemberID() != row.MemberID() })
	if !Lists(host, meant) && row.Addresses().Has(meant) {
		return cluster.Refuse(cluster.Ambiguous, "%s is not an address of %s, though an object of its name has it", meant, is).
			Because(q.describeHost(host)).Because(describeRows(append(others, row))...).
			Then("Name the host as it names itself. To compare the sources:\n%s", q.membersCommand())
	}
	return cluster.Refuse(cluster.Ambiguous, "%s should be at %s, but that address belongs to %s", meant, host.Listing.Address, is).
		Because(q.describeHost(host)).Because(describeRows(others)...).
		Then("%s", q.choices("Correct that entry of the inventory first", others))
}

func either(rows []cluster.Row) string {
	names := make([]string, len(rows))
	for i, row := range rows {
		names[i] = row.String()
	}
	return strings.Join(names, " or ")
}

func (q inquiry) aliases(host, other cluster.Host, row cluster.Row) *cluster.Refusal {
	return cluster.Refuse(cluster.Ambiguous, "the inventory's %s and %s are one machine, %s", host.Key, other.Key, host.Hostname).
		Because(describeRows([]cluster.Row{row})...).
		Then("Correct the entry that is wrong, then run the same command again.")
}

func (q inquiry) copyOfMember(host cluster.Host, row cluster.Row) *cluster.Refusal {
	return cluster.Refuse(cluster.Ambiguous, "host %s holds the data of %s, and so does another host", host, row).
		Because(q.describeHost(host)).Because(describeRows([]cluster.Row{row})...).
		Then("Power off the copy and drop it from the inventory. unseat never stops or wipes a copy.")
}

func (q inquiry) unconfirmedMove(row cluster.Row) *cluster.Refusal {
	return cluster.Refuse(cluster.AddressChanged, "host %s holds the data of %s at another address, and may be a copy", row.Host, row).
		Because(q.describeHost(*row.Host), "only etcd's leader can tell whether the member still lives elsewhere, and it cannot be asked").Because(q.unreachedHosts()...).
		Then("Make the leader's host reachable, then run the same command again.")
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
	case quorum.Displaced(host, *row.Member) && !host.Listing.Addresses().Meets(peers):
		refusal = cluster.Refuse(cluster.AddressChanged, "host %s is at %s and member %s at %s, and the host has no etcd data to prove that they are the same",
			host.Hostname, cmp.Or(host.Listing.PrivateAddress, host.Listing.Address), row.Member.ID, peers)
	default:
		refusal = cluster.Refuse(cluster.NoIdentity, "host %s has no etcd data to prove that it is %s", host, row)
	}
	return refusal.Because(q.describeHost(host)).Because(describeRows(likely)...).Because("names and addresses get reused, so they prove nothing").
		Then("%s", q.choices("If that member was this host's, remove it by ID; the host is not touched", likely))
}

func (q inquiry) noMatch(what string, open []cluster.Row) *cluster.Refusal {
	return cluster.Refuse(cluster.NoMatch, "%s matches no member, but it may be %s under an old name or address", what, either(open)).
		Because(describeRows(open)...).Because(q.unreachedHosts()...).
		Then("%s", q.guesses("Make every member's host reachable", open))
}

// unseen refuses a host that neither answers nor resembles any member.
func (q inquiry) unseen(host cluster.Host, open []cluster.Row) *cluster.Refusal {
	return hostProblem(host).
		Because(fmt.Sprintf("no member has the name or address of %s, but it may be %s", host, either(open))).Because(describeRows(open)...).
		Then("%s", q.guesses("Make the host reachable", open))
}

// guesses is choices among members that nothing ties to the request. It offers only dead ones.
func (q inquiry) guesses(remedy string, rows []cluster.Row) string {
	dead := filter(rows, func(row cluster.Row) bool { return row.Condition.Health == cluster.Dead })
	if len(dead) == 0 {
		return remedy + ", then run the same command again."
	}
	return q.choices(remedy+". Or, if you mean a member that is dead for good", dead)
}

func (q inquiry) neverSeen() *cluster.Refusal {
	return cluster.Refuse(cluster.NoMatch, "cluster %s has no member %s, and no trace that it ever had", q.Facts.Cluster, q.Request.MemberID).
		Because(describeRows(filter(q.rows, hasMember))...).
		Then("Check the ID. If it is right, that member is gone and there is nothing to do.\n%s", q.membersCommand())
}

// unreachable refuses a member whose host cannot be asked. The host is nil if the inventory lacks it.
func (q inquiry) unreachable(host *cluster.Host, row cluster.Row) *cluster.Refusal {
	if q.Request.Gone && row.Host == nil && row.Condition.Alive {
		return q.alive(row)
	}
	refusal := cluster.Refuse(cluster.HostUnreachable, "no host in the inventory answers for %s", row).Because(q.unreachedHosts()...)
	remedy := "Add its host to the inventory"
	if host != nil && !host.Reached() {
		refusal, remedy = hostProblem(*host), "Make the host reachable"
	}
	refusal = refusal.Because(describeRows([]cluster.Row{row})...)
	switch {
	case row.Host != nil:
		return refusal.Because(q.describeHost(*row.Host), "that may be the same host at another address, or the next owner of an old one").
			Then("%s", q.choices("Correct the inventory, or say which one you mean", append(q.strangers(row, row.Addresses()...), row)))
	case row.Condition.Alive:
		return refusal.Then("The member is alive, so its host must be stopped. %s, then run the same command again.", remedy)
	case q.Request.Gone:
		refusal.Code = cluster.HostUnreachable
		refusal = refusal.Because("only a name ties the host to that member, and names get reused")
	}
	return refusal.Then("%s", q.choices(remedy+". Or, if it is dead for good", []cluster.Row{row}))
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
			refusal = refusal.Because(fmt.Sprintf("tried with the login of %s: %s", host.Listing.Sibling, host.Problem))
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

// asksToLeave words a record's request to leave.
func asksToLeave(record cluster.Record) string {
	switch {
	case record.Annotations == "":
		return record.String() + " has spec.leave set"
	case record.Deleting:
		return record.String() + " is being deleted, and its member with it"
	}
	return record.String() + " has the annotation " + record.Annotations + "remove"
}

// clearLeave returns the command that takes back a record's request to leave.
func clearLeave(record cluster.Record) string {
	// The API server allows nothing in a name that a shell would act on.
	switch {
	case record.Annotations != "" && record.Deleting:
		return "A deletion cannot be taken back: join the host again afterwards."
	case record.Annotations != "":
		return fmt.Sprintf("kubectl annotate node %s %sremove-", record.Name, record.Annotations)
	}
	return fmt.Sprintf(`kubectl patch %s %s --type merge -p '{"spec":{"leave":false}}'`, strings.ToLower(record.Kind), record.Name)
}
