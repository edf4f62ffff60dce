package admit_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/decide/admit"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// scene is a request to join the blank cp4 to the healthy members cp1, cp2 and cp3.
type scene struct {
	request  op.Request
	hosts    []hostinfo.Host
	views    []raft.View
	nodes    []k8s.Node
	newcomer *hostinfo.Host
	seen     joining.Inspection
}

func newScene() *scene {
	s := &scene{request: op.Request{New: "cp4"}}
	var members []raft.Member
	for i := range 4 {
		name, address := fmt.Sprint("cp", i+1), fmt.Sprint("192.0.2.", i+1)
		host := hostinfo.Host{Key: address + ":22", Listing: hostinfo.Listing{Address: address}}
		host.Hostname, host.Addresses = name, netname.Names{address}
		view := raft.View{Host: host.Key}
		if i < 3 {
			view.Identity, view.Committed = raft.Identity{ClusterID: 0xabc, MemberID: raft.ID(0xc1 + i)}, true
			host.Distribution, host.Logged, host.EtcdRunning = "k0s", view.Identity, true
			host.Authority, host.NodeName = "ours", name
			members = append(members, raft.Member{
				ID: view.Identity.MemberID, Name: name, PeerURLs: []string{"https://" + address + ":2380"},
			})
		}
		s.hosts, s.views = append(s.hosts, host), append(s.views, view)
	}
	for i := range members {
		s.views[i].Members = members
	}
	s.newcomer = &s.hosts[3]
	system := joining.System{Architecture: "x86_64", Version: "v1.34.3", Source: "192.0.2.4"}
	s.seen = joining.Inspection{Host: system, Like: system}
	return s
}

func (s *scene) plan() (op.Plan, *reason.Reason) {
	findings := observed.Findings{Request: s.request, Facts: observed.Facts{Hosts: s.hosts}}
	findings.Snapshot.Etcd, findings.Snapshot.Nodes = quorum.Assess(s.hosts, s.views), s.nodes
	found, why := admit.Find(findings)
	if why != nil {
		return op.Plan{}, why
	}
	draft, why := found.Begin(nil)
	if why != nil {
		return op.Plan{}, why
	}
	return draft.Complete(s.seen)
}

func TestANewcomerMustFit(t *testing.T) {
	for want, spoil := range map[reason.MisfitKind]func(*scene){
		reason.OtherArchitecture: func(s *scene) { s.seen.Host.Architecture = "aarch64" },
		reason.OtherVersion:      func(s *scene) { s.seen.Host.Version = "v1.33.0" },
		reason.SkewedClock:       func(s *scene) { s.seen.Host.Ahead, s.seen.Like.Ahead = -3*time.Second, 3*time.Second },
		reason.ListedAsWorker:    func(s *scene) { s.newcomer.Listing.Worker = true },
		reason.NoPeerAddress:     func(s *scene) { s.newcomer.Listing.PrivateAddress = "192.0.2.99" },
		reason.NotKeeperPeer:     func(s *scene) { s.seen.Like.KeeperPeers = netname.Names{"192.0.2.2"} },
		reason.NoRoute:           func(s *scene) { s.seen.Blocked = []joining.Blocked{{To: "192.0.2.2:2380"}} },
		reason.NameTaken:         func(s *scene) { s.newcomer.Hostname, s.request.New = "CP2", "192.0.2.4" },
		reason.NameLeftOver:      func(s *scene) { s.nodes = []k8s.Node{{Object: k8s.Object{Name: "cp4"}}} },
	} {
		s := newScene()
		spoil(s)
		_, why := s.plan()
		if why == nil {
			t.Errorf("%v: the newcomer was admitted", want)
			continue
		}
		if unfit, _ := why.Facts.(reason.NewcomerUnfit); len(unfit.Misfits) != 1 || unfit.Misfits[0].Kind != want {
			t.Errorf("%v: got %+v", want, why.Facts)
		}
	}
}

func TestWhatIsNoMisfit(t *testing.T) {
	s := newScene()
	s.seen.Host.Ahead, s.seen.Host.Doubt = 7*time.Second, 3*time.Second // a slow login, and no skew
	s.seen.Host.Version, s.seen.Like.Program = "", "/usr/local/bin/k0s"
	plan, why := s.plan()
	if why != nil {
		t.Fatalf("refused: %+v", why.Facts)
	}
	if n := plan.Join; n.Program != "/usr/local/bin/k0s" || n.PeerURL != "https://192.0.2.4:2380" || plan.Wipe {
		t.Errorf("got the program %q, the peer URL %q, and wipe=%t", n.Program, n.PeerURL, plan.Wipe)
	}
}

func TestOnlyThisClustersDataIsWipedAndOnlyWithConsent(t *testing.T) {
	for _, c := range []struct {
		authority string
		reset     bool
		want      string
	}{
		{"ours", true, "wipe"},
		{"ours", false, "NewcomerHasOldData"},
		{"another cluster's", true, "NewcomerNotBlank"},
		{"", true, "NewcomerNotBlank"},
	} {
		s := newScene()
		s.newcomer.Distribution, s.newcomer.Authority, s.request.Reset = "k0s", c.authority, c.reset
		got := "no wipe"
		if plan, why := s.plan(); why != nil {
			got = reason.Name(why.Facts)
		} else if plan.Wipe {
			got = "wipe"
		}
		if got != c.want {
			t.Errorf("with the CA %q and reset=%t: got %s, want %s", c.authority, c.reset, got, c.want)
		}
	}
}

func TestNoHostJoinsWhileAVoterIsDown(t *testing.T) {
	s := newScene()
	s.hosts[2].EtcdRunning, s.views[2] = false, raft.View{Host: s.hosts[2].Key, Refused: true}
	if plan, why := s.plan(); why == nil || reason.Name(why.Facts) != "JoinNeedsHealthyMembers" {
		t.Errorf("got the plan %+v and the refusal %+v", plan, why)
	}
}

func TestANewcomerGetsNoLabelThatDescribesAnotherMachine(t *testing.T) {
	s := newScene()
	want := map[string]string{"node-role.kubernetes.io/control-plane": "true", "example.org/team": "a"}
	s.seen.Node = &joining.Node{Labels: map[string]string{
		"kubernetes.io/hostname": "cp1", "topology.kubernetes.io/zone": "a", "node.kubernetes.io/instance-type": "big",
	}}
	maps.Copy(s.seen.Node.Labels, want)
	plan, why := s.plan()
	if why != nil {
		t.Fatalf("refused: %+v", why.Facts)
	}
	if node := plan.Join.Node; node.Name != "cp4" || !maps.Equal(node.Labels, want) {
		t.Errorf("got %+v, want cp4 with the labels %v", node, want)
	}
}
