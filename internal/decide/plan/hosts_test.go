package plan_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
)

func listed(name, address string) hostinfo.Host {
	listing := hostinfo.Listing{Address: address, Hostname: name, Worker: strings.HasPrefix(name, "w")}
	return hostinfo.Host{Key: name, Listing: listing}
}

// inventory has two controllers, a Windows worker, and four other workers.
func inventory() plan.Inventory {
	var entries []plan.Entry
	for i, name := range []string{"cp1", "cp2", "win", "w1", "w2", "w3", "w4"} {
		entries = append(entries, plan.Entry{Host: listed(name, "192.0.2."+strconv.Itoa(i+1)), Windows: name == "win"})
	}
	return plan.Inventory(slices.Values(entries))
}

func wantHosts(t *testing.T, hosts []hostinfo.Host, want string) {
	t.Helper()
	var keys []string
	for _, host := range hosts {
		keys = append(keys, host.Key)
	}
	if got := strings.Join(keys, " "); got != want {
		t.Errorf("the hosts are %q, want %q", got, want)
	}
}

func TestTheFirstHostsAreTheControllersTheRequestedOneAndASample(t *testing.T) {
	for requested, want := range map[string]struct{ needed, sample string }{
		"":          {"cp1 cp2", ""},
		"cp2":       {"cp1 cp2", "w1 w2 w3"},
		"w2":        {"cp1 cp2 w2", "w1 w3 w4"},
		"192.0.2.3": {"cp1 cp2 win", "w1 w2 w3"},
	} {
		t.Run(requested, func(t *testing.T) {
			needed, sample := inventory().First(op.Request{Host: requested})
			wantHosts(t, needed, want.needed)
			wantHosts(t, sample, want.sample)
		})
	}
}

func TestAListWithNoRolesIsReadOnlyInPart(t *testing.T) {
	var entries []plan.Entry
	for i := range 100 {
		entries = append(entries, plan.Entry{Host: listed("host"+strconv.Itoa(i), "192.0.2."+strconv.Itoa(i))})
	}
	needed, _ := plan.Inventory(slices.Values(entries)).First(op.Request{Host: "host99"})
	if len(needed) != 33 || needed[32].Key != "host99" {
		t.Errorf("%d hosts are read, want 32 and the requested one", len(needed))
	}
}

func TestNoHostIsReadTwice(t *testing.T) {
	addresses := netname.NamesOf("192.0.2.3", "192.0.2.4", "192.0.2.5")
	wantHosts(t, inventory().At(addresses, []hostinfo.Host{{Key: "w1"}}), "w2")
}

func TestAllThatStayAreReadOnlyIfKubeletsCanHaveAFixedServer(t *testing.T) {
	known, target := listed("cp1", "192.0.2.1"), dependants.Target{Host: new(listed("cp2", "192.0.2.2"))}
	target.Host.MachineID = "cp2"
	wantHosts(t, inventory().Staying(target, []hostinfo.Host{known}), "")
	known.Distribution = "kubeadm"
	wantHosts(t, inventory().Staying(target, []hostinfo.Host{known}), "w1 w2 w3 w4")
}

func TestAHostThatWasGoneIsLookedForUnderEveryNameAndAddress(t *testing.T) {
	var planned op.Plan
	planned.Subject.Name = "w1"
	planned.Node = &k8s.Node{Object: k8s.Object{Name: "w2"}, InternalIPs: netname.NamesOf("192.0.2.7")}
	wantHosts(t, inventory().MayHaveReturned(planned), "w1 w2 w4")
}

func TestAnUnlistedHostGetsTheLoginOfAControllerThatAnswered(t *testing.T) {
	down, up := listed("cp1", "192.0.2.1"), listed("cp2", "192.0.2.2")
	down.Problem, up.DataDir = "no answer", "/data"
	useless, addresses := []hostinfo.Host{down, listed("w1", "192.0.2.4"), {Key: "localhost"}}, netname.Names{"192.0.2.9"}
	if hosts := plan.Unlisted(addresses, useless); len(hosts) > 0 {
		t.Errorf("with no login to borrow, the hosts are %v", hosts)
	}
	hosts := plan.Unlisted(addresses, append(useless, up))
	if len(hosts) != 1 || hosts[0].Listing.Sibling != "cp2" || hosts[0].DataDir != "/data" {
		t.Errorf("the hosts are %+v", hosts)
	}
}

func TestEveryHostThatResemblesTheNodesIsAskedForItsPods(t *testing.T) {
	byName, byAddress, down := listed("a", "192.0.2.1"), listed("b", "192.0.2.2"), listed("cp3", "192.0.2.3")
	byName.Hostname, byAddress.Addresses, down.Problem = "node3", netname.NamesOf("192.0.2.30"), "no answer"
	var draft plan.Draft
	draft.Findings.Facts.Hosts = []hostinfo.Host{byName, byAddress, down, listed("other", "192.0.2.4")}
	draft.Plan.Subject.Name = "cp3"
	draft.Plan.Node = &k8s.Node{Object: k8s.Object{Name: "node3"}, InternalIPs: byAddress.Addresses}
	wantHosts(t, plan.MayRunPods(draft), "a b")
}

func TestTheTargetsAPIServerIsAskedLast(t *testing.T) {
	hosts := []hostinfo.Host{listed("cp1", "192.0.2.1"), listed("cp2", "192.0.2.2"), listed("cp3", "192.0.2.3")}
	wantHosts(t, plan.TargetLast(hosts, "cp1"), "cp2 cp3 cp1")
	wantHosts(t, plan.TargetLast(hosts, "w1"), "cp1 cp2 cp3")
}
