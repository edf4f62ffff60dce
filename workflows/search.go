package workflows

import (
	"encoding/json"
	"slices"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/model/netname"
)

// The search attributes. A run sets them only in a namespace that has all three.
var (
	ClusterAttribute = temporal.NewSearchAttributeKeyKeyword("UnseatCluster")
	// HostsAttribute holds the names and member IDs of what a run removes.
	HostsAttribute = temporal.NewSearchAttributeKeyKeywordList("UnseatHosts")
	// OutcomeAttribute is the outcome, or the refusal's code.
	OutcomeAttribute = temporal.NewSearchAttributeKeyKeyword("UnseatOutcome")
)

// mostAttributeBytes stays clear of the 2 KiB at which Temporal fails the whole workflow.
const mostAttributeBytes = 1500

// index makes the run searchable. An attribute that the namespace lacks would wedge it.
func (r *run) index(ctx workflow.Context, more ...temporal.SearchAttributeUpdate) {
	if !r.searchable {
		return
	}
	request := r.status.Request
	names := netname.NamesOf(request.Hosts...).With(request.Host, request.New, request.MemberID.String())
	for _, plan := range append([]Plan{r.job.Plan}, r.job.Plan.Parts...) {
		names = names.With(plan.Subject.Names...).With(plan.Subject.MemberID.String())
	}
	size := 0
	names = slices.DeleteFunc(names, func(name string) bool {
		//workflowcheck:ignore (it takes all reflection for chance)
		encoded, _ := json.Marshal(name) // a string always encodes
		size += len(encoded) + 1
		return size > mostAttributeBytes
	})
	more = append(more, ClusterAttribute.ValueSet(request.Cluster), HostsAttribute.ValueSet(names))
	if err := workflow.UpsertTypedSearchAttributes(ctx, more...); err != nil {
		workflow.GetLogger(ctx).Warn("the search attributes are out of date", "error", err)
	}
}
