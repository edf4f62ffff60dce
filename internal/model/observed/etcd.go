package observed

import (
	"slices"

	"github.com/unseat/unseat/internal/model/certs"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/raft"
)

// Etcd is the state of the cluster's etcd, judged from all views.
type Etcd struct {
	raft.Membership
	// Quorum means that the membership comes from a quorum read. Otherwise it may be stale.
	Quorum     bool                       `json:"quorum"`
	Leader     raft.ID                    `json:"leader,omitempty"`
	Conditions map[raft.ID]raft.Condition `json:"conditions,omitempty"`
	Alarms     []raft.Alarm               `json:"alarms,omitempty"`
	// Console is set if there are alarms.
	Console raft.Console `json:"console,omitzero"`
	// Identities holds, by host key, who each host's running etcd says that it is.
	Identities map[string]raft.Identity `json:"identities,omitempty"`
	// Foreign holds, by host key, why a host is taken to be part of another cluster.
	Foreign map[string]string `json:"foreign,omitempty"`
	// Lapses holds, by host key, the certificates for which its member could not prove its health.
	Lapses map[string][]certs.Lapse `json:"lapses,omitempty"`
	// Authority is the fingerprint of the cluster's certificate authority.
	Authority string `json:"authority,omitempty"`
	// Split means that the hosts divide evenly between clusters, so that this one is an arbitrary pick.
	Split bool `json:"split,omitempty"`
}

// Condition returns a member's condition, which is unknown unless something is known.
func (e Etcd) Condition(id raft.ID) raft.Condition {
	if condition, found := e.Conditions[id]; found {
		return condition
	}
	return raft.Condition{Health: raft.Unknown}
}

// AnyAlive reports whether any member showed life, healthy or not.
func (e Etcd) AnyAlive() bool {
	return slices.ContainsFunc(e.Members, func(member raft.Member) bool { return e.Condition(member.ID).Alive })
}

// IsForeign reports whether a host is part of another cluster.
func (e Etcd) IsForeign(host hostinfo.Host) bool {
	_, foreign := e.Foreign[host.Key]
	return foreign
}

// IdentityOf returns who a host's etcd is: by its own word if it runs, else by its write-ahead log.
func (e Etcd) IdentityOf(host hostinfo.Host) raft.Identity {
	if identity, found := e.Identities[host.Key]; found {
		return identity
	}
	return host.Logged
}
