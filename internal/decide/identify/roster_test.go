package identify_test

import (
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
)

func TestARosterThatLagsExplainsAndDecidesNothing(t *testing.T) {
	var snapshot observed.Snapshot
	for i, name := range []string{"cp1", "cp2", "cp3"} {
		member := raft.Member{ID: raft.ID(i + 1), Name: name, PeerURLs: peerURLs("10.0.0." + name[2:])}
		snapshot.Etcd.Members = append(snapshot.Etcd.Members, member)
	}
	snapshot.Nodes = []k8s.Node{{Object: k8s.Object{Kind: "Node", Name: "cp4"}, InternalIPs: netname.NamesOf("10.0.0.4")}}
	snapshot.Roster = &k8s.Roster{
		Object: k8s.Object{Kind: "ConfigMap", Name: "map"},
		Voters: map[raft.ID]string{1: "10.0.0.1", 2: "10.0.0.9", 4: "10.0.0.4"},
	}
	rows := identify.Join(nil, snapshot)
	for i, want := range []string{
		"",
		"ConfigMap map has it at 10.0.0.9",
		"ConfigMap map does not list it, so the API servers do not use it yet",
		"ConfigMap map lists member 4 at its address",
	} {
		if got := strings.Join(explain.RowOf(rows[i]).Notes, "; "); got != want || len(rows[i].Conflicts) > 0 {
			t.Errorf("%s: got notes %q and conflicts %q, want the note %q", rows[i], got, rows[i].Conflicts, want)
		}
	}
}
