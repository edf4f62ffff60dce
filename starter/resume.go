package starter

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/workflows"
)

// Conflict returns nil if request asks for just what this run is doing, so that it may resume it.
// The selector is the flags that name the cluster in the commands that the refusal suggests.
func (r Run) Conflict(request workflows.Request, selector []string) *workflows.Refusal {
	if !r.removes(request) {
		return refuse(selector, reason.OtherRunOpen{
			Cluster: request.Cluster, Wanted: request.Subject(), Subject: r.Subject(), Open: r.Facts(),
		})
	}
	was, now := optionsOf(r.Status.Request), optionsOf(request)
	if dropped, added := without(was, now), without(now, was); len(dropped)+len(added) > 0 {
		return refuse(selector, reason.OptionsDiffer{
			Cluster: request.Cluster, Subject: r.Subject(), OnlyInRun: dropped, OnlyInRequest: added, Open: r.Facts(),
		})
	}
	return nil
}

// String says which run this is and how far it has come.
func (r Run) String() string { return explain.OpenRun(r.Facts()) }

// Choices says how to carry on with a run that has not ended, and how to give it up.
func (r Run) Choices(selector []string) string {
	return explain.Writer{Selector: selector}.Choices(r.Facts())
}

// Facts returns the run as the facts of a refusal hold it.
func (r Run) Facts() reason.OpenRun {
	facts := reason.OpenRun{
		Workflow: r.Workflow, Run: r.Run, Started: r.Started, StartedBy: r.StartedBy,
		Step: r.Status.Step, Cancelling: r.Cancelling,
	}
	if request := r.Status.Request; r.Workflow == WorkflowID(request.Cluster) {
		request.MemberID = cmp.Or(r.Subject().MemberID, request.MemberID)
		if request.Batch() {
			request.MemberID, request.MemberIDs = 0, r.pins()
		}
		facts.Resume = &request
	}
	return facts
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
	if own := r.Status.Request; own.Recovers() || request.Recovers() {
		return own.Recovers() == request.Recovers() && own.SameLost(request)
	}
	sameNewcomer := netname.Canonical(request.New) == netname.Canonical(r.Status.Request.New)
	if !sameNewcomer || request.Replaces() != r.Status.Request.Replaces() {
		return false
	}
	// To resume a batch is to consent to all of it.
	if own := r.Status.Request; own.Batch() || request.Batch() {
		samePins := len(request.MemberIDs) == 0 ||
			slices.Equal(slices.Sorted(slices.Values(request.MemberIDs)), slices.Sorted(slices.Values(r.pins())))
		return samePins && slices.Equal(netname.NamesOf(own.Hosts...), netname.NamesOf(request.Hosts...))
	}
	if request.MemberID != 0 && request.MemberID != cmp.Or(r.Subject().MemberID, r.Status.Request.MemberID) {
		return false
	}
	return request.Host == "" || r.concerns(request.Host)
}

// concerns reports whether name is a name or an address of the run's subject, and of nothing that stays.
func (r Run) concerns(name string) bool {
	if netname.NamesOf(r.Status.Request.Hosts...).With(r.Status.Request.Host, r.Status.Request.New).Has(name) {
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
	floats := plan.Host != nil && plan.Host.Floating.Has(name)
	return names.Has(name) && !slices.ContainsFunc(plan.Others, ofOther) && !floats
}

func namesOf(host hostinfo.Host) netname.Names {
	return host.Names().With(host.Key, host.Listing.Hostname).
		With(host.Listing.Addresses()...).With(host.Addresses...)
}

// optionsOf lists a request's options but for its pins. Time-outs count as they take effect.
func optionsOf(request workflows.Request) []op.Option {
	request.MemberID, request.MemberIDs = 0, nil
	if request.ApprovalWait() == op.DefaultApprovalTimeout {
		request.ApprovalTimeout = 0
	}
	if request.DrainWait() == op.DefaultDrainTimeout {
		request.DrainTimeout = 0
	}
	if request.JoinWait() == op.DefaultJoinTimeout {
		request.JoinTimeout = 0
	}
	return request.Options()
}

func without(these, those []op.Option) []op.Option {
	return slices.DeleteFunc(slices.Clone(these), func(option op.Option) bool { return slices.Contains(those, option) })
}
