package dependants_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// world is three k0s controllers at 10.0.0.1 to 3, and a worker at 10.0.0.11 that uses the first. cp3 is to go.
type world struct {
	dependants.Seen
	plan    op.Plan
	earlier []op.Plan
}

var configured = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

func newWorld() *world {
	w := &world{
		Seen: dependants.Seen{APIPort: "6443", Replacement: depend.Endpoint{Host: "10.0.0.1", Port: "6443"}},
	}
	for i, name := range []string{"cp1", "cp2", "cp3", "w1"} {
		address, worker := []string{"10.0.0.1", "10.0.0.2", "10.0.0.3", "10.0.0.11"}[i], name == "w1"
		w.Hosts = append(w.Hosts, hostinfo.Host{
			Key:     name,
			Listing: hostinfo.Listing{Address: address},
			System: hostinfo.System{
				Hostname:  name,
				Addresses: netname.NamesOf(address, "172.17.0.1"),
			},
			Kubelet: hostinfo.Kubelet{
				NodeName: name, KubeletServer: "https://10.0.0.1:6443", KubeletKubeconfig: "/var/lib/k0s/kubelet.conf",
			},
			Installation: hostinfo.Installation{
				Distribution:  "k0s",
				DataDir:       "/var/lib/k0s",
				Service:       &hostinfo.Service{Name: "k0s", Active: true},
				Worker:        worker,
				MovesFloating: true,
			},
		})
		w.Nodes = append(w.Nodes, k8s.Node{
			Object: k8s.Object{
				Name: name,
				UID:  name,
			},
			InternalIPs: netname.NamesOf(address),
			Ready:       "True",
			Worker:      worker,
		})
	}
	w.plan = w.planFor(2)
	return w
}

func (w *world) planFor(i int) op.Plan {
	plan := op.Plan{
		Goal:     op.RemoveMember,
		Subject:  claims.Subject{Name: w.Hosts[i].Hostname, MemberID: raft.ID(i + 1)},
		Voting:   op.Voting{Health: raft.Healthy},
		Hosts:    op.Hosts{Host: &w.Hosts[i]},
		NodeWork: op.NodeWork{Node: &w.Nodes[i]},
	}
	for n := 1; n <= 3; n++ {
		member := raft.Member{
			ID:       raft.ID(n),
			Name:     fmt.Sprint("cp", n),
			PeerURLs: []string{fmt.Sprintf("https://10.0.0.%d:2380", n)},
		}
		plan.Membership.Members = append(plan.Membership.Members, member)
	}
	return plan
}

func (w *world) target() dependants.Target {
	target := dependants.TargetOf(w.plan)
	for _, plan := range w.earlier {
		target.Earlier = append(target.Earlier, dependants.TargetOf(plan))
	}
	return target
}

func (w *world) set(name, key, value string) *depend.Setting {
	setting, _ := dependants.ReadSetting(key, value, w.APIPort)
	setting.Object, setting.Changed = k8s.Object{
		Kind:      "ConfigMap",
		Namespace: "kube-system",
		Name:      name,
	}, configured
	w.Settings = append(w.Settings, setting)
	return &w.Settings[len(w.Settings)-1]
}

// proxy runs kube-proxy on the worker, under a ConfigMap that k0s has written with this address.
func (w *world) proxy(address string, age time.Duration) {
	w.set("kube-proxy", "kubeconfig.conf", "clusters:\n- server: https://"+address+":6443").Rewritten = true
	w.Proxies = []dependants.Proxy{{Node: "w1", Created: configured.Add(-age)}}
}

func (w *world) unlistWorker(clients ...string) {
	w.Hosts, w.Clients = w.Hosts[:3], []dependants.Connection{}
	for _, client := range clients {
		w.Clients = append(w.Clients, dependants.Connection{From: client, To: "10.0.0.3"})
	}
}

func (w *world) float(address string) {
	w.Hosts[2].Addresses, w.Hosts[2].Floating = w.Hosts[2].Addresses.With(address), netname.NamesOf(address)
	w.NoFailover = []string{"cp1", "cp2"}
}

func (w *world) resolve(name string, addresses ...string) {
	w.Names = append(
		w.Names,
		dependants.Resolution{Host: w.Hosts[3], Name: name, Addresses: netname.NamesOf(addresses...)},
	)
}

func replicas(nodes ...string) (all []k8s.Replica) {
	for _, node := range nodes {
		all = append(all, k8s.Replica{Volume: "pvc-1", Node: node, HasData: true, Healthy: true})
	}
	return all
}

