package raft

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/netname"
)

// Member is one entry of etcd's member list.
type Member struct {
	ID         ID       `json:"id"`
	Name       string   `json:"name,omitempty"` // empty until the member has started once
	PeerURLs   []string `json:"peerURLs"`
	ClientURLs []string `json:"clientURLs,omitempty"`
	Learner    bool     `json:"learner,omitempty"`
}

// PeerAddresses returns the hosts of the member's peer URLs.
func (m Member) PeerAddresses() netname.Names {
	var addresses netname.Names
	for _, peer := range m.PeerURLs {
		addresses = addresses.With(netname.URLHost(peer))
	}
	return addresses
}

// String names the member in a message, such as "c3 (cp3 at 10.0.0.3)".
func (m Member) String() string {
	return fmt.Sprintf("%s (%s at %s)", m.ID, cmp.Or(m.Name, "unnamed"), m.PeerAddresses())
}

// Membership is what a run pins, and reads again before each change.
type Membership struct {
	ClusterID ID       `json:"clusterID"`
	Members   []Member `json:"members"` // sorted by ID
	// SelfBalancing means that the store assigns the votes itself, as dqlite does: three among three
	// members or more, and else one. A member that stops hands on its vote and its leadership.
	SelfBalancing bool `json:"selfBalancing,omitempty"`
}

// Store names the store in a message.
func (m Membership) Store() string {
	if m.SelfBalancing {
		return "dqlite"
	}
	return "etcd"
}

// NewMembership puts members in order.
func NewMembership(clusterID ID, members []Member) Membership {
	byID := func(a, b Member) int { return cmp.Compare(a.ID, b.ID) }
	return Membership{ClusterID: clusterID, Members: slices.SortedFunc(slices.Values(members), byID)}
}

// Member finds a member by ID.
func (m Membership) Member(id ID) (Member, bool) {
	for _, member := range m.Members {
		if member.ID == id {
			return member, true
		}
	}
	return Member{}, false
}

// Has reports whether id is a member.
func (m Membership) Has(id ID) bool {
	_, found := m.Member(id)
	return found
}

// Succeeds reports whether none of the members that there were is left, as after a recovery. The absence of one of
// them then says nothing of its host.
func (m Membership) Succeeds(earlier Membership) bool {
	stays := func(member Member) bool { return m.Has(member.ID) }
	return len(earlier.Members) > 0 && !slices.ContainsFunc(earlier.Members, stays)
}

// Voters returns the members that are not learners.
func (m Membership) Voters() []Member {
	return slices.DeleteFunc(slices.Clone(m.Members), func(member Member) bool { return member.Learner })
}

// Diff says how now differs, a line for each change. Names and client URLs do not count: a member
// publishes those itself whenever it starts. Nor do the votes of a store that moves them at will.
func (m Membership) Diff(now Membership) []string {
	if m.ClusterID != now.ClusterID {
		return []string{fmt.Sprintf("the cluster ID was %s and is now %s", m.ClusterID, now.ClusterID)}
	}
	var changes []string
	for _, was := range m.Members {
		is, found := now.Member(was.ID)
		switch {
		case !found:
			changes = append(changes, fmt.Sprintf("member %s was removed", was))
		case was.Learner && !is.Learner && !m.SelfBalancing:
			changes = append(changes, fmt.Sprintf("member %s was promoted to a voter", is))
		case !was.Learner && is.Learner && !m.SelfBalancing:
			changes = append(changes, fmt.Sprintf("member %s no longer votes", is))
		case !slices.Equal(netname.NamesOf(was.PeerURLs...), netname.NamesOf(is.PeerURLs...)):
			changes = append(changes, fmt.Sprintf("member %s moved to %s", was, strings.Join(is.PeerURLs, ", ")))
		}
	}
	for _, is := range now.Members {
		if !m.Has(is.ID) {
			changes = append(changes, fmt.Sprintf("member %s was added", is))
		}
	}
	return changes
}
