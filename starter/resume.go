package starter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/workflows"
)

// Conflict returns nil if request asks for just what this run is doing, so that it may resume it.
// The selector is the flags that name the cluster in the commands that the refusal suggests.
func (r Run) Conflict(request workflows.Request, selector []string) *workflows.Refusal {
	var refusal *op.Refusal
	if !r.removes(request) {
		refusal = op.Refuse(codes.Busy, "%s must wait: the removal of %s from cluster %s has not ended", request.Subject(), r.Subject(), request.Cluster)
	} else if changes := difference(r.Status.Request, request); len(changes) > 0 {
		refusal = op.Refuse(codes.Busy, "the removal of %s from cluster %s was started with other flags, and has not ended", r.Subject(), request.Cluster).Because(changes...)
	} else {
		return nil
	}
	return refusal.Because(r.String()).Then("%s", r.Choices(selector))
}

// String says which run this is and how far it has come.
func (r Run) String() string {
	text := fmt.Sprintf("run %s of workflow %s, started %s", r.Run, r.Workflow, r.Started.UTC().Format("2006-01-02 15:04:05Z"))
	if r.StartedBy != "" {
		text += " by " + r.StartedBy
	}
	if r.Status.Step != "" {
		text += ", has reached " + string(r.Status.Step)
	}
	return text
}

// Choices says how to carry on with a run that has not ended, and how to give it up.
func (r Run) Choices(selector []string) string {
	cancel := op.Command("cancel", r.Run, selector...)
	switch {
	case r.Cancelling:
		return "It was cancelled. To see that through:\n" + cancel
	case r.Workflow != WorkflowID(r.Status.Request.Cluster):
		return "To cancel it:\n" + cancel
	}
	request := r.Status.Request
	request.MemberID = r.Subject().MemberID
	if request.Batch() {
		request.MemberID, request.MemberIDs = 0, r.pins()
	}
	return fmt.Sprintf("To resume it:\n%s\nTo cancel it:\n%s", request.Command(selector), cancel)
}

// pins returns the members of a batch, as far as they are known.
func (r Run) pins() []raft.ID {
	if len(r.Status.MemberIDs) > 0 {
		return r.Status.MemberIDs
	}
	return r.Status.Request.MemberIDs
}

// removes reports whether all that the request names is this run's subject.
func (r Run) removes(request workflows.Request) bool {
	// To resume a batch is to consent to all of it.
	if own := r.Status.Request; own.Batch() || request.Batch() {
		samePins := len(request.MemberIDs) == 0 || slices.Equal(slices.Sorted(slices.Values(request.MemberIDs)), slices.Sorted(slices.Values(r.pins())))
		return samePins && slices.Equal(netname.NamesOf(own.Hosts...), netname.NamesOf(request.Hosts...))
	}
	if request.MemberID != 0 && request.MemberID != r.Subject().MemberID {
		return false
	}
	return request.Host == "" || r.concerns(request.Host)
}

// concerns reports whether name is a name or an address of the run's subject, and of nothing that stays.
func (r Run) concerns(name string) bool {
	if netname.NamesOf(r.Status.Request.Hosts...).With(r.Status.Request.Host).Has(name) {
		return true
	}
	plan := r.Status.Result.Plan
	if plan == nil {
		return false
	}
	member, _ := plan.Membership.Member(plan.Subject.MemberID)
	names := plan.Subject.Names.With(plan.Subject.Name).With(member.PeerAddresses()...)
	if plan.Node != nil {
		names = names.With(plan.Node.InternalIPs...)
	}
	if plan.Host != nil {
		names = names.With(namesOf(*plan.Host)...)
	}
	ofOther := func(other hostinfo.Host) bool { return namesOf(other).Has(name) }
	return names.Has(name) && !slices.ContainsFunc(plan.Others, ofOther) && (plan.Host == nil || !plan.Host.Floating.Has(name))
}

func namesOf(host hostinfo.Host) netname.Names {
	return host.Names().With(host.Key, host.Listing.Hostname).With(host.Listing.Addresses()...).With(host.Addresses...)
}

// difference lists the flags that only one of two requests has. Time-outs are compared as they take effect.
func difference(was, now workflows.Request) []string {
	flags := func(request workflows.Request) []string {
		request.MemberID, request.MemberIDs = 0, nil
		if request.ApprovalWait() == op.DefaultApprovalTimeout {
			request.ApprovalTimeout = 0
		}
		if request.DrainWait() == op.DefaultDrainTimeout {
			request.DrainTimeout = 0
		}
		var set []string
		for _, option := range request.Options() {
			set = append(set, strings.TrimSpace(option.Flag+" "+option.Value))
		}
		return set
	}
	var lines []string
	only := func(these, those []string, format string) {
		for _, flag := range these {
			if !slices.Contains(those, flag) {
				lines = append(lines, fmt.Sprintf(format, flag))
			}
		}
	}
	only(flags(was), flags(now), "the run has %s, and this command does not")
	only(flags(now), flags(was), "this command has %s, and the run does not")
	return lines
}
