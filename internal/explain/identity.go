package explain

import (
	"cmp"
	"fmt"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// identityRefusal words the refusals of package identify.
func (w Writer) identityRefusal(facts reason.Facts) *op.Refusal {
	return cmp.Or(w.clusterStateRefusal(facts), w.ambiguityRefusal(facts), w.unprovedRefusal(facts),
		w.memberHostRefusal(facts), w.obstacleRefusal(facts), w.batchPlanRefusal(facts))
}

// sayAbout begins a refusal whose evidence is all of the observations.
func sayAbout(o reason.Observations, format string, args ...any) *op.Refusal {
	return say(format, args...).Because(observations(o)...)
}

// hostNotAnswering begins a refusal with why a host could not be asked.
func hostNotAnswering(host reason.HostSeen) *op.Refusal {
	if host.Denied {
		return say("%s", host.Problem).Then("Fix the access, then run the same command again.")
	}
	if host.Answer.ShowsLife() {
		return say("%s", host.Problem).Then("Make sure that ssh can run commands there, then run the same command again.")
	}
	return say("%s", host.Problem).Then("Make the host reachable, then run the same command again.")
}

// unprovedRefusal words a request that nothing ties to a member.
func (w Writer) unprovedRefusal(facts reason.Facts) *op.Refusal {
	const (
		reused = "names and addresses get reused, so they prove nothing"
		byID   = "If that member was this host's, remove it by ID; the host is not touched"
	)
	switch f := facts.(type) {
	case reason.NameUnknown:
		return say("cluster %s has no host, member or node named %q", f.Cluster, f.Name).
			Because("known: " + english.Few(f.Known, 24)).Because(f.Unreached...).
			Then("Give one of the known names or addresses.")
	case reason.MemberIDUnknown:
		return sayAbout(f.Observations, "cluster %s has no member %s, and no trace that it ever had", f.Cluster, f.MemberID).
			Then("Check the ID. If it is right, that member is gone and there is nothing to do.\n%s", w.MembersCommand())
	case reason.NoMemberMatches:
		what := f.Name
		if f.Host != nil {
			what = "host " + f.Host.String()
		}
		return sayAbout(f.Observations, "%s matches no member, but it may be %s under an old name or address",
			what, eitherRow(f.Rows)).
			Then("%s", w.deadChoices("Make every member's host reachable", f.Rows, f.Choices))
	case reason.UnreachedHostMayBeMember:
		return hostNotAnswering(f.Host).
			Because(fmt.Sprintf("no member has the name or address of %s, but it may be %s", f.Host, eitherRow(f.Rows))).
			Because(rowsSeen(f.Observations)...).
			Then("%s", w.deadChoices("Make the host reachable", f.Rows, f.Choices))
	case reason.MoveUnconfirmed:
		return say("host %s holds the data of member %s at another address, and may be a copy", f.Host, f.Member).
			Because(hostsSeen(f.Store, f.Hosts...)...).
			Because("only the leader can tell whether the member still lives elsewhere, and it cannot be asked").
			Because(f.Unreached...).
			Then("Make the leader's host reachable, then run the same command again.")
	case reason.HostOfOtherCluster:
		lead := "If the host was reinstalled, remove its old member by ID; the host is not touched"
		return sayAbout(f.Observations, "host %s is not part of cluster %s: %s", f.Host, f.Cluster, f.Why).
			Then("%s", w.choices(lead, f.Choices))
	case reason.MovedWithoutData:
		return sayAbout(f.Observations,
			"host %s is at %s and member %s at %s, and the host has no %s data to prove that they are the same",
			f.Hostname, f.Address, f.Member.ID, f.Member.PeerAddresses(), f.Store).
			Because(reused).Then("%s", w.choices(byID, f.Choices))
	case reason.IdentityUnproved:
		return sayAbout(f.Observations, "host %s has no %s data to prove that it is member %s", f.Host, f.Store, f.Member).
			Because(reused).Then("%s", w.choices(byID, f.Choices))
	}
	return nil
}

// memberHostRefusal words a known member whose host is not as the request needs it.
func (w Writer) memberHostRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.MemberHostUnreached:
		return w.memberHostUnreached(f)
	case reason.MemberAlive:
		return sayAbout(f.Observations, "member %s is alive on a host that cannot be stopped from here", f.Member).
			Then("Make its host reachable and leave out --gone, or power the host off and run the same command again.")
	case reason.MemberHostAnswers:
		return sayAbout(f.Observations, "host %s is not gone: it answers over SSH, and is member %s", f.Host, f.Member).
			Then("%s", w.withoutGone(f.Request))
	case reason.OnlyFloatingAddress:
		return sayAbout(f.Observations,
			"host %s is reachable only at the floating address %s, which would move away when it is stopped",
			f.Host.Name, f.Host.Address).
			Then("List the host by an address of its own, such as %s, then run the same command again.",
				f.Member.PeerAddresses())
	case reason.MemberNotInInventory:
		return memberNotInInventory(f)
	case reason.VoterAccessDenied:
		return hostNotAnswering(f.Host).
			Because(fmt.Sprintf("member %s must prove its health before another member goes", f.Member))
	}
	return nil
}

