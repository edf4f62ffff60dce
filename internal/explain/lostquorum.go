package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// mostBackups is how many backups a refusal names.
const mostBackups = 3

func (w Writer) lostQuorumRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.QuorumNotLost:
		if f.FromBackup {
			return say("%s cluster %s has a quorum, so no backup is restored over it", f.Store, f.ClusterID).
				Because("a controller that has lost its data may have begun an empty cluster").
				Then("If its data is of no use, stop the service on each controller, and on kubeadm also etcd. " +
					"Then run the same command again.")
		}
		return say("%s cluster %s has a quorum, so there is nothing to recover", f.Store, f.ClusterID).
			Then("To see its dead members, each with the command that removes it:\n%s", w.DoctorCommand())
	case reason.MajorityRemains:
		return say("a majority of the voters still have their data, so no write has to be given up").
			Because(remainsSeen(f.Remains)...).
			Then("%s If a member does not start because its data is damaged, move its folder \"member\" away first.",
				restart(f.Store, f.Remains))
	case reason.LostHostUnknown:
		return say("no missing voter of cluster %s goes by the name %s", w.Cluster, f.Name).
			Because("missing are: "+cmp.Or(missingHosts(f.Missing), "none")).
			Then("Name each by its address. To see the members:\n%s", w.MembersCommand())
	case reason.LostHostAnswers:
		if f.Problem == "" {
			return say("host %s is not lost: it answers, and has a member's data", f.Host).
				Then("Leave it out. Or, if that data is of no use, power the host off and run the same command again.")
		}
		return say("host %s is not lost: something answers there, so its member may run", f.Host).Because(f.Problem).
			Then("Make sure that you can log in to it, or power it off, then run the same command again.")
	case reason.VotersUnaccounted:
		return say("these voters are neither reached nor named as lost: %s", missingHosts(f.Unnamed)).
			Because(remainsSeen(f.Remains)...).
			Then("Bring them back. Or, if they are lost for good too:\n%s", w.recoverCommand(f.Missing, f.FromBackup))
	case reason.NoVoterRemains:
		return say("no host that answers has the data of a voter").Because(remainsSeen(f.Remains)...).
			Then("Restore %s from a backup with your distribution's disaster recovery.", f.Store)
	case reason.RecoverByHand:
		refusal := say("unseat does not force %s itself on this distribution; the data to keep is on %s",
			f.Store, f.Holders[0].Host).Because(remainsSeen(f.Remains)...).Because(atStake(f.Remains)...)
		if f.FromBackup {
			refusal.Because("it restores a backup only on k0s, MKE and kubeadm; these steps keep the survivor's data instead")
		}
		return refusal.Then("%s", w.recoverByHand(f))
	}
	return nil
}

// wayOut is the next step for a cluster without a quorum.
func (w Writer) wayOut(store string, remains reason.Remains) string {
	if remains.Enough {
		return restart(store, remains)
	}
	return "Bring a majority of the voters back, then run the same command again. " +
		"If the missing ones are lost for good, this goes on without them:\n" + w.recoverCommand(remains.Missing, "")
}

func restart(store string, remains reason.Remains) string {
	var stopped []string
	for _, holder := range remains.Holders {
		if !holder.Running && !holder.Learner {
			stopped = append(stopped, holder.Host.String())
		}
	}
	cure := "enough of them run, so look at their logs and at the network between them"
	if len(stopped) > 0 {
		cure = fmt.Sprintf("start %s on %s", store, strings.Join(stopped, ", "))
	}
	return "Bring a majority of the voters back: " + cure + ". Then run the same command again."
}

func (w Writer) recoverCommand(lost []reason.Missing, backup string) string {
	request := op.Request{Recover: true, FromBackup: backup}
	for _, voter := range lost {
		request.Lost = append(request.Lost, voter.Argument)
	}
	return w.RemoveCommand(request)
}

func missingHosts(voters []reason.Missing) string {
	var hosts []string
	for _, voter := range voters {
		hosts = append(hosts, voter.Host.String())
	}
	return strings.Join(hosts, ", ")
}

