package quorum_test

import (
	"testing"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/raft"
)

// read is a quorum read on member self.
func read(self raft.ID, members ...raft.ID) raft.View {
	view := raft.View{Host: self.String(), Identity: raft.Identity{ClusterID: 0xc1, MemberID: self}, Committed: true}
	for _, id := range members {
		view.Members = append(view.Members, raft.Member{ID: id})
	}
	return view
}

func stale(view raft.View) raft.View {
	view.Committed = false
	return view
}

func TestSettled(t *testing.T) {
	for name, test := range map[string]struct {
		a, b raft.View
		want bool
	}{
		"the same list in another order":      {read(1, 1, 2, 3), read(2, 3, 2, 1), true},
		"a member was added between reads":    {read(1, 1, 2, 3), read(2, 1, 2, 3, 4), false},
		"a reader was removed between reads":  {read(3, 1, 2, 3), read(1, 1, 2), false},
		"a member was replaced between reads": {read(1, 1, 2, 3), read(2, 1, 2, 4), false},
		"a local copy lags":                   {read(1, 1, 2), stale(read(2, 1, 2, 3)), true},
		"the first host was reinstalled":      {read(1, 1), read(2, 1, 2, 3), true},
	} {
		if got := quorum.Settled([]raft.View{test.a, test.b}); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestAQuorumReadOutranksALongerStaleList(t *testing.T) {
	etcd := quorum.Assess([]hostinfo.Host{{Key: "1"}, {Key: "2"}}, []raft.View{read(1, 1), stale(read(2, 1, 2))})
	if !etcd.Quorum || etcd.Has(2) || len(etcd.Foreign) > 0 || etcd.Split {
		t.Errorf("after member 2 left and before it noticed: %+v", etcd)
	}
}

func TestAStoppedHostDoesNotBridgeTwoClusters(t *testing.T) {
	hosts := []hostinfo.Host{{Key: "1"}, {Key: "2"}, {
		Key:        "4",
		MemberData: hostinfo.MemberData{Logged: raft.Identity{ClusterID: 0xc1, MemberID: 4}},
	}, {Key: "5"}}
	etcd := quorum.Assess(hosts, []raft.View{read(1, 1, 2, 3, 4, 5), read(2, 1, 2, 3, 4, 5), read(5, 5)})
	if !etcd.Quorum || len(etcd.Members) != 5 || etcd.Foreign["5"] == "" || etcd.Condition(5).Health == raft.Healthy {
		t.Errorf("with member 5 forced into a cluster of its own: %+v", etcd)
	}
}
