package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// ambiguityRefusal words a request that can mean more than one thing.
func (w Writer) ambiguityRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.NameOfManyHosts:
		next := "Name the host by its address."
		if f.AnyMember {
			next = w.choices("Name the host by its address, or pin the member that you mean", f.Choices)
		}
		return sayAbout(f.Observations, "%s names %d hosts of cluster %s", f.Name, len(f.Hosts), f.Cluster).
			Then("%s%s", next, w.stopFormerHosts(f.Former...))
	case reason.NameOfManyRows:
		meanings, next := eitherRow(f.Rows), w.choices("Check which one you mean", f.Choices)
		if f.Former != nil {
			meanings = fmt.Sprintf("host %s, whose member has left, or %s", f.Former.Host, meanings)
			next += w.stopFormerHosts(*f.Former)
		}
		return sayAbout(f.Observations, "%s can mean %s", f.Name, meanings).Then("%s", next)
	case reason.NameContradictsID:
		pinned := "a member that has left"
		if f.Pinned != nil {
			pinned = "member " + f.Pinned.String()
		}
		return sayAbout(f.Observations, "the name and the ID disagree: %s is %s, and %s is %s",
			f.Name, cmp.Or(eitherMember(f.Named), "another host"), f.MemberID, pinned).
			Then("Look both up, and correct the one that is wrong:\n%s", w.MembersCommand())
	case reason.NodeOfEarlierName:
		return sayAbout(f.Observations, "%s is from an earlier name of %s, and deleting it would remove that member",
			f.Node, occupant(f.Owner)).
			Then("To remove the member, name its host as it names itself. "+
				"To delete only that Node, first take off its etcd label:\n"+
				"kubectl label node %s node-role.kubernetes.io/etcd-", f.Node.Name)
	case reason.AddressOnlyInObject:
		return sayAbout(f.Observations, "%s is not an address of %s, though an object of its name has it",
			f.Address, occupant(f.Owner)).
			Then("Name the host as it names itself. To compare the sources:\n%s", w.MembersCommand())
	case reason.AddressReused:
		return sayAbout(f.Observations, "%s should be at %s, but that address belongs to %s",
			f.Name, f.Address, occupant(f.Owner)).
			Then("%s", w.choices("Correct that entry of the inventory first", f.Choices))
	case reason.EntriesOfOneMachine:
		return sayAbout(f.Observations, "the inventory's %s and %s are one machine, %s", f.Keys[0], f.Keys[1], f.Hostname).
			Then("Correct the entry that is wrong, then run the same command again.")
	case reason.DataOnTwoHosts:
		return sayAbout(f.Observations, "host %s holds the data of member %s, and so does another host", f.Host, f.Member).
			Then("Power off the copy and drop it from the inventory. unseat never stops or wipes a copy.")
	case reason.ResemblesOtherMember:
		return sayAbout(f.Observations, "host %s has no %s data, and resembles member %s, which is not its own",
			f.Host, f.Store, f.Member).
			Then("%s", w.choices("Check which member you mean, and pin it", f.Choices))
	case reason.SourcesDisagree:
		refusal := sayAbout(f.Observations, "%s may be %s, but the sources disagree", f.Subject, f.Rows[0])
		doctor := w.withInventory(f.Offline).DoctorCommand()
		if f.Offline {
			return refusal.Then("Saved output cannot show which source is right. Ask the hosts themselves:\n%s", doctor)
		}
		return refusal.Then("To see each disagreement with its repair:\n%s", doctor)
	}
	return nil
}

func occupant(o reason.Occupant) string {
	if o.Member != nil {
		return "member " + o.Member.String()
	}
	return "host " + o.Hostname
}

// choices offers a command for each choice. Where there are several, or a live member is at stake,
// each command says what it would remove.
func (w Writer) choices(lead string, choices []reason.Choice) string {
	if len(choices) == 0 {
		return "Compare the sources, and correct the one that is out of date:\n" + w.MembersCommand()
	}
	if only := choices[0]; len(choices) == 1 && only.Row.Member != nil && !only.Row.Condition.Alive {
		return lead + ":\n" + w.RemoveCommand(only.Request)
	}
	lines := []string{lead + "."}
	for _, choice := range choices {
		switch row := choice.Row; {
		case row.Member != nil:
			health := "which is " + string(row.Condition.Health)
			if row.Condition.Health == raft.Unknown {
				health = "whose health is unknown"
			}
			lines = append(lines, fmt.Sprintf("To remove %s, %s:", row, health), w.RemoveCommand(choice.Request))
		case len(choice.MayBelongTo) > 0:
			lines = append(lines,
				fmt.Sprintf("To delete %s, first make the host of %s reachable.", row, eitherMember(choice.MayBelongTo)))
		default:
			lines = append(lines, fmt.Sprintf("To delete %s:", row), w.RemoveCommand(choice.Request))
		}
	}
	return strings.Join(lines, "\n")
}

// deadChoices is choices among rows that nothing ties to the request, of which only the dead are offered.
func (w Writer) deadChoices(remedy string, rows []observed.Row, choices []reason.Choice) string {
	if !slices.ContainsFunc(rows, func(row observed.Row) bool { return row.Condition.Health == raft.Dead }) {
		return remedy + ", then run the same command again."
	}
	return w.choices(remedy+". Or, if you mean a member that is dead for good", choices)
}

// stopFormerHosts returns the lines to add to a next step, each after a line break.
func (w Writer) stopFormerHosts(hosts ...reason.FormerHost) string {
	var text strings.Builder
	for _, former := range hosts {
		fmt.Fprintf(&text, "\nTo stop host %s, whose member has left:\n%s", former.Host, w.RemoveCommand(former.Stop))
	}
	return text.String()
}

// withInventory returns the writer for commands that need the hosts. Offline, the flags that led here will not do.
func (w Writer) withInventory(offline bool) Writer {
	if offline {
		w.Selector = []string{"-c", "INVENTORY"}
	}
	return w
}
