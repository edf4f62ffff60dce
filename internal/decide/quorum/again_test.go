package quorum_test

import (
	"testing"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/certs"
	"github.com/unseat/unseat/internal/model/raft"
)

func TestOnlyASlowSurvivorThatCouldMakeAQuorumIsAskedAgain(t *testing.T) {
	three := []raft.Member{{ID: 1}, {ID: 2}, {ID: 3}}
	healthy, stopped := raft.View{Committed: true, Members: three}, raft.View{Refused: true}
	hung, leaderless := raft.View{TimedOut: true}, raft.View{TimedOut: true, Members: three}
	for name, c := range map[string]struct {
		views []raft.View
		want  bool
	}{
		"all are healthy":           {[]raft.View{healthy, healthy, healthy}, false},
		"a survivor is slow":        {[]raft.View{healthy, hung, healthy}, true},
		"the target is slow":        {[]raft.View{healthy, healthy, {Host: "target", TimedOut: true}}, false},
		"an election takes long":    {[]raft.View{leaderless, leaderless, stopped}, true},
		"a majority is stopped":     {[]raft.View{leaderless, stopped, stopped}, false},
		"a certificate explains it": {[]raft.View{healthy, {TimedOut: true, Lapses: []certs.Lapse{{}}}, healthy}, false},
	} {
		stays := func(view raft.View) bool { return view.Host != "target" }
		if got := quorum.WorthAskingAgain(c.views, stays); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
