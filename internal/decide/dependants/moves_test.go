package dependants_test

import (
	"slices"
	"testing"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/reason"
)

const targetURL = "https://10.0.0.3:6443"

func newRepointingWorld() *world {
	w := newWorld()
	for i := range w.Hosts {
		w.Hosts[i].Repoints = true
	}
	return w
}

func TestOnlyWhatRestartsNoWorkloadAndNoMemberIsMovable(t *testing.T) {
	readBy := func(kind, namespace string) func(*world) {
		return func(w *world) {
			w.set("agent", "KUBERNETES_SERVICE_HOST", "10.0.0.3").Readers = []k8s.Object{{Kind: kind, Namespace: namespace}}
		}
	}
	for name, c := range map[string]struct {
		change  func(*world)
		movable bool
	}{
		"a worker's kubelet":           {func(w *world) { w.Hosts[3].KubeletServer = targetURL }, true},
		"a kubelet that runs a member": {func(w *world) { w.Hosts[1].KubeletServer = targetURL }, false},
		"a kubelet beside static pods": {func(w *world) {
			w.Hosts[1].KubeletServer, w.Hosts[1].StaticPods = targetURL, true
		}, true},
		"a kubelet of another distribution": {func(w *world) {
			w.Hosts[3].KubeletServer, w.Hosts[3].Repoints = targetURL, false
		}, false},
		"a kubelet with no login":         {func(w *world) { w.unlistWorker("10.0.0.11") }, false},
		"the inventory's address":         {func(w *world) { w.Published = "10.0.0.3" }, false},
		"a name":                          {func(w *world) { w.resolve("api", "10.0.0.3") }, false},
		"a setting of an agent":           {readBy("DaemonSet", "kube-system"), true},
		"a setting of a workload":         {readBy("Deployment", "shop"), false},
		"a setting of something stateful": {readBy("StatefulSet", "kube-system"), false},
	} {
		w := newRepointingWorld()
		c.change(w)
		target := w.target()
		target.Repointed = true
		moved, refused := len(dependants.Movable(target, w.Seen)) == 1, dependants.Refuse(target, w.Seen) != nil
		if moved != c.movable || refused == c.movable {
			t.Errorf("%s: moved is %t and refused is %t", name, moved, refused)
		}
	}
}

func TestAnAddressMustOutliveTheTargetAndBeCertified(t *testing.T) {
	w := newRepointingWorld()
	w.set("agent", "config", "k8sServiceHost: 10.0.0.3\n")
	both, first, second := w.Hosts[:2], w.Hosts[:1], w.Hosts[1:2]
	for _, c := range []struct {
		to, resolved           string
		certified, uncertified []hostinfo.Host
		want                   reason.AddressFault
	}{
		{"10.0.0.1:6443", "10.0.0.1", first, second, ""},
		{"lb:6443", "10.0.0.50", both, nil, ""},
		{"lb:6443", "10.0.0.50", first, second, reason.AddressUncertified},
		{"192.0.2.9:6443", "", nil, both, reason.AddressUncertified},
		{"lb:6443", "10.0.0.3", both, nil, reason.AddressLeaves},
		{"10.0.0.3:6443", "", both, nil, reason.AddressLeaves},
		{"lb:6443", "127.0.1.1", both, nil, reason.AddressIsLocal},
		{"kubernetes.default:6443", "", both, nil, reason.AddressIsLocal},
		{"10.96.0.1:443", "", both, nil, reason.AddressIsLocal},
		{"lb:8443", "10.0.0.50", both, nil, reason.AddressNeedsPort},
	} {
		var got reason.AddressFault
		if unfit := dependants.Unfit(dependants.Trial{
			To: depend.ParseEndpoint(c.to), Resolved: netname.NamesOf(c.resolved),
			Certified: c.certified, Uncertified: c.uncertified, ServiceIPs: netname.NamesOf("10.96.0.1"),
		}, w.target(), w.Seen); unfit != nil {
			got = unfit.Fault
		}
		if got != c.want {
			t.Errorf("%s, which leads to %q, has the fault %q, want %q", c.to, c.resolved, got, c.want)
		}
	}
}

func TestAnEditChangesJustTheAddressAndCanBeReversed(t *testing.T) {
	for before, want := range map[string]string{
		"clusters:\n- server: " + targetURL + "\n":                  "clusters:\n- server: https://lb:6443\n",
		targetURL + "," + targetURL + ",https://10.0.0.30:6443":     "https://lb:6443,https://lb:6443,https://10.0.0.30:6443",
		"certSANs: [10.0.0.3]\ncontrolPlaneEndpoint: 10.0.0.3:6443": "certSANs: [10.0.0.3]\ncontrolPlaneEndpoint: lb:6443",
	} {
		w := newRepointingWorld()
		w.set("agent", "config", before)
		moves, _ := dependants.MovesTo(depend.Endpoint{Host: "lb", Port: "6443"}, w.target(), w.Seen)
		move := moves.Settings[0]
		if got := move.Edits[0].Apply(before); got != want {
			t.Errorf("%q became %q", before, got)
		}
		if got := move.Reversed().Edits[0].Apply(want); got != before {
			t.Errorf("%q was put back as %q", before, got)
		}
	}
}

func TestOneKubeletGoesFirstAndThenAFewAtATime(t *testing.T) {
	for kubelets, want := range map[int][]int{
		1: {1}, 3: {1, 2}, 8: {1, 3, 3, 1}, 50: {1, 5, 5, 5, 5, 5, 5, 5, 5, 5, 4}, 5000: {1, 64, 64},
	} {
		var sizes []int
		for _, wave := range (&depend.Moves{Kubelets: make([]depend.FileMove, kubelets)}).Waves() {
			sizes = append(sizes, len(wave.Kubelets))
		}
		if !slices.Equal(sizes[:len(want)], want) {
			t.Errorf("%d kubelets go in waves of %v", kubelets, sizes)
		}
	}
}
