package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/shellword"
)

func (w Writer) alarmsRaised(f reason.AlarmsRaised) *op.Refusal {
	alarms := alarmLines(f)
	refusal := say("etcd has an alarm: %s", alarms[0]).Because(alarms...)
	if member, found := f.Membership.Member(f.Removable); found {
		return refusal.Then("Remove the corrupt member. That stops it, and then disarms the alarm:\n%s",
			w.RemoveCommand(op.Request{Host: member.Name, MemberID: member.ID}))
	}
	return refusal.Then("%s\nThen run the same command again.", cureByHand(f))
}

func (w Writer) refusedUnderAlarm(f reason.RefusedUnderAlarm) *op.Refusal {
	refusal := w.Refusal(f.Cause).Because(alarmLines(f.Raised)...)
	return refusal.Then("%s\netcd takes no write while it has an alarm. If the above needs one, end the alarm first.\n%s",
		refusal.Next, cureByHand(f.Raised))
}

func survivorsDiffer(f reason.SurvivorsDiffer) *op.Refusal {
	refusal := say("the alarm may name the wrong member: those that would stay do not have the same data").
		Because(alarmLines(f.Raised)...)
	for _, member := range f.Raised.Membership.Members {
		if sum, asked := f.Checksums[member.ID]; asked {
			refusal.Because(fmt.Sprintf("member %s has the checksum %08x at revision %d", member, sum.Hash, sum.Revision))
		}
	}
	return refusal.Then("%s\n%s\nThen remove each member that you stopped.", findCorrupt, disarming(f.Raised))
}

func alarmLines(f reason.AlarmsRaised) (lines []string) {
	for _, alarm := range f.Alarms {
		member, found := f.Membership.Member(alarm.MemberID)
		switch {
		case found:
			lines = append(lines, fmt.Sprintf("member %s has raised %s", member, alarm.Kind))
		case alarm.MemberID == 0:
			lines = append(lines, alarm.Kind+" is raised, and names no member")
		default:
			lines = append(lines, fmt.Sprintf("%s is still raised for the former member %s", alarm.Kind, alarm.MemberID))
		}
	}
	return lines
}

const findCorrupt = "Stop the service on each controller whose data differs from the majority's. " +
	"If no majority agrees, restore etcd from a backup instead."

// cureByHand gives the steps that end all the alarms, in order.
func cureByHand(f reason.AlarmsRaised) string {
	var steps []string
	for _, alarm := range f.Alarms {
		switch member, found := f.Membership.Member(alarm.MemberID); {
		case alarm.Kind == raft.Corrupt && found && len(f.Membership.Voters()) > 2:
			steps = append(steps, fmt.Sprintf("Stop the service on the host of member %s, and remove it afterwards.", member))
		case alarm.Kind == raft.Corrupt && (found || alarm.MemberID == 0):
			steps = append(steps, "etcd cannot tell whose data is right, so restore it from a backup. "+
				"Go on only if you know which member is corrupt, and remove that one at once.")
		}
	}
	if slices.ContainsFunc(f.Alarms, func(alarm raft.Alarm) bool { return alarm.Kind == raft.NoSpace }) {
		revision := f.Console.Revision
		steps = append(steps, "Free space in etcd, as root on each controller in turn. Only the first has to compact:",
			etcdCall(f.Console, fmt.Sprint("compact --physical ", revision),
				"kv/compaction", fmt.Sprintf(`{"revision":%d,"physical":true}`, revision)),
			etcdCall(f.Console, "defrag", "maintenance/defragment", "{}"))
	}
	return strings.Join(append(slices.Compact(steps), disarming(f)), "\n")
}

func disarming(f reason.AlarmsRaised) string {
	lines := []string{"Disarm etcd, as root on one controller that runs:"}
	for _, alarm := range f.Alarms {
		lines = append(lines, etcdCall(f.Console, "alarm disarm", "maintenance/alarm",
			fmt.Sprintf(`{"action":"DEACTIVATE","memberID":"%d","alarm":%q}`, uint64(alarm.MemberID), alarm.Kind)))
	}
	if lines = slices.Compact(lines); f.Console.Distribution == "k3s" {
		lines = append(lines, "k3s has no etcdctl. Take it from a release of etcd.")
	} else if f.Console.Distribution != "k0s" {
		lines = append(lines, "If the host has no etcdctl, run it in etcd's container, with crictl exec.")
	}
	return strings.Join(lines, "\n")
}

// etcdCall returns one call of the local member, as arguments of etcdctl or as a request to etcd's HTTP gateway.
// k0s comes with no etcdctl, and leaves that gateway on.
func etcdCall(on raft.Console, arguments, path, body string) string {
	keys := func(dir, ca, pair string) string {
		return fmt.Sprintf("--cacert %s --cert %s --key %s",
			shellword.Quote(dir+ca), shellword.Quote(dir+pair+".crt"), shellword.Quote(dir+pair+".key"))
	}
	switch on.Distribution {
	case "k0s":
		return fmt.Sprintf("curl -sS %s https://127.0.0.1:2379/v3/%s -d %s",
			keys(on.DataDir+"/pki/", "etcd/ca.crt", "apiserver-etcd-client"), path, shellword.Quote(body))
	case "k3s", "rke2":
		return "etcdctl " + keys(on.DataDir+"/server/tls/etcd/", "server-ca.crt", "client") + " " + arguments
	case "kubeadm":
		return "etcdctl " + keys("/etc/kubernetes/pki/etcd/", "ca.crt", "healthcheck-client") + " " + arguments
	}
	return "etcdctl " + arguments
}
