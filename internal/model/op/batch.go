package op

import (
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// Only returns what a batch asks for one of its hosts.
func (r Request) Only(host string, gone bool) Request {
	r.Hosts, r.MemberIDs, r.PlanDigest = nil, nil, ""
	r.Host, r.Gone = strings.TrimSpace(host), gone
	return r
}

// Pinning returns the batch with one more member pinned. A worker's ID, which is zero, adds nothing.
func (r Request) Pinning(id raft.ID) Request {
	if id != 0 && !slices.Contains(r.MemberIDs, id) {
		r.MemberIDs = append(slices.Clone(r.MemberIDs), id)
	}
	return r
}

// Part returns the request that carries out one part of a batch's plan, and no other plan. The
// digest covers the member, the membership, and how many of the survivors are healthy.
func (r Request) Part(part Plan) Request {
	r = r.Only(part.Subject.Name, r.Gone && part.Host == nil)
	r.Reset = r.Reset && (!r.Gone || part.Machine != nil) // of a host that is gone, only a Machine is left to delete
	if part.Moves != nil {
		r.Repoint.To = part.Moves.To.String() // alone, it would not know which hosts go after it
	}
	if r.PlanDigest = part.Digest; r.Replan {
		r.MemberID = part.Subject.MemberID // a replan gets past the digest
	}
	return r
}

// Combine returns the plan that carries out parts in order.
func Combine(parts []Plan) Plan {
	first, last := parts[0], parts[len(parts)-1]
	whole := Plan{
		Cluster:  first.Cluster,
		Selector: first.Selector,
		Goal:     RemoveSeveral,
		Parts:    parts,
		Idle:     true,
		Voting: Voting{
			Membership: first.Membership,
			Authority:  first.Authority,
			Before:     first.Before,
			After:      last.After,
		},
	}
	var names []string
	for _, part := range parts {
		names = append(names, part.Subject.Name)
		whole.Subject.Names = whole.Subject.Names.With(part.Subject.Names...).With(part.Subject.Name)
		whole.Evidence = append(whole.Evidence, part.Evidence...)
		whole.FollowUps = english.AppendNew(whole.FollowUps, part.FollowUps)
		whole.Warnings = append(whole.Warnings, part.Warnings...)
		whole.Remarks = append(whole.Remarks, part.Remarks...)
		whole.Wipe, whole.Idle = whole.Wipe || part.Wipe, whole.Idle && part.Idle
	}
	whole.Subject.Name = strings.Join(names, ", ")
	whole.UpdateInventory = first.UpdateInventory || last.UpdateInventory
	whole.Seal()
	return whole
}
