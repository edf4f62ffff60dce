package rebuild

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"time"

	"github.com/coreos/go-semver/semver"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/version"
	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.etcd.io/etcd/server/v3/auth"
	"go.etcd.io/etcd/server/v3/etcdserver/api/membership"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3alarm"
	"go.etcd.io/etcd/server/v3/etcdserver/apply"
	"go.etcd.io/etcd/server/v3/lease"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.etcd.io/etcd/server/v3/storage/schema"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// replay applies entries as a member would, and notes what the data then holds.
func (d *Data) replay(store backend.Backend, rest log) error {
	cluster := clusterIn(store)
	if made, known := cluster.Version(), semver.New(version.Version); made != nil && known.LessThan(*made) {
		return reason.Of(reason.EtcdTooNew{Version: made.String(), Known: version.Cluster(version.Version)})
	}
	lessor := lease.NewLessor(quiet, store, cluster, lease.LessorConfig{})
	defer lessor.Stop()
	keys := mvcc.NewStore(quiet, store, lessor, mvcc.StoreConfig{})
	defer keys.Close()
	alarms, alarmsErr := v3alarm.NewAlarmStore(quiet, schema.NewAlarmBackend(quiet, store))
	tokens, tokensErr := auth.NewTokenProvider(quiet, "", nil, 0)
	if err := cmp.Or(alarmsErr, tokensErr); err != nil {
		return err
	}
	applier := apply.NewUberApplier(apply.ApplierOptions{
		Logger: quiet, KV: keys, Lessor: lessor, AlarmStore: alarms, Backend: store, Cluster: cluster,
		AuthStore: auth.NewAuthStore(quiet, schema.NewAuthBackend(quiet, store), tokens, 0), RaftStatus: offline{},
		QuotaBackendBytesCfg: -1, WarningApplyDuration: time.Hour,
	})

	members, removed := schema.NewMembershipBackend(quiet, store).MustReadMembersFromBackend()
	for _, entry := range rest.entries {
		d.index = entry.GetIndex()
		if entry.GetType() == raftpb.EntryConfChange {
			d.changeMembers(members, removed, entry, entry.GetIndex() <= rest.committed)
		} else if request := writeIn(entry); request != nil {
			// A request that fails here has failed on every member.
			applier.Apply(&apply.InternalRaftRequestWrapper{InternalRaftRequest: request, SkipRangeExecution: true},
				membership.ApplyBoth)
		}
	}
	d.term = max(d.term, rest.end.Term)

	for _, id := range slices.Sorted(maps.Keys(members)) {
		member := members[id]
		d.contents.Members = append(d.contents.Members,
			raft.Member{ID: raft.ID(id), Name: member.Name, PeerURLs: member.PeerURLs, Learner: member.IsLearner})
	}
	for _, id := range slices.Sorted(maps.Keys(removed)) {
		d.contents.Removed = append(d.contents.Removed, raft.ID(id))
	}
	for _, alarm := range alarms.Get(pb.AlarmType_CORRUPT) {
		d.contents.Corrupt = append(d.contents.Corrupt, raft.ID(alarm.GetMemberID()))
	}
	var err error
	d.contents.Revision = keys.Rev()
	d.contents.Authorities, err = authoritiesIn(keys)
	return err
}

func clusterIn(store backend.Backend) *membership.RaftCluster {
	cluster := membership.NewCluster(quiet)
	cluster.SetBackend(schema.NewMembershipBackend(quiet, store))
	cluster.UnsafeLoad()
	return cluster
}

// writeIn returns an entry's request if that bears on the keys. A compaction does not, since a later one follows.
func writeIn(entry *raftpb.Entry) *pb.InternalRaftRequest {
	r := new(pb.InternalRaftRequest)
	if entry.GetType() != raftpb.EntryNormal || proto.Unmarshal(entry.GetData(), r) != nil {
		return nil // etcd up to 3.5 also logs requests of its old protocol
	}
	if r.Put == nil && r.DeleteRange == nil && r.Txn == nil && r.LeaseGrant == nil && r.LeaseRevoke == nil &&
		r.Alarm == nil {
		return nil
	}
	return r
}

func (d *Data) changeMembers(
	members map[types.ID]*membership.Member, removed map[types.ID]bool, entry *raftpb.Entry, committed bool,
) {
	var change raftpb.ConfChange
	if proto.Unmarshal(entry.GetData(), &change) != nil {
		return
	}
	var added membership.ConfigChangeContext
	switch id := types.ID(change.GetNodeId()); {
	case !committed:
		d.proposed = append(d.proposed, raft.ID(id))
	case change.GetType() == raftpb.ConfChangeRemoveNode:
		delete(members, id)
		removed[id] = true
	case json.Unmarshal(change.GetContext(), &added) != nil, removed[id]:
	case members[id] == nil && !added.IsPromote:
		members[id] = &added.Member
	case members[id] != nil && added.IsPromote:
		members[id].IsLearner = false
	case change.GetType() == raftpb.ConfChangeUpdateNode:
		members[id].PeerURLs = added.PeerURLs
	}
}

// Kubernetes publishes its certificate authority in these ConfigMaps, where it can be read unless they are encrypted.
var (
	publishers = []string{
		"/registry/configmaps/kube-system/extension-apiserver-authentication",
		"/registry/configmaps/kube-system/kube-root-ca.crt",
	}
	certificate = regexp.MustCompile(`-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----`)
)

func authoritiesIn(keys mvcc.KV) (fingerprints []string, err error) {
	for _, key := range publishers {
		found, err := keys.Range(context.Background(), []byte(key), nil, mvcc.RangeOptions{})
		if err != nil {
			return nil, err
		}
		for _, pair := range found.KVs {
			for _, text := range certificate.FindAll(pair.GetValue(), -1) {
				fingerprints = append(fingerprints, distro.Fingerprint(string(text)))
			}
		}
	}
	return fingerprints, nil
}

// offline fills in the headers of answers that nobody reads.
type offline struct{}

func (offline) MemberID() types.ID     { return 0 }
func (offline) Leader() types.ID       { return 0 }
func (offline) CommittedIndex() uint64 { return 0 }
func (offline) AppliedIndex() uint64   { return 0 }
func (offline) Term() uint64           { return 0 }