func TestFind(t *testing.T) {
	const none = depend.Kind("")
	for name, c := range map[string]struct {
		change func(*world)
		want   depend.Kind
	}{
		"nothing": {func(*world) {}, none},

		"an external address with a port": {func(w *world) {
			w.Published = "10.0.0.3:6443"
		}, depend.PublishedAddress},
		"the same on a survivor": {func(w *world) {
			w.Hosts[0].APIAddress = "CP3:8443"
		}, depend.PublishedAddress},
		"the target's own setting":       {func(w *world) { w.Hosts[2].APIAddress = "10.0.0.3" }, none},
		"an address that every host has": {func(w *world) { w.Published = "172.17.0.1" }, none},
		"a name for the target":          {func(w *world) { w.resolve("api", "10.0.0.3") }, depend.ResolvedName},
		"a name for the target and another": {func(w *world) {
			w.resolve("api", "10.0.0.2", "10.0.0.3")
		}, none},
		"a name for it and one that is gone": {func(w *world) {
			w.resolve("api", "10.0.0.2", "10.0.0.3")
			w.earlier = append(w.earlier, w.planFor(1))
		}, depend.ResolvedName},

		"a kubelet, despite a balancer": {func(w *world) {
			w.Published, w.Hosts[3].KubeletServer = "lb", "https://10.0.0.3:6443"
		}, depend.Kubelet},
		"a kubelet at its next start": {func(w *world) {
			w.Hosts[3].KubeletNextServer = "https://cp3:6443"
		}, depend.Kubelet},
		"a retired kubelet": {func(w *world) {
			w.Hosts[3].KubeletServer, w.Hosts[3].Service.Active = "https://cp3", false
		}, none},

		"an unlisted worker with no connection": {func(w *world) { w.unlistWorker("10.0.0.1") }, none},
		"an unlisted worker with one": {func(w *world) {
			w.unlistWorker("10.0.0.11")
		}, depend.UnaskedKubelet},
		"the same, whose kubelet names another": {func(w *world) {
			w.unlistWorker("10.0.0.11")
			w.KubeletServers = map[string]depend.Endpoint{"w1": {Host: "10.0.0.1"}}
		}, none},
		"a kubelet's word outranks the annotation": {func(w *world) {
			w.unlistWorker("10.0.0.11")
			w.KubeletServers = map[string]depend.Endpoint{"w1": {Host: "10.0.0.3"}}
			w.Nodes[3].KubeletServer = "https://lb"
		}, depend.Kubelet},
		"an unlisted agent of k3s": {func(w *world) {
			w.unlistWorker("10.0.0.11")
			w.Hosts[0].FollowsServers, w.Hosts[1].FollowsServers, w.Hosts[2].FollowsServers = true, true, true
		}, none},

		"a setting": {func(w *world) {
			w.set("cni", "KUBERNETES_SERVICE_HOST", "10.0.0.3")
		}, depend.ClusterSetting},
		"a list with one that stays": {func(w *world) {
			w.set("cni", "k8s-api-server-urls", "https://cp2:6443 https://cp3:6443")
		}, none},
		"what k0s rewrites": {func(w *world) {
			w.set("cni", "KUBERNETES_SERVICE_HOST", "10.0.0.3").Rewritten = true
		}, none},
		"a proxy that read the target": {func(w *world) {
			w.proxy("10.0.0.3", 0)
		}, depend.RunningProxy},
		"the same, which k0s restarts": {func(w *world) {
			w.proxy("10.0.0.3", 0)
			w.Proxies[0].FollowsConfig = true
		}, none},
		"an old proxy that uses another": {func(w *world) {
			w.proxy("10.0.0.3", time.Hour)
			w.ProxyPeers = peers("10.0.0.1")
		}, none},
		"an old proxy that uses it": {func(w *world) {
			w.proxy("10.0.0.1", time.Hour)
			w.ProxyPeers = peers("10.0.0.3")
		}, depend.RunningProxy},
		"an old proxy that is not seen": {func(w *world) {
			w.proxy("10.0.0.1", time.Hour)
		}, depend.UnaskedProxy},
		"the same, with no connection": {func(w *world) {
			w.proxy("10.0.0.1", time.Hour)
			w.unlistWorker()
		}, none},
		"an old proxy of a dead host": {func(w *world) {
			w.proxy("10.0.0.1", time.Hour)
			w.ProxyPeers, w.plan.Health = peers(), raft.Dead
		}, depend.RunningProxy},

		"a floating address of something else": {func(w *world) { w.float("10.0.0.50") }, none},
		"the API's, with nowhere to go": {func(w *world) {
			w.float("10.0.0.50")
			w.Published = "10.0.0.50"
		}, depend.StrandedAddress},
		"the same by a name": {func(w *world) {
			w.float("10.0.0.50")
			w.Published = "api"
			w.resolve("api", "10.0.0.50")
		}, depend.StrandedAddress},
		"the same by its certificate": {func(w *world) {
			w.float("10.0.0.50")
			w.Certified = netname.NamesOf("10.0.0.50")
		}, depend.StrandedAddress},
		"a survivor keeps it": {func(w *world) {
			w.float("10.0.0.50")
			w.Published, w.Hosts[0].Keeps = "10.0.0.50", netname.NamesOf("10.0.0.50")
		}, none},
		"a survivor keeps another": {func(w *world) {
			w.float("10.0.0.50")
			w.Published, w.Hosts[0].Keeps, w.NoFailover = "10.0.0.50", netname.NamesOf("10.0.0.51"), []string{"cp2"}
		}, depend.StrandedAddress},

		"the last replica": {func(w *world) { w.Replicas = replicas("cp3") }, depend.LastReplica},
		"a copy elsewhere": {func(w *world) { w.Replicas = replicas("cp3", "w1") }, none},
		"a copy on a dead node": {func(w *world) {
			w.Replicas, w.Nodes[3].Ready = replicas("cp3", "w1"), "Unknown"
		}, depend.LastReplica},
		"a copy that goes before": {func(w *world) {
			w.Replicas, w.earlier = replicas("cp3", "cp2"), append(w.earlier, w.planFor(1))
		}, depend.LastReplica},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld()
			c.change(w)
			found := dependants.Find(w.target(), w.Seen)
			if c.want == none && len(found) > 0 || c.want != none && (len(found) != 1 || found[0].Kind != c.want) {
				t.Errorf("got %+v, want kind %q", found, c.want)
			}
		})
	}
}

