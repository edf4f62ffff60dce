package joining

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
)

// Newcomer is a host that is to become a controller, and all that a plan has settled about it.
type Newcomer struct {
	// Host is the machine as the plan found it. Only if someone else joins it may it have been out of reach.
	Host hostinfo.Host `json:"host"`
	// Like is the healthy controller whose version, configuration and flags it gets.
	Like    hostinfo.Host `json:"like"`
	Version string        `json:"version,omitempty"`
	// Procedure is set if the operator joins it, and says how. OwnerOf is set if that Machine's owner does.
	Procedure []string    `json:"procedure,omitempty"`
	OwnerOf   *k8s.Object `json:"ownerOf,omitempty"`
	// Present means that it has joined already, so that a run only proves that, and sees to the inventory.
	Present bool `json:"present,omitempty"`
	// PeerURL is that of its member, and LikeAddress the address of Like's.
	PeerURL     string `json:"peerURL,omitempty"`
	LikeAddress string `json:"likeAddress,omitempty"`
	// Renames maps addresses and the interface of Like to its own. The two peer addresses change places, so that a
	// list of the other controllers stays one.
	Renames map[string]string `json:"renames,omitempty"`
	// Keepalived means that it is to run that service, as Like does.
	Keepalived bool `json:"keepalived,omitempty"`
	// Node is nil if it is to run no kubelet.
	Node *Node `json:"node,omitempty"`
	// Program is where Like has the distribution's program. It is set if the host gets a copy.
	Program string `json:"program,omitempty"`
	// Wipe means that the host has a former member's data, which goes first.
	Wipe bool `json:"wipe,omitempty"`
	// AddsItself means that the distribution adds the learner and promotes it. Otherwise we do.
	AddsItself bool `json:"addsItself,omitempty"`
	// LastJoin is the ID of the latest join that the host remembers of this cluster.
	LastJoin int64 `json:"lastJoin,omitempty"`
}

// Manual reports whether someone else joins the host, so that a run only waits for it.
func (n Newcomer) Manual() bool { return len(n.Procedure) > 0 || n.OwnerOf != nil || n.Present }

// Address returns the address of its member.
func (n Newcomer) Address() string { return netname.URLHost(n.PeerURL) }

// Readdress fits a text of Like's to the newcomer, by its Renames.
func (n Newcomer) Readdress(text string) string {
	var words []string
	for _, old := range slices.Backward(slices.Sorted(maps.Keys(n.Renames))) { // the longer of two alike comes first
		words = append(words, regexp.QuoteMeta(old))
	}
	pattern := regexp.MustCompile(`\b(?:` + strings.Join(words, "|") + `)\b`)
	return pattern.ReplaceAllStringFunc(text, func(old string) string { return n.Renames[old] })
}

// Names returns the names that its objects will have.
func (n Newcomer) Names() netname.Names {
	names := netname.NamesOf(n.Host.Hostname)
	if n.Node != nil {
		names = names.With(n.Node.Name)
	}
	return names
}

// Has reports whether a member that was added since the plan is the newcomer's. If the host has never answered,
// as when a Machine's owner has yet to make it, any member may be.
func (n Newcomer) Has(member raft.Member) bool {
	switch {
	case !n.Manual():
		return member.PeerAddresses().Has(n.Address())
	case n.Host.Reached():
		return member.PeerAddresses().Meets(n.Host.Addresses.With(n.Host.Hostname))
	}
	return true
}

// Node is a Node's name, and what decides which pods it gets.
type Node struct {
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels,omitempty"`
	Taints []Taint           `json:"taints,omitempty"`
	// Ready is whether it is, or in a plan whether it must become so. Without a pod network no Node does.
	Ready bool `json:"ready,omitempty"`
}

// Taint is a taint of a Node.
type Taint struct {
	Key    string `json:"key"`
	Value  string `json:"value,omitempty"`
	Effect string `json:"effect"`
}

// Passing reports whether a controller sets the taint, for as long as a Node is in some state.
func (t Taint) Passing() bool {
	prefixes := []string{
		"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "node.cluster.x-k8s.io/", "node.cilium.io/",
		"ToBeDeletedByClusterAutoscaler", "DeletionCandidateOfClusterAutoscaler",
	}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(t.Key, prefix) })
}
