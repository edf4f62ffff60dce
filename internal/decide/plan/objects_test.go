package plan_test

import (
	"slices"
	"testing"

	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
)

func TestTheObjectsOfOtherWorkersAreNotRead(t *testing.T) {
	requested := listed("w1", "192.0.2.4")
	requested.NodeName = "node-w1"
	hosts := []hostinfo.Host{listed("cp1", "192.0.2.1"), requested, listed("w2", "192.0.2.5")}
	names := plan.ObjectNames("192.0.2.4", hosts, []raft.Member{{Name: "member1"}})
	if want := netname.NamesOf("192.0.2.4", "cp1", "member1", "node-w1", "w1"); !slices.Equal(names, want) {
		t.Errorf("the names are %s, want %s", names, want)
	}
}

func TestANodeIsFoundByAddressOnlyIfItsWorkerCannotNameIt(t *testing.T) {
	hosts := []hostinfo.Host{listed("cp1", "192.0.2.1"), listed("w1", "192.0.2.4"), listed("w2", "192.0.2.5")}
	hosts[0].Problem, hosts[2].Problem = "no answer", "no answer"
	for requested, want := range map[string]netname.Names{
		"cp1": nil, "w1": nil, "192.0.2.4": nil, "unlisted": nil, "w2": {"192.0.2.5"}, "192.0.2.9": {"192.0.2.9"},
	} {
		if got := plan.UnnamedAddresses(requested, hosts); !slices.Equal(got, want) {
			t.Errorf("for %s, the addresses are %s, want %s", requested, got, want)
		}
	}
}

func TestOnlyWorkersAreLookedUpByTheirNodes(t *testing.T) {
	node := func(name, address string, worker bool) k8s.Node {
		return k8s.Node{Object: k8s.Object{Name: name}, InternalIPs: netname.NamesOf(address), Worker: worker}
	}
	nodes := []k8s.Node{
		node("192.0.2.1", "192.0.2.1", false), node("w1", "192.0.2.4", true),
		node("192.0.2.5", "192.0.2.5", true), node("192.0.2.6", "192.0.2.6", true),
	}
	if found, _ := plan.WorkerAt(netname.NamesOf("192.0.2.1", "192.0.2.4"), nodes); found.Name != "w1" {
		t.Errorf("the worker at those addresses is %q", found.Name)
	}
	for requested, want := range map[string]int{"w1": 1, "192.0.2.4": 1, "192.0.2.1": 0} {
		if found := plan.WorkersNamed(requested, nodes); len(found) != want {
			t.Errorf("%s names %d workers, want %d", requested, len(found), want)
		}
	}
	if got := plan.NamedByAddress(nodes, 1); !slices.Equal(got, netname.Names{"192.0.2.5"}) {
		t.Errorf("the workers that go by an address are %s", got)
	}
}
