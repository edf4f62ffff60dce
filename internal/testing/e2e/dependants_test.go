//go:build lab

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// withWorkers returns three controllers that each serve the API, and workers that joined through cp1.
func withWorkers(names ...string) []lab.HostSpec {
	hosts := lab.WithAPIServers(lab.Hosts(3))
	for _, name := range names {
		hosts = append(hosts, lab.HostSpec{Name: name, Role: lab.Worker})
	}
	return hosts
}

func (s scene) at(host string) string { return s.Host(host).Address().String() }

// inventoryPublishing writes an inventory of these hosts, with their roles and an external address.
func (s scene) inventoryPublishing(address string, hosts ...string) string {
	s.t.Helper()
	path := s.inventoryOf(hosts...)
	text, err := os.ReadFile(path)
	s.must(err)
	s.must(os.WriteFile(path, fmt.Appendf(text, "    config: {spec: {api: {externalAddress: %q}}}\n", address), 0o600))
	return path
}

// repair runs the commands of a next step as they are printed: kubectl here, and the others on the given hosts.
func (s scene) repair(next string, hosts ...string) {
	s.t.Helper()
	ran := 0
	for line := range strings.Lines(next) {
		switch {
		case strings.HasPrefix(line, "kubectl "):
			s.operator(line)
		case strings.HasPrefix(line, "sed "):
			for _, host := range hosts {
				s.sh(host, line)
			}
		default:
			continue
		}
		ran++
	}
	if ran == 0 {
		s.t.Fatalf("there is no command in:\n%s", next)
	}
}

// operator runs a line in the operator's shell.
func (s scene) operator(line string) string {
	s.t.Helper()
	command := s.Command("sh", "-ec", line)
	command.Env = append(command.Env, "KUBECONFIG="+s.Kubeconfig())
	output, err := command.CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", line, err, output)
	}
	return string(output)
}

// awaitHeartbeat waits until a kubelet renews its Lease.
func (s scene) awaitHeartbeat(node string) {
	s.t.Helper()
	var first *metav1.MicroTime
	s.must(lab.Await(node+" to renew its Lease", func(ctx context.Context) error {
		lease, err := s.Kube().CoordinationV1().Leases("kube-node-lease").Get(ctx, node, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if first == nil {
			first = lease.Spec.RenewTime
		}
		if lease.Spec.RenewTime.Equal(first) {
			return errors.New("it has not")
		}
		return nil
	}))
}

func TestWorkersAreBelievedOverTheInventorysExternalAddress(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{Hosts: withWorkers("w1", "w2", "w3", "w4")})
	all := []string{"cp1", "cp2", "cp3", "w1", "w2", "w3", "w4"}
	balanced := s.inventoryPublishing(s.Address(200).String()+":6443", all...)

	refusal := s.remove("cp1", "-c", balanced).refused(codes.EndpointIsTarget, "kubelet on w1", "kubelet on w4")
	s.unseat("doctor", "-c", balanced).finding("cp1", "SoleDependency", "kubelet on w4")
	s.unseat("plan", "cp3", "-c", s.inventoryPublishing(s.at("cp3")+":6443", all...)).
		refused(codes.EndpointIsTarget, "API address "+s.at("cp3")+" leads to this host alone")
	s.wantUntouched("cp1")

	// Nothing answers at the inventory's address, so the repair must not send the kubelets there.
	s.wantText(refusal.Next, "https://"+s.at("cp2")+":6443")
	s.repair(refusal.Next, "w1", "w2", "w3", "w4")
	s.remove("cp1", "-c", balanced).is(op.Removed, s.id("cp1"))
	for _, worker := range all[3:] {
		s.awaitHeartbeat(worker)
	}
}

func TestAWorkerThatCannotBeAskedIsJudgedByItsConnections(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{Hosts: withWorkers("w1")})
	controllers := s.inventoryOf("cp1", "cp2", "cp3")

	s.unseat("plan", "cp3", "-c", controllers).
		is(op.Planned, s.id("cp3")).
		says("the kubelets of w1 could not be asked")
	refusal := s.remove("cp1", "-c", controllers).
		refused(codes.EndpointIsTarget, "the kubelet on w1 could not be asked")
	s.wantUntouched("cp1")

	// The operator notes a server that the kubelet does not use, and the end of the run finds that out.
	s.repair(strings.Replace(refusal.Next, " NODE ", " w1 ", 1))
	left := s.remove("cp1", "-c", controllers).
		refused(codes.WorkLeft, "cp1", "is removed", "w1", "have not renewed their Leases")
	s.wantMembers("cp2", "cp3")
	s.sh(
		"w1",
		"sed -i 's#server: .*#server: https://"+s.at(
			"cp2",
		)+":6443#' /var/lib/k0s/kubelet.conf && systemctl restart k0sworker",
	)
	s.awaitHeartbeat("w1")
	s.follow(left).is(op.AlreadyRemoved, s.id("cp1"))
}

func TestKubeadmsWorkersAreAskedToo(t *testing.T) {
	s := newScene(t, lab.Spec{Flavour: lab.Kubeadm, Hosts: withWorkers("w1", "w2", "w3", "w4")})
	var entries []string
	for _, host := range s.Hosts() {
		entries = append(
			entries,
			fmt.Sprintf(
				"{role: %s, ssh: {address: %s, user: root, keyPath: %s}}",
				host.Spec().Role,
				host.Address(),
				s.KeyPath(),
			),
		)
	}
	inventory := s.t.TempDir() + "/hosts.yaml"
	s.must(os.WriteFile(inventory, []byte("hosts: ["+strings.Join(entries, ", ")+"]\n"), 0o600))
	s.sh(
		"w4",
		"sed -i 's#server: .*#server: https://"+s.at(
			"cp3",
		)+":6443#' /etc/kubernetes/kubelet.conf && systemctl restart kubelet",
	)

	refusal := s.remove("cp3", "-c", inventory).
		refused(codes.EndpointIsTarget, "kubelet on w4", "/etc/kubernetes/kubelet.conf")
	s.repair(refusal.Next, "w4")
	s.unseat("plan", "cp3", "-c", inventory).is(op.Planned, s.id("cp3"))
}

