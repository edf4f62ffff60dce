package quorum

import (
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// BackupSource returns the host whose member gives the best snapshot: a healthy voter that no alarm calls corrupt,
// the leader first. With no quorum it is the voter that has committed most, since etcd needs none for a snapshot.
func BackupSource(findings observed.Findings) (hostinfo.Host, *reason.Reason) {
	etcd, hosts := findings.Snapshot.Etcd, findings.Snapshot.Hosts(findings.Facts)
	var candidates []raft.ID
	for _, member := range Survivors(etcd, 0) {
		candidates = append(candidates, member.ID)
	}
	remains := Remains(findings)
	for _, holder := range remains.Holders {
		if !etcd.Quorum && !holder.Learner && holder.Position != (raft.Position{}) {
			candidates = append(candidates, holder.MemberID)
		}
	}
	for _, id := range candidates {
		i := slices.IndexFunc(hosts, func(host hostinfo.Host) bool { return host.Key == etcd.Condition(id).Host })
		if i >= 0 && !slices.Contains(etcd.Alarms, raft.Alarm{MemberID: id, Kind: raft.Corrupt}) {
			return hosts[i], nil
		}
	}
	if etcd.Quorum {
		return hostinfo.Host{}, reason.Of(Raised(etcd))
	}
	return hostinfo.Host{}, Lost(findings)
}
