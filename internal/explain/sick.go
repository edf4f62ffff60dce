package explain

import (
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// sickRefusal words what a sick host could not do.
func (w Writer) sickRefusal(facts reason.Facts) *op.Refusal {
	const repair = "Repair the host, or power it off for good."
	switch f := facts.(type) {
	case reason.FenceForgot:
		return say("host %s has rebooted again, or its fence is damaged", f.Host).Then("Run the same command again.")
	case reason.StopPostponed:
		return say("%s", couldNot(f.Host, f.Setback)).Then("Run the same command again.")
	case reason.HostCannot:
		refusal := say("%s", couldNot(f.Host, f.Setback))
		if f.Undone != nil {
			refusal.Because(undoneLines(*f.Undone)...)
		}
		return refusal.Then("Repair that on the host.")
	case reason.HostWorkUndone:
		return say("%s may start again on host %s", f.Service, f.Host).Because(undoneLines(f)...).Then(repair)
	}
	return nil
}

func (w Writer) sickRemark(remark op.Remark) ([]string, bool) {
	switch r := remark.(type) {
	case reason.StopPostponed:
		return []string{couldNot(r.Host, r.Setback) + "; its stop waits until the rest of the removal is done"}, true
	case reason.HostWorkUndone:
		next := "Keep it off or wipe it."
		if r.Again != nil {
			next = "Keep it off, or repair it and run: " + w.RemoveCommand(*r.Again)
		}
		text := strings.Join(undoneLines(r), ". ")
		return []string{"H" + strings.ReplaceAll(text[1:], ". host ", ". Host ") + ". " + next}, true
	case reason.HostIsSick:
		return sickLines(r), true
	}
	return nil, false
}

func couldNot(host string, setback reason.Setback) string {
	text := fmt.Sprintf("host %s could not %s", host, setback.What)
	if setback.Why != "" {
		text += ": " + strings.TrimSuffix(setback.Why, ".")
	}
	return text
}

// undoneLines says what a host has left undone, and what follows if it boots again.
func undoneLines(undone reason.HostWorkUndone) (lines []string) {
	for _, setback := range undone.Setbacks {
		lines = append(lines, couldNot(undone.Host, setback))
	}
	follows := "It cannot become a member again, but it can register its Node and take a floating address"
	if undone.Rejoins {
		follows = "It then joins the cluster again, as a new member"
	}
	return append(lines, fmt.Sprintf("If it boots again, %s may start with the cluster's keys. %s",
		undone.Service, follows))
}

// sickLines says what is wrong with a host, and how that changes the plan.
func sickLines(sick reason.HostIsSick) (lines []string) {
	var foreseen []string
	for _, fault := range sick.Faults {
		lines = append(lines, fmt.Sprintf("on host %s, %s", sick.Host, faultText(fault)))
		switch {
		case fault.Kind == hostinfo.ManagerFails:
			foreseen = append(foreseen, "its processes are ended by signals, and its service is disabled by its files")
		case fault.Kind == hostinfo.DiskReadOnly && sick.Wipe:
			foreseen = append(foreseen, "the wipe will probably fail, and the run then ends with WorkLeft")
		case fault.Kind == hostinfo.DiskReadOnly:
			foreseen = append(foreseen, "its service can probably not be disabled, and would start if the host boots again")
		}
	}
	if sick.Unasked != "" {
		lines = append(lines, fmt.Sprintf("on host %s, the member runs and cannot be asked: %s", sick.Host, sick.Unasked))
	}
	switch {
	case sick.Postponed && sick.Worker:
		lines = append(lines, "an undo might not start that host again, so it is stopped last, and for good")
	case sick.Postponed:
		lines = append(lines, "an undo might not start that host again, so it is stopped after its member has left")
	}
	return append(lines, foreseen...)
}

func faultText(fault hostinfo.Fault) string {
	return fmt.Sprintf(map[hostinfo.FaultKind]string{
		hostinfo.DiskFull:            "the disk of %s is full",
		hostinfo.NoInodes:            "the disk of %s has no free inode",
		hostinfo.DiskReadOnly:        "%s is read-only",
		hostinfo.ManagerFails:        "the service manager fails: %s",
		hostinfo.ServiceMasked:       "the service %s is masked",
		hostinfo.BrokenConfiguration: "%s cannot be parsed",
	}[fault.Kind], fault.Detail)
}