func (w Writer) withoutGone(request op.Request) string {
	return "Leave out --gone, so that the host is stopped and stays out:\n" + w.RemoveCommand(request)
}

func (w Writer) memberHostUnreached(f reason.MemberHostUnreached) *op.Refusal {
	refusal := say("no host in the inventory answers for member %s", f.Member).Because(f.Unreached...)
	remedy := "Add its host to the inventory"
	if f.Entry != nil {
		refusal, remedy = hostNotAnswering(*f.Entry), "Make the host reachable"
	}
	refusal.Because(rowsSeen(f.Observations)...)
	switch {
	case f.Elsewhere != nil:
		return refusal.Because(hostsSeen(f.Store, *f.Elsewhere)...).
			Because("that may be the same host at another address, or the next owner of an old one").
			Then("%s", w.choices("Correct the inventory, or say which one you mean", f.Choices))
	case f.Entry != nil && f.Entry.Answer.ShowsLife():
		return refusal.Then(hostMustStop)
	case f.Entry != nil && f.Entry.Answer.HasNewKey() && len(f.Choices) == 0:
		return refusal.Then("Check the host's key and have it trusted, then run the same command again.")
	case f.Entry != nil && f.Entry.Answer.HasNewKey():
		return refusal.Then("%s", w.choices(
			"If the host was re-imaged or replaced, remove its old member by ID; the host is not touched", f.Choices))
	case f.Alive:
		return refusal.Then("The member is alive, so its host must be stopped. %s, then run the same command again.", remedy)
	case f.OnlyByName:
		refusal.Because("only a name ties the host to that member, and names get reused")
	}
	return refusal.Then("%s", w.choices(remedy+". Or, if it is dead for good", f.Choices))
}

func memberNotInInventory(f reason.MemberNotInInventory) *op.Refusal {
	refusal := say("member %s is not in the inventory", f.Member)
	if !f.Reached {
		refusal.Message += ", so it cannot prove its health"
	}
	for _, login := range f.Tried {
		refusal.Because(fmt.Sprintf("tried with the login of %s: %s", login.From, login.Problem))
	}
	address := "ADDRESS"
	if peers := f.Member.PeerAddresses(); len(peers) > 0 {
		address = peers[0]
	}
	refusal.Because(rowsSeen(f.Observations)...)
	if f.Installer == hostinfo.Ansible {
		return refusal.Then("Add it to the controllers' group, with ansible_host=%s and a login that works. "+
			"Then run the same command again.", address)
	}
	return refusal.Then("Add it to the inventory's hosts, then run the same command again:\n"+
		"- role: controller\n  ssh: {address: %q, user: USER, keyPath: KEY}", address)
}