func TestWhatDependsOnADeadHostIsWorkLeftUntilItIsRepaired(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{Hosts: withWorkers("w1")})
	s.must(s.Host("cp1").PowerOff())
	s.awaitServing("cp2", "cp3")

	s.unseat("plan", "cp1", "--gone").is(op.Planned, s.id("cp1")).says("Change the API address: the kubelet on w1")
	left := s.remove("cp1", "--gone").refused(codes.WorkLeft, "is removed", "the kubelet on w1")
	s.wantMembers("cp2", "cp3")
	s.wantFreeClaim()
	s.follow(left).refused(codes.WorkLeft, "the kubelet on w1")

	s.repair(left.Next, "w1")
	s.follow(left).is(op.AlreadyRemoved, s.id("cp1"))
	s.awaitHeartbeat("w1")
}

func TestADependantThatComesDuringTheDrainStopsTheRun(t *testing.T) {
	s := newScene(t, lab.Spec{})
	letGo := s.stickyPod("cp3")
	run := s.start("remove", "cp3", "--yes").until("the cordon", func() bool { return s.cordoned("cp3") })
	s.createObject(
		`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: cilium-config},
		data: {k8s-service-host: %s}}`,
		s.at("cp3"),
	)
	letGo()
	run.wait().refused(codes.EndpointIsTarget, "cilium-config")
	s.wantIntact("cp3")
}

func TestTheAPIsFloatingAddressMustHaveSomewhereToGo(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{Hosts: lab.WithAPIServers(lab.Hosts(3))})
	floating := s.Address(200)
	s.must(s.Host("cp3").AddAddress(floating))
	inventory := s.inventoryPublishing(floating.String(), "cp1", "cp2", "cp3")

	s.unseat("plan", "cp3").is(op.Planned, s.id("cp3")).says("cp3 holds the floating address " + floating.String())
	s.remove("cp3", "-c", inventory).
		refused(codes.EndpointIsTarget, "floating address "+floating.String(), "keepalived")
	s.wantUntouched("cp3")

	// A cluster manager runs on cp2, and fails to take the address.
	s.sh("cp2", "cp /bin/sleep /usr/local/bin/pacemakerd; pacemakerd 600 >/dev/null 2>&1 &")
	s.unseat("plan", "cp3", "-c", inventory).
		is(op.Planned, s.id("cp3")).
		says("the API's floating address " + floating.String() + ", which will move")
	left := s.remove("cp3", "-c", inventory).
		refused(codes.WorkLeft, "is removed", "floating address "+floating.String())
	s.follow(left).refused(codes.WorkLeft, "floating address "+floating.String())

	s.must(s.Host("cp3").Reboot())
	s.must(s.Host("cp2").AddAddress(floating))
	s.follow(left).is(op.AlreadyRemoved, s.id("cp3"))
}

func TestTheLastReplicaOfAVolumeHoldsItsNodeOnAnyCluster(t *testing.T) {
	s := newScene(
		t,
		lab.Spec{Flavour: lab.K3s, Hosts: append(lab.Hosts(3), lab.HostSpec{Name: "w1", Role: lab.Worker})},
	)
	s.defineKinds("longhorn.io", "v1beta2", "Replica", "Node")
	s.defineKinds("cilium.io", "v2", "CiliumNode")
	s.defineKinds("crd.projectcalico.org", "v1", "HostEndpoint")
	s.createNamespace("longhorn-system")
	replica := `{apiVersion: longhorn.io/v1beta2, kind: Replica,
		metadata: {namespace: longhorn-system, name: %[1]s-%[2]s},
		spec: {volumeName: %[1]s, nodeID: %[2]s, healthyAt: "2026-01-01T00:00:00Z"}}`
	s.createObject(replica, "pvc-1", "cp3")
	s.createObject(replica, "pvc-1", "a-node-that-is-gone")
	s.createObject(replica, "pvc-2", "w1")
	s.createObject(`{apiVersion: longhorn.io/v1beta2, kind: Node, metadata: {namespace: longhorn-system, name: cp3}}`)
	s.createObject(`{apiVersion: cilium.io/v2, kind: CiliumNode, metadata: {namespace: default, name: cp3}}`)
	s.createObject(
		`{apiVersion: crd.projectcalico.org/v1, kind: HostEndpoint,
		metadata: {namespace: default, name: cp3-auto}, spec: {node: cp3}}`,
	)

	s.remove("cp3", "--reset").refused(codes.LastReplica, "pvc-1", "cp3")
	s.remove("w1").refused(codes.LastReplica, "pvc-2", "w1")
	s.unseat("doctor").finding("cp3", "pvc-1")

	s.createObject(replica, "pvc-1", "w1")
	s.createObject(replica, "pvc-2", "cp1")
	s.unseat("plan", "w1", "cp3").refused(codes.LastReplica, "pvc-1", "cp3")
	s.remove("cp3", "--reset").is(op.Removed, s.id("cp3")).
		says("Node.longhorn.io longhorn-system/cp3", "CiliumNode.cilium.io",
			"HostEndpoint.crd.projectcalico.org default/cp3-auto")
}
