package explain

import (
	"cmp"
	"fmt"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// setDataAside is the way on for a member whose data is in the way.
const setDataAside = "stop the service on %s, move the folder \"member\" of its etcd away, " +
	"and run the same command again"

func (w Writer) survivorsRefusal(facts reason.Facts) *op.Refusal {
	return cmp.Or(w.recoveryPlanRefusal(facts), w.recoveryStepRefusal(facts), w.recoveryEnding(facts))
}

func (w Writer) recoveryPlanRefusal(facts reason.Facts) *op.Refusal {
	listBackups := func() string { return w.Command("backup", "", "--list") }
	switch f := facts.(type) {
	case reason.OptionNotForRecovery:
		return say("a recovery does not take %s", f.Field).Because("it names its hosts with lost").
			Then("Correct the request and start it again.")
	case reason.NoUsableData:
		refusal := say("no survivor has data that can be used").Because(survivorsSeen(f.Survivors)...).
			Because(backupsSeen(f.Backups)...)
		if f.Again.FromBackup = "FILE"; len(f.Backups) > 0 {
			f.Again.FromBackup = f.Backups[0].Path
		}
		return refusal.Then("Restore a snapshot of etcd. That loses each write since it was taken:\n%s",
			w.RemoveCommand(f.Again))
	case reason.SurvivorWithoutPeerURL:
		return say("host %s does not say at which address its etcd listens for peers", f.Host).
			Because("no member list has any of its addresses").
			Then("Set that address in its configuration, as spec.storage.etcd.peerAddress on k0s. " +
				"Then run the same command again.")
	case reason.VoterWithoutService:
		return say("host %s has the data of a voter, and no service that unseat knows how to start it with", f.Host).
			Then("Install its service again as it was, or power the host off and name it among the lost. " +
				"Then run the same command again.")
	case reason.RunningMemberUnread:
		return say("the member on host %s runs, and its data cannot be used as it was read: %s", f.Host, f.Problem).
			Because("its files may have changed meanwhile").
			Then("Stop the service there, and on kubeadm also etcd. Then run the same command again.")
	case reason.EtcdTooNew:
		return say("the data is from etcd %s, and this unseat knows the files of etcd up to %s", f.Version, f.Known).
			Then("Upgrade unseat.")
	case reason.BackupNotFound:
		return say("there is no backup %s on this machine, or among unseat's own on the controllers", f.Name).
			Because("a fleet's worker reads only those in the backupDir of its inventory").
			Because(backupsSeen(f.Backups)...).Then("To see the backups:\n%s", listBackups())
	case reason.BackupDamaged:
		return say("the backup %s cannot be used: %s", f.Path, f.Damage).Then("Choose another:\n%s", listBackups())
	case reason.BackupOfOtherCluster:
		refusal := say("the backup %s is of another cluster than %s", f.Path, w.Cluster).
			Because("it has another certificate authority than the controllers")
		if f.Unproved {
			refusal = say("nothing shows that the backup %s is of cluster %s", f.Path, w.Cluster).
				Because("it has no certificate authority that can be read, and neither the ID of the cluster nor of a member")
		}
		return refusal.Then("Choose another:\n%s", listBackups())
	case reason.SurvivorNewerThanBackup:
		return say("host %s has usable data that is newer than the backup", f.Host).
			Because(fmt.Sprintf("its data is at revision %d, and %s at %d", f.Revision, f.Backup.Path, f.Backup.Revision)).
			Then("To go back to the backup all the same, "+setDataAside+". To keep the newer data:\n%s",
				f.Host, w.RemoveCommand(f.Instead))
	}
	return nil
}

func (w Writer) recoveryStepRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.RivalRecovery:
		return say("another recovery has taken host %s", f.Host).
			Then("Let it finish, then see where the cluster stands:\n%s", w.DoctorCommand())
	case reason.SurvivorRanAgain:
		return say("the service on host %s was started after its data had been copied", f.Host).
			Then("Find out what has started it, then run the same command again.")
	case reason.SurvivorCannot:
		return say("host %s cannot %s: %s", f.Host, f.Setback.What, f.Setback.Why).
			Then("Fix that, then run the same command again. Or, if there is another survivor, " +
				"power this host off and name it among the lost.")
	case reason.DataMovedOn:
		return say("%s has changed since the plan was made", f.What).Then("Run the same command again, for a new plan.")
	case reason.SourceDamaged:
		return say("the data on host %s cannot be used: %s", f.Host, f.Damage).
			Then("To go on without it, "+setDataAside+".", f.Host)
	case reason.FormerMemberAnswers:
		return say("the backup has the member %s, and something listens for its peers at %s", f.Member, f.Peer).
			Because("the cluster may still run there").
			Then("Add that host to the inventory, or power it off. Then run the same command again.")
	case reason.HeldByRecovery:
		return say("a recovery holds host %s", f.Host).
			Then("Let it finish. If its run is lost, finish it with `unseat recover`, or put its hosts back:\n%s",
				w.RestoreCommand(f.Host.Address, 0))
	case reason.AllMembersNew:
		return say("all members are new since the plan for %s was made, as after a recovery", f.Subject).
			Then("See whether its host is one of them:\n%s", w.MembersCommand())
	case reason.RecoveryCannotBeUndone:
		refusal := say("a recovery has begun to replace the survivors' data, so it cannot be undone")
		if f.Unasked != "" {
			refusal = say("a recovery may have begun to replace the survivors' data").
				Because("only the controller at " + f.Unasked + " knows, and it does not answer")
		}
		return refusal.Then("Finish it:\n%s", w.RemoveCommand(op.Request{Recover: true}))
	case reason.NewClusterNotWell:
		return say("the survivors have been started, and do not all serve").Because(f.Problems...).
			Then("Look at the logs of their services, and at the network between them.")
	}
	return nil
}

func (w Writer) recoveryEnding(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.RecoveryNotUndone:
		return say("the recovery stopped, and could not be undone: %s", f.Undo.Message).
			Because("it stopped because "+f.Stopped.Message).Because(f.Stopped.Evidence...).
			Then("Fix that, then put the survivors back or finish the recovery:\n%s\n%s",
				w.RestoreCommand(f.Host, 0), w.RemoveCommand(f.Again))
	case reason.RecoveryUnfinished:
		return say("the recovery is not finished: %s", f.Failed.Message).Because(f.Failed.Evidence...).
			Then("Fix that, then finish it. If a survivor is lost for good too, name it as well:\n%s",
				w.RemoveCommand(f.Again))
	case reason.LostNotCleanedUp:
		refusal := say("the cluster serves again, and still has objects of lost hosts: %s", f.Failed.Message).
			Because(f.Failed.Evidence...).Then("Each of these says what it needs, and cleans up after one host:")
		for _, request := range f.Left {
			refusal.Next += "\n" + w.RemoveCommand(request)
		}
		return refusal
	}
	return nil
}

// RecoveryState says in a sentence where a recovery has left the cluster.
func RecoveryState(state reason.RecoveryState) string {
	return map[reason.RecoveryState]string{
		reason.StateRecoveryUnderWay:  "The survivors may be stopped.",
		reason.StateRecoveryUndone:    "The survivors have their data as it was, and run as they did before.",
		reason.StateRecoveryNotUndone: "Survivors may still be stopped. Each has its data, or a verified copy of it.",
		reason.StateRecoveryTakenOver: "Another run has the survivors, with all that there is to undo.",
		reason.StateDataReplaced:      "The survivors' data is being replaced or has been, so the only way is forward.",
		reason.StateRecovered:         "The survivors are healthy voters, and the API serves.",
	}[state]
}