func remainsSeen(remains reason.Remains) (lines []string) {
	for _, holder := range remains.Holders {
		state := "is stopped"
		switch position := holder.Position; {
		case holder.Learner:
			state = "is a learner"
		case position != raft.Position{}:
			state = fmt.Sprintf("has committed its log up to index %d, and is at revision %d",
				position.Committed, position.Revision)
		case holder.Running:
			state = "runs, and does not say how far its log goes"
		}
		lines = append(lines, fmt.Sprintf("host %s has member %s, which %s", holder.Host, holder.MemberID, state))
	}
	return append(lines, backupsSeen(remains.Backups)...)
}

// backupsSeen names the newest backups.
func backupsSeen(backups []op.SavedBackup) (lines []string) {
	if len(backups) == 0 {
		return []string{"unseat has found no backup of its own"}
	}
	for _, file := range backups[:min(len(backups), mostBackups)] {
		lines = append(lines, fmt.Sprintf("backup %s on %s is %s old", file.Path, file.Host, Age(file.Age)))
	}
	return lines
}

// Age words a time that has passed, in its largest useful unit.
func Age(age op.Duration) string {
	const day = 24 * time.Hour
	switch passed := time.Duration(age); {
	case passed >= 2*day:
		return english.Count(int(passed/day), "day")
	case passed >= 2*time.Hour:
		return english.Count(int(passed/time.Hour), "hour")
	case passed >= 2*time.Minute:
		return english.Count(int(passed/time.Minute), "minute")
	default:
		return english.Count(int(max(passed, 0)/time.Second), "second")
	}
}

// atStake says which writes the recovery may lose.
func atStake(remains reason.Remains) []string {
	survivor := remains.Holders[0].Host
	lines := []string{fmt.Sprintf("each write that %s does not know to be committed is lost, even if it was "+
		"acknowledged; if it was cut off before the others failed, those are all the writes since then", survivor)}
	for _, holder := range remains.Holders[1:] {
		if !holder.Learner && holder.Position == (raft.Position{}) {
			lines = append(lines, fmt.Sprintf("it is unknown whether %s has newer data than %s", holder.Host, survivor))
		}
	}
	return lines
}

func (w Writer) recoverByHand(f reason.RecoverByHand) string {
	var steps []string
	add := func(text string, commands ...string) {
		steps = append(steps, strings.Join(slices.Insert(commands, 0, fmt.Sprintf("%d. %s", len(steps)+1, text)), "\n"))
	}
	survivor, others := f.Holders[0], f.Holders[1:]
	add("Make sure that these stay off until their disks are wiped: " + missingHosts(f.Missing) + ".")
	for _, step := range f.Procedure {
		hosts := []reason.Holder{survivor}
		if step.On == hostinfo.OnOthers {
			hosts = others
		}
		for _, holder := range hosts {
			var commands []string
			for _, command := range step.Commands {
				commands = append(commands, "    "+command)
			}
			add(fmt.Sprintf("On %s, as root, %s.", holder.Host, step.Purpose), commands...)
		}
	}
	var cleanUps, rejoins []string
	for _, voter := range f.Missing {
		// No pin: the forced start drops the member, and only k0s keeps a trace of its ID.
		cleanUps = append(cleanUps, w.RemoveCommand(op.Request{Host: voter.Argument, Gone: true}))
	}
	add("Clean up after the lost.", cleanUps...)
	for _, holder := range lists.Filter(others, func(reason.Holder) bool { return !f.Rejoins }) {
		host := holder.Host.Address
		rejoins = append(rejoins, w.RemoveCommand(op.Request{Host: host, New: host, MemberID: holder.MemberID}))
	}
	if len(rejoins) > 0 {
		add("Wipe the other survivors, and join them again.", rejoins...)
	}
	add("If writes were lost, restart the kubelets and the controllers that had seen them. " +
		"A watch that begins at a lost revision misses changes.")
	add("Add controllers with `unseat join` until three vote, and check that nothing is left.", w.DoctorCommand())
	return strings.Join(steps, "\n")
}
