//go:build lab

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/testing/lab"
)

// nodesCarryTheRecord is for k3s and RKE2, where deleting a Node removes the member that it names.
func nodesCarryTheRecord(s scene) {
	nodes, record := s.Kube().CoreV1().Nodes(), "etcd."+s.Flavour().Name+".cattle.io/"
	annotate := func(value string) {
		_, err := nodes.Patch(s.t.Context(), "cp2", types.MergePatchType,
			[]byte(`{"metadata":{"annotations":{"`+record+`remove":`+value+`}}}`), metav1.PatchOptions{})
		s.must(err)
	}
	annotate(`"true"`)
	s.remove("cp3").refused(codes.Busy, "kubectl annotate node cp2 "+record+"remove-")
	annotate("null")

	// What a change of node-name leaves behind: a Node of no kubelet, which names a living member.
	living, err := nodes.Get(s.t.Context(), "cp2", metav1.GetOptions{})
	s.must(err)
	old := metav1.ObjectMeta{
		Name: "cp2-old", Labels: living.Labels, Annotations: living.Annotations, Finalizers: living.Finalizers,
	}
	_, err = nodes.Create(s.t.Context(), &corev1.Node{ObjectMeta: old}, metav1.CreateOptions{})
	s.must(err)
	s.unseat("members", "cp2").says(`"memberName": "` + s.Host("cp2").MemberName() + `"`)
	s.remove("cp2-old").refused(codes.Ambiguous, "deleting it would remove that member")
	s.wantMembers("cp1", "cp2", "cp3")
	_, err = nodes.Patch(s.t.Context(), old.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`),
		metav1.PatchOptions{})
	s.must(err)
	s.must(nodes.Delete(s.t.Context(), old.Name, metav1.DeleteOptions{}))
}

func TestRKE2WithItsRolesOnSeparateHosts(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{Flavour: lab.RKE2, Hosts: []lab.HostSpec{
		{Name: "etcd1", EtcdOnly: true}, {Name: "etcd2", EtcdOnly: true},
		{Name: "etcd3", EtcdOnly: true, DataDir: "/srv/rke2"},
		{Name: "api1", NoEtcd: true, APIServer: true}, {Name: "api2", NoEtcd: true}, {Name: "agent", Role: lab.Worker},
	}})
	s.run("an etcd-only host, with its data dir in a drop-in", func(s scene) {
		s.sh("etcd3", "mkdir -p /srv/rke2/server/db/snapshots && touch /srv/rke2/server/db/snapshots/nightly")
		s.remove("etcd3", "--reset").is(op.Removed, s.id("etcd3")).
			says("the wipe deletes the etcd snapshots that rke2 has kept in /srv/rke2/server/db/snapshots")
		s.wantNoObjects("etcd3")
		s.wantData("etcd3", false)
	})
	s.run("an agent, which has the server's unit too", func(s scene) {
		stop := s.hold("agent", "systemctl stop")
		abandoned := s.start("remove", "agent", "--yes", "--state-dir", s.Home()+"/lost")
		s.must(stop.Await())
		abandoned.kill()
		s.must(stop.Release())
		s.unseat("restore", "agent").succeeded()
		s.wantService("agent", "active enabled")

		s.remove("agent").is(op.Removed, 0)
		s.wantRemoved("agent")
		s.unseat("members", "agent").succeeded()
		s.remove("agent", "--reset").succeeded()
		s.sh("agent", "test ! -e /var/lib/rancher/rke2")
	})
	s.run("an API-only host", func(s scene) {
		s.remove("api2", "-c", s.inventoryWithAPIAt(s.Host("api2").Address().String())).refused(codes.EndpointIsTarget)
		s.remove("api2").is(op.Removed, 0)
		s.wantRemoved("api2")
	})
	s.run("the last API server stays", func(s scene) {
		s.remove("api1", "-c", s.inventoryOf("etcd1", "etcd2", "api1")).refused(codes.APIUnavailable, "no host that stays")
		s.wantUntouched("api1")
	})
	s.wantMembers("etcd1", "etcd2")
}

func TestK3sThatRejoinsOrKeepsItsData(t *testing.T) {
	s := newScene(t, lab.Spec{Flavour: lab.K3s})
	// Beside this unit, the uninstaller deletes itself and none of the data.
	s.sh("cp3", "touch /etc/systemd/system/k3s-backup.service")
	hold := s.hold("cp3", "k3s-uninstall.sh")
	run := s.start("remove", "cp3", "--yes", "--reset")
	s.must(hold.Await())
	// A server that was removed and starts again first adds itself as a learner.
	rejoined, err := s.AddUnstartedMember(s.Host("cp3").Address(), true)
	s.must(err)
	s.must(hold.Release())
	run.wait().refused(codes.WorkLeft, "has joined at the address of cp3", "--member-id "+raft.ID(rejoined).String())
	s.wantData("cp3", false)
	s.wantFreeClaim()
}

func TestMicroK8sWithoutHAAndANodeNamedByItsAddress(t *testing.T) {
	s := newScene(t, lab.Spec{Flavour: lab.MicroK8sWithoutHA, Hosts: []lab.HostSpec{
		{Name: "first"}, {Name: "pi1", Role: lab.Worker, NodeName: lab.OwnAddress},
		{Name: "pi2", Role: lab.Worker, NodeName: lab.OwnAddress},
	}})
	for _, command := range []string{"members", "doctor"} {
		s.unseat(command).says("the first node could not resolve pi1", "/etc/hosts")
	}
	withRoles, text := s.Home()+"/roles.yaml", "hosts:\n"
	for _, host := range s.Hosts() {
		text += fmt.Sprintf("  - {role: %s, ssh: {address: %s, user: root, keyPath: %s}}\n",
			host.Entry().Role, host.Address(), s.KeyPath())
	}
	s.must(os.WriteFile(withRoles, []byte(text), 0o600))
	s.unseat("doctor", "-c", withRoles).says("the first node could not resolve pi1")
	s.remove("first").refused(codes.LastVoter)
	s.remove("pi1").is(op.Removed, 0).says("known_tokens.csv", "held the refreshes of microk8s")
	s.wantRemoved("pi1")
	const export = "/var/snap/microk8s/common/default-storage"
	s.sh("pi2", "mkdir -p "+export+" && mount -t tmpfs none "+export+" && touch "+export+"/shared")
	s.remove(s.Host("pi2").Address().String(), "--reset").refused(codes.VolumeMounted, export)
	s.sh("pi2", "test -f "+export+"/shared && umount "+export)
	s.remove(s.Host("pi2").Address().String(), "--reset").succeeded()
	s.wantNoObjects("pi2")
	s.sh("pi2", "test ! -e /var/snap/microk8s")
	s.wantUntouched("first")
}

func TestStoresWithNoMemberOnTheHostAreUnsupported(t *testing.T) {
	t.Parallel()
	const (
		k3sWithoutEtcd = "systemctl stop k3s; rm -r /var/lib/rancher/k3s/server/db/etcd; "
		k3sConfig      = " >>/etc/rancher/k3s/config.yaml"
	)
	for _, test := range []struct {
		flavour       *lab.Flavour
		change, store string
	}{
		{lab.K3s, k3sWithoutEtcd + "touch /var/lib/rancher/k3s/server/db/state.db", "SQLite"},
		{lab.K3s, k3sWithoutEtcd + "echo 'datastore-endpoint: postgres://k3s:hunter2@db.invalid/k3s'" + k3sConfig, "kine"},
		{
			lab.K3s, k3sWithoutEtcd + "echo 'K3S_DATASTORE_ENDPOINT=\"https://etcd.invalid:2379\"' " +
				">/etc/systemd/system/k3s.service.env", "an external etcd",
		},
		// An etcd of the host's own service manager, as Kubespray installs it.
		{
			lab.Kubeadm, "touch /etc/kubernetes/manifests/kube-apiserver.yaml; rm /etc/kubernetes/manifests/etcd.yaml",
			"an external etcd",
		},
		{
			lab.MicroK8sWithoutHA, "echo --etcd-servers=https://etcd.invalid:2379 " +
				">/var/snap/microk8s/current/args/kube-apiserver", "an external etcd",
		},
	} {
		t.Run(test.flavour.Name+" on "+test.store, func(t *testing.T) {
			s := scene{lab.New(t, lab.Spec{Flavour: test.flavour, Hosts: lab.Hosts(1), NoKubernetes: true}), t}
			s.sh("cp1", test.change)
			refused := s.remove("cp1")
			refused.refused(codes.Unsupported, "cp1", test.store)
			if strings.Contains(refused.transcript, "hunter2") {
				t.Errorf("the password leaks\n%s", refused.transcript)
			}
		})
	}
}
