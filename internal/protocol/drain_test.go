package protocol_test

import (
	"context"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/protocol"
	"github.com/unseat/unseat/internal/protocol/removal"
)

// drained is a cluster whose kubelet, which the plan found dead, renews its Lease during the first eviction.
type drained struct {
	protocol.Members
	protocol.API
	evictions []protocol.Eviction
}

type oneServer struct{ server protocol.API }

func (o oneServer) API(context.Context, []hostinfo.Host) (protocol.API, error) { return o.server, nil }

var oneMember = raft.Membership{ClusterID: clusterID, Members: []raft.Member{{ID: 1}}}

func (*drained) Survey(context.Context, []hostinfo.Host, func(raft.ID) bool) (observed.Etcd, error) {
	return observed.Etcd{Membership: oneMember, Quorum: true}, nil
}

func (*drained) Cordon(context.Context, k8s.Object, string, func() error) error { return nil }

func (d *drained) Objects(context.Context, netname.Names) (objects observed.Objects, _ error) {
	if len(d.evictions) > 0 {
		objects.Companions = []k8s.Companion{{For: "w1", OfNode: true, Renewed: time.Now()}}
	}
	return objects, nil
}

func (d *drained) Evict(_ context.Context, _ op.Job, eviction protocol.Eviction) (nodedrain.Progress, error) {
	d.evictions = append(d.evictions, eviction)
	progress := nodedrain.Progress{Total: len(d.evictions)}
	eviction.Watch(progress)
	return progress, nil
}

func TestAKubeletThatComesBackDuringTheDrainGetsTimeToStopItsPods(t *testing.T) {
	cluster := &drained{}
	r := removal.Removal{Cluster: protocol.Cluster{Members: cluster, Kubernetes: oneServer{cluster}}, Retry: true}
	r.Plan.Membership, r.Plan.KubeletDead = oneMember, true
	r.Plan.Node, r.Plan.Drain = &k8s.Node{Object: k8s.Object{Name: "w1"}}, &nodedrain.Forecast{Evict: 5}
	reached, err := r.Drain(t.Context(), nil, func(nodedrain.Progress) {})
	if err != nil || len(cluster.evictions) != 2 {
		t.Fatalf("after %d evictions, the error is %v", len(cluster.evictions), err)
	}
	first, second := cluster.evictions[0], cluster.evictions[1]
	if !first.KubeletDead || second.KubeletDead || second.Resume == nil || second.Resume.Total != 1 {
		t.Errorf("the evictions were %+v and %+v", first, second)
	}
	if reached.Total != 5 {
		t.Errorf("a retry counts %d pods, and the plan foresaw 5", reached.Total)
	}
}
