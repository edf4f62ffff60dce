package explain

import (
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// MovesStay ends the state of a run that was undone after it had repointed something.
const MovesStay = " What it has repointed and proved keeps the new address."

func (w Writer) repointRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.BadRepointAddress:
		return say("cannot repoint to %q, which is no address", f.Value).
			Then("Give a name or an IP address, with a port if it is not the API servers' own: --repoint=api.example.org:6443")
	case reason.NowhereToRepoint:
		return w.nowhereToRepoint(f)
	case reason.RepointFailed:
		refusal := say("%s must stay for now: %s", f.Subject, moveFailure(f.Failures[0]))
		for _, failure := range f.Failures[1:] {
			refusal.Because(moveFailure(failure))
		}
		return refusal.Then("Read its log for the cause. To use another address, give --repoint=ADDRESS. "+
			"Without --repoint, the refusal has the commands to move it by hand. To try again:\n%s", w.RemoveCommand(f.Again))
	}
	return nil
}

func (w Writer) nowhereToRepoint(f reason.NowhereToRepoint) *op.Refusal {
	refusal := say("there is no address to which what depends on %s can move", f.Subject)
	for _, tried := range f.Tried {
		refusal.Because(unfitAddress(tried))
	}
	if f.Again.Repoint.To == "" || len(f.Tried) == 0 {
		return refusal.Then("See that these hosts reach the API server of a controller that stays, or give the address "+
			"of a balancer with --repoint=ADDRESS. Then:\n%s", w.RemoveCommand(f.Again))
	}
	refusal.Message = fmt.Sprintf("what depends on %s cannot move there: %s", f.Subject, refusal.Evidence[0])
	f.Again.Repoint.To = ""
	return refusal.Then("Give another address, or have unseat choose one:\n%s", w.RemoveCommand(f.Again))
}

func unfitAddress(tried reason.UnfitAddress) string {
	address, details := tried.Address, english.Few(tried.Details, 3)
	switch tried.Fault {
	case reason.AddressIsLocal:
		return fmt.Sprintf("%s is a loopback address, or that of a Service, which works only once the API does", address)
	case reason.AddressLeaves:
		return fmt.Sprintf("%s leads only to a host that is being removed", address)
	case reason.AddressUncertified:
		if details == "" {
			return fmt.Sprintf("no API server that stays has shown a certificate for %s", address.Host)
		}
		return fmt.Sprintf("the API server's certificate on %s is not valid for %s", details, address.Host)
	case reason.AddressNeedsPort:
		return fmt.Sprintf("%s has no place for the port of %s", details, address)
	}
	return fmt.Sprintf("no API server of this cluster answers at %s: %s", address, details)
}

func moveFailure(f reason.MoveFailed) string {
	switch {
	case !f.Changed:
		return fmt.Sprintf("%s was not moved to %s: %s", f.Dependant, f.To, f.Error)
	case f.PutBackError != "":
		return fmt.Sprintf("%s does not work at %s: %s; and putting it back failed: %s",
			f.Dependant, f.To, f.Error, f.PutBackError)
	}
	return fmt.Sprintf("%s did not work at %s, and was put back: %s", f.Dependant, f.To, f.Error)
}

func (w Writer) repointRemark(remark op.Remark) ([]string, bool) {
	switch r := remark.(type) {
	case reason.MoveFailed:
		return oneLine("%s", moveFailure(r))
	case reason.RepointedToController:
		return oneLine("what is repointed will depend on the one controller at %s; only a balancer outlives any", r.To.Host)
	case reason.ChangeAtSource:
		return oneLine("If Helm or an operator writes %s, set the API's address to %s there too.",
			english.Few(r.Objects, 10), r.To)
	}
	return nil, false
}

// offerRepoint returns the lines with which a repair begins if a run could do some of it.
func (w Writer) offerRepoint(found depend.Found, again op.Request) string {
	movable := 0
	for _, d := range found.Dependants {
		if d.Movable {
			movable++
		}
	}
	if movable == 0 || again.Cluster == "" || again.Repoint.On {
		return ""
	}
	again.Repoint.On = true
	if movable < len(found.Dependants) {
		return fmt.Sprintf("unseat can move %d of these %d, once you have dealt with the others:\n%s\nTo do all by hand:\n",
			movable, len(found.Dependants), w.RemoveCommand(again))
	}
	return fmt.Sprintf("Have unseat move them, and prove that each still works:\n%s\nOr do it by hand:\n",
		w.RemoveCommand(again))
}

// repoint adds the lines of a plan's moves.
func (l *actionList) repoint() {
	moves := l.plan.Moves
	var kubelets []string
	for _, kubelet := range moves.Kubelets {
		kubelets = append(kubelets, kubelet.Host)
	}
	if len(kubelets) > 0 {
		l.add(Action{}, "Point the kubelet on %s at %s, and restart it, a few at a time. Its pods keep running.",
			english.Few(kubelets, 10), moves.To)
	}
	for _, file := range moves.Files {
		l.add(Action{}, "Point %s on %s at %s.", file.File, file.Host, moves.To)
	}
	for _, setting := range moves.Settings {
		var restarts []string
		for _, workload := range setting.Restarts {
			restarts = append(restarts, workload.String())
		}
		switch pods := "the pods of " + strings.Join(restarts, ", ") + ", a few at a time"; {
		case len(restarts) == 0:
			l.add(Action{}, "Point %s at %s.", setting.Object, moves.To)
		case len(setting.Edits) == 0:
			l.add(Action{}, "Restart %s.", pods)
		default:
			l.add(Action{}, "Point %s at %s, and restart %s.", setting.Object, moves.To, pods)
		}
	}
}