func peers(addresses ...string) map[string]netname.Names {
	return map[string]netname.Names{"w1": netname.NamesOf(addresses...)}
}

func TestWhoMustRenewItsLeaseAfterTheStop(t *testing.T) {
	for name, c := range map[string]struct {
		clients []string
		want    []string
	}{
		"every client is known":     {[]string{"10.0.0.1"}, nil},
		"a client may be its NAT":   {[]string{"10.0.0.1", "203.0.113.9"}, []string{"w1"}},
		"it is a client of its own": {[]string{"10.0.0.11"}, []string{"w1"}},
	} {
		w := newWorld()
		w.unlistWorker(c.clients...)
		if got := dependants.Unconfirmed(w.target(), w.Seen); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestADeadHostIsHeldOnlyByItsVolumes(t *testing.T) {
	w := newWorld()
	w.Hosts[3].KubeletServer, w.plan.Health, w.Denied = "https://10.0.0.3:6443", raft.Dead, []string{"no ConfigMaps"}
	if refusal := dependants.Refuse(w.target(), w.Seen); refusal != nil {
		t.Errorf("with a kubelet that it has cut off: %v", refusal)
	}
	left := explain.Writer{}.Refusal(dependants.Remaining(w.target().Removed(), w.Seen))
	const repair = "server: https://10.0.0.1:6443#' /var/lib/k0s/kubelet.conf && systemctl restart k0s"
	if left == nil || !strings.Contains(left.Next, repair) {
		t.Errorf("afterwards: %+v", left)
	}
	w.Replicas = replicas("cp3")
	if refusal := dependants.Refuse(w.target(), w.Seen); refusal == nil || refusal.Code != codes.LastReplica {
		t.Errorf("with a last replica: %v", refusal)
	}
}

func TestARepairLeadsToNoHostOfTheSameBatch(t *testing.T) {
	w := newWorld()
	w.Published = "10.0.0.1"
	target := w.target()
	target.Later = []dependants.Target{dependants.TargetOf(w.planFor(0))}
	balanced, controllers := dependants.Replacements(target, w.Seen)
	if got := fmt.Sprint(balanced, controllers); got != "[] [10.0.0.2:6443]" {
		t.Errorf("got %s", got)
	}
}
