package quorum

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// candidate is a report, with how well it can stand for the cluster.
type candidate struct {
	report
	// members counts the members of its installation whose data is on the hosts.
	members int
	// longestList is the length of the longest member list in its installation.
	longestList int
	// agreeing counts the members whose quorum reads agree with its own. It is zero if it served none.
	agreeing int
}

func weigh(r report, all []report) candidate {
	members, agreeing, longestList := map[raft.ID]bool{}, map[raft.ID]bool{}, 1
	for _, other := range all {
		if other.sameInstallation(r) {
			members[other.identity.MemberID] = true
			longestList = max(longestList, len(other.view.Members))
		}
		if r.view.Committed && other.view.Committed && other.sameCluster(r) {
			agreeing[other.identity.MemberID] = true
		}
	}
	return candidate{report: r, members: len(members), longestList: longestList, agreeing: len(agreeing)}
}

// byInstallation orders candidates by the size of their installations.
func byInstallation(a, b candidate) int {
	return cmp.Or(cmp.Compare(a.members, b.members), cmp.Compare(a.longestList, b.longestList))
}

// byKnowledge orders candidates by how well informed they are.
func byKnowledge(a, b candidate) int {
	return cmp.Or(
		cmp.Compare(a.agreeing, b.agreeing),
		cmp.Compare(len(a.view.Members), len(b.view.Members)),
		lists.FalseFirst(a.host.Authority != "", b.host.Authority != ""),
	)
}

// chooseReference picks the best-informed report of the largest installation, or nil if no host has a
// member's data. Split means that another cluster has as good a case.
func chooseReference(reports []report) (reference *report, split bool) {
	withData := slices.DeleteFunc(slices.Clone(reports), func(r report) bool { return r.identity.MemberID == 0 })
	if len(withData) == 0 {
		return nil, false
	}
	candidates := make([]candidate, len(withData))
	for i, r := range withData {
		candidates[i] = weigh(r, withData)
	}
	best := slices.MaxFunc(candidates, func(a, b candidate) int {
		return cmp.Or(byInstallation(a, b), byKnowledge(a, b))
	})
	return &best.report, slices.ContainsFunc(candidates, best.tiesWith)
}

// tiesWith reports whether other is of another cluster, with as good a case as the best candidate.
func (c candidate) tiesWith(other candidate) bool {
	switch {
	case byInstallation(c, other) != 0:
		return false
	case !other.sameInstallation(c.report):
		return true // knowing more does not make one installation the right one
	}
	return !other.sameCluster(c.report) && byKnowledge(c, other) == 0
}
