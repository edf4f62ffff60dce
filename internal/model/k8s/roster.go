package k8s

import (
	"maps"
	"slices"

	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
)

// Roster is the distribution's own map of the voters: on OpenShift, the ConfigMap etcd-endpoints.
type Roster struct {
	Object
	Voters map[raft.ID]string `json:"voters"` // each one's address
}

// VoterAt returns the voter that the roster has at one of these addresses, or zero. The roster may be nil.
func (r *Roster) VoterAt(addresses netname.Names) raft.ID {
	if r == nil {
		return 0
	}
	for _, id := range slices.Sorted(maps.Keys(r.Voters)) {
		if addresses.Has(r.Voters[id]) {
			return id
		}
	}
	return 0
}
