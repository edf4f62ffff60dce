//go:build lab

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func adviceStories() []adviceStory {
	return []adviceStory{
		{name: "input", cases: adviceOnInput},
		{name: "identity", slow: true, cases: adviceOnIdentity},
		{name: "quorum", cases: adviceOnQuorum},
		{name: "few voters", spec: lab.Spec{Hosts: lab.Hosts(1)}, cases: adviceOnFewVoters},
		{name: "the run", slow: true, cases: adviceOnTheRun},
		{name: "unfit hosts", spec: lab.Spec{Hosts: lab.Hosts(1)}, cases: adviceOnUnfitHosts},
		{name: "used hosts", spec: lab.Spec{Hosts: lab.Hosts(1)}, cases: adviceOnUsedHosts},
		{name: "workloads", slow: true, cases: adviceOnWorkloads},
		{name: "machines", spec: lab.Spec{Hosts: lab.Hosts(1)}, cases: adviceOnMachines},
		{name: "virtual machines", spec: lab.Spec{Flavour: lab.RKE2}, cases: adviceOnVirtualMachines},
		{name: "outages", spec: lab.Spec{Hosts: lab.WithAPIServers(lab.Hosts(3))}, slow: true, cases: adviceOnOutages},
	}
}

// removal is the command for cp3 in a case that its plan refuses. A plan that passes is the goal then, except
// under `make test-full`.
func removal(flags ...string) []string {
	if full {
		return append([]string{"remove", "cp3"}, flags...)
	}
	return append([]string{"plan", "cp3"}, flags...)
}

func (s scene) readFile(path string) string {
	s.t.Helper()
	text, err := os.ReadFile(path)
	s.must(err)
	return string(text)
}

func (s scene) writeFile(path, text string) string {
	s.t.Helper()
	s.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// serveFleet starts a Temporal server, and returns the flags for it and what starts a worker that has cluster lab.
func (s scene) serveFleet() (flags []string, startWorker func()) {
	s.t.Helper()
	clusters, address := s.t.TempDir(), startServer(s.t).address()
	s.must(os.Symlink(s.Inventory(), filepath.Join(clusters, "lab.yaml")))
	return []string{"--address", address}, func() {
		worker := s.Command("unseat-worker", "--clusters", clusters, "--listen", "127.0.0.1:0")
		worker.Env = append(worker.Env, "TEMPORAL_ADDRESS="+address)
		startDaemon(s.t, worker)
	}
}

var adviceOnInput = []adviceCase{
	{codes.BadRequest, func(o operator) ending {
		return o.meets(codes.BadRequest, removal("--drain-timout", "1m")...).
			corrected("Correct the command", removal("--drain-timeout", "1m")...)
	}},
	{codes.BadInventory, func(o operator) ending {
		good := o.readFile(o.Inventory())
		path := o.writeFile(o.Home()+"/typed.yaml", good+"\t- oops\n")
		return o.meets(codes.BadInventory, removal("-c", path)...).
			says("Correct the inventory", func() { o.writeFile(path, good) }).again()
	}},
	{codes.UnknownHost, func(o operator) ending {
		a := o.meets(codes.UnknownHost, "remove", "cp33")
		o.wantText(a.Evidence[0], "known:", "cp3")
		return a.corrected("one of the known names", removal()...)
	}},
	{codes.Forbidden, func(o operator) ending {
		path := o.writeFile(o.Home()+"/strict.yaml", o.readFile(o.Inventory())+"unseat: {forbid: [reset]}\n")
		return o.meets(codes.Forbidden, removal("--reset", "-c", path)...).
			corrected("Leave out --reset", removal("-c", path)...)
	}},
	{codes.AccessDenied, func(o operator) ending {
		o.must(o.Host("cp2").ReplaceHostKey())
		return o.meets(codes.AccessDenied, removal()...).
			says("Fix the access", func() { o.must(o.Host("cp2").TrustHostKey()) }).again()
	}},
	{codes.NoWorker, func(o operator) ending {
		fleet, startWorker := o.serveFleet()
		a := o.meets(codes.NoWorker, removal(append(fleet, "--cluster", "lab")...)...)
		return a.says("Start unseat-worker on that queue", startWorker).again()
	}},
	{codes.UnknownCluster, func(o operator) ending {
		fleet, startWorker := o.serveFleet()
		startWorker()
		a := o.meets(codes.UnknownCluster, removal(append(fleet, "--cluster", "lba")...)...)
		o.wantText(a.Evidence[0], "they have lab")
		return a.corrected("Correct the name", removal(append(fleet, "--cluster", "lab")...)...)
	}},
	{codes.Unsupported, func(o operator) ending {
		configMaps := o.Kube().CoreV1().ConfigMaps(metav1.NamespaceSystem)
		o.createObject(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: unseat-claim}}`)
		o.patchObject(o.Dynamic().Resource(corev1.SchemeGroupVersion.WithResource("configmaps")).
			Namespace(metav1.NamespaceSystem), "unseat-claim", `{data: {claim: "edited by hand"}}`)
		return o.meets(codes.Unsupported, removal()...).says("delete that ConfigMap", func() {
			o.must(configMaps.Delete(o.t.Context(), "unseat-claim", metav1.DeleteOptions{}))
		}).again()
	}},
}

var adviceOnIdentity = []adviceCase{
	{codes.HostAlive, func(o operator) ending {
		return o.meets(codes.HostAlive, "remove", "cp3", "--gone").pasted("remove")
	}},
	{codes.HostUnreachable, func(o operator) ending {
		o.must(o.Host("cp3").PowerOff())
		return o.meets(codes.HostUnreachable, "remove", "cp3").pasted("--gone")
	}},
	{codes.NoIdentity, func(o operator) ending {
		o.must(o.Host("cp3").Reimage())
		return o.meets(codes.NoIdentity, "remove", "cp3").pasted("--member-id")
	}},
	{codes.NoMatch, func(o operator) ending {
		members := o.meets(codes.NoMatch, "remove", "--member-id", "abc123").pasted("members")
		members.succeeded().says(o.id("cp3").String())
		return o.types(removal("--member-id", o.id("cp3").String())...)
	}},
	{codes.Ambiguous, func(o operator) ending {
		a := o.meets(codes.Ambiguous, removal("--member-id", o.id("cp2").String())...)
		a.pasted("members").succeeded().says(o.id("cp3").String())
		return a.corrected("correct the one that is wrong", removal("--member-id", o.id("cp3").String())...)
	}},
	{codes.NotInInventory, func(o operator) ending {
		// cp2 is listed nowhere, and cp1's login does not lead to it, as its key is kept under no address.
		path := o.inventoryOf("cp1", "cp3")
		o.must(o.Host("cp2").ReplaceHostKey())
		a := o.meets(codes.NotInInventory, removal("-c", path)...)
		a.says("Add it to the inventory's hosts", func() {
			entry := strings.NewReplacer("USER", "root", "KEY", o.KeyPath(), "\n", "\n  ").
				Replace(a.Next[strings.Index(a.Next, "\n- "):])
			o.writeFile(path, strings.Replace(o.readFile(path), "  hosts:", "  hosts:"+entry, 1))
		})
		return o.reads(a.again(), codes.AccessDenied, a.args...).
			says("Fix the access", func() { o.must(o.Host("cp2").TrustHostKey()) }).again()
	}},
	{codes.HostChanged, func(o operator) ending {
		letGo := o.stickyPod("cp3")
		run := o.start("remove", "cp3", "--yes").says("holds pod")
		o.sh("cp3", "cp /etc/machine-id /tmp/was && echo 0123456789abcdef0123456789abcdef >/etc/machine-id")
		letGo()
		return o.reads(run.wait(), codes.HostChanged, "remove", "cp3").
			says("Check the host", func() { o.sh("cp3", "cat /tmp/was >/etc/machine-id") }).again()
	}},
	{codes.AddressChanged, func(o operator) ending {
		o.must(o.Host("cp3").Reimage())
		o.must(o.Host("cp3").ChangeAddress(98))
		return o.meets(codes.AddressChanged, "remove", "cp3").pasted("--member-id")
	}},
	{codes.ForeignCluster, func(o operator) ending {
		o.must(o.Host("cp3").ReinstallAlone())
		return o.meets(codes.ForeignCluster, "remove", "cp3").pasted("--member-id")
	}},
}

var adviceOnQuorum = []adviceCase{
	{codes.WouldLoseQuorum, func(o operator) ending {
		o.sh("cp2", "systemctl stop k0scontroller")
		a := o.meets(codes.WouldLoseQuorum, "remove", "cp3")
		a.pasted("remove cp2").is(op.Removed, o.id("cp2"))
		return o.meets(codes.SingleVoterLeft, "remove", "cp3").
			says("Join another controller", o.rejoinAll).corrected("first", removal()...)
	}},
	{codes.NoQuorum, func(o operator) ending {
		for _, host := range []string{"cp2", "cp3"} {
			o.sh(host, "systemctl stop k0scontroller")
		}
		return o.meets(codes.NoQuorum, removal()...).says("Bring a majority of the voters back", func() {
			o.sh("cp2", "systemctl start k0scontroller")
			o.awaitServing("cp1", "cp2")
		}).again()
	}},
	{codes.AlarmActive, func(o operator) ending {
		o.sh("cp3", "systemctl start k0scontroller")
		o.awaitServing("cp3")
		o.raiseAlarm(etcdserverpb.AlarmType_NOSPACE, "cp2")
		a := o.meets(codes.AlarmActive, removal()...)
		return a.says("Free space in etcd", func() { o.callEtcd("cp2", a.Next) }).again()
	}},
	{codes.Busy, func(o operator) ending {
		records := o.Dynamic().Resource(lab.EtcdMembers)
		o.patchObject(records, "cp2", "{spec: {leave: true}}")
		a := o.meets(codes.Busy, removal()...)
		o.repair(a.Next)
		return a.again()
	}},
	{codes.APIUnavailable, func(o operator) ending {
		o.sh("cp1", "kill -STOP $(grep -lx kube-apiserver /proc/[0-9]*/comm | cut -d/ -f3)")
		return o.meets(codes.APIUnavailable, removal()...).says("Make an API server", func() {
			o.sh("cp1", "kill -CONT $(grep -lx kube-apiserver /proc/[0-9]*/comm | cut -d/ -f3)")
		}).again()
	}},
	{codes.OtherVoterDown, func(o operator) ending {
		_, err := o.Join(lab.HostSpec{Name: "cp4"})
		o.must(err)
		o.sh("cp2", "systemctl stop k0scontroller")
		return o.meets(codes.OtherVoterDown, "remove", "cp3").pasted("--allow-degraded")
	}},
}

var adviceOnFewVoters = []adviceCase{
	{codes.LastVoter, func(o operator) ending {
		a := o.meets(codes.LastVoter, "remove", "cp1").says("Join another controller", func() {
			_, err := o.Join(lab.HostSpec{Name: "cp2", APIServer: true})
			o.must(err)
		})
		return o.reads(a.again(), codes.SingleVoterLeft).pasted("--allow-single")
	}},
	{codes.SingleVoterLeft, func(o operator) ending {
		return o.meets(codes.SingleVoterLeft, "remove", "cp1").pasted("--allow-single")
	}},
}

var adviceOnTheRun = []adviceCase{
	{codes.NotApproved, func(o operator) ending {
		a := o.meets(codes.NotApproved, "remove", "cp3", "--require-approval", "--approval-timeout", "1s")
		args := a.command("remove")
		asked := o.start(append(slices.Clone(args), "--yes", "--approval-timeout", "1h")...).says("unseat approve ")
		o.paste(asked, "unseat approve ")
		return asked.wait()
	}},
	{codes.Cancelled, func(o operator) ending {
		letGo := o.stickyPod("cp3")
		ended := o.start("remove", "cp3", "--yes").says("holds pod").signal(syscall.SIGINT).wait()
		letGo()
		return o.reads(ended, codes.Cancelled, "remove", "cp3").again()
	}},
	{codes.PlanChanged, func(o operator) ending {
		run := o.start("remove", "cp3", "--yes", "--require-approval").says("unseat approve ")
		a := o.meets(codes.PlanChanged, "approve", "--digest", "0123456789ab")
		o.types(append(a.command("approve"), "--yes")...).succeeded()
		return run.wait()
	}},
	{codes.MembershipChanged, func(o operator) ending {
		letGo := o.stickyPod("cp3")
		run := o.start("remove", "cp3", "--yes").says("holds pod")
		learner, err := o.AddUnstartedMember(o.Address(99), true)
		o.must(err)
		letGo()
		defer func() { o.must(o.RemoveMember(learner)) }()
		return o.reads(run.wait(), codes.MembershipChanged).pasted("remove")
	}},
	{codes.BackupFailed, func(o operator) ending {
		file := o.writeFile(o.Home()+"/not-a-folder", "")
		return o.meets(codes.BackupFailed, "remove", "cp3", "--backup-dir", file).
			corrected("another place with --backup-dir", "remove", "cp3", "--backup-dir", o.Home()+"/backups")
	}},
	{codes.Failed, func(o operator) ending {
		fleet, startWorker := o.serveFleet()
		startWorker()
		stop := o.hold("cp3", "systemctl stop")
		run := o.start(append(fleet, "remove", "cp3", "--yes", "--cluster", "lab")...)
		o.must(stop.Await())
		holder := o.claim().Hold.Holder
		o.must(dialTemporal(o.t, fleet[1], "default").TerminateWorkflow(o.t.Context(), holder.Workflow, "", "a test"))
		o.must(stop.Release())
		return o.reads(run.wait(), codes.Failed).pasted("remove")
	}},
}

var adviceOnWorkloads = []adviceCase{
	{codes.AdmissionDenied, func(o operator) ending {
		removeWebhook := o.addWebhook(lab.Webhook{})
		return o.meets(codes.AdmissionDenied, "remove", "cp3").says("delete its configuration", removeWebhook).again()
	}},
	{codes.StoreUnusable, func(o operator) ending {
		dir, fill, empty := o.smallDisk()
		fill(0)
		return o.meets(codes.StoreUnusable, "remove", "cp3", "--state-dir", dir).says("Make room", empty).again()
	}},
	{codes.ConsentNeeded, func(o operator) ending {
		o.placePod("bare", "cp3", func(pod *corev1.Pod) { pod.OwnerReferences = nil })
		return o.meets(codes.ConsentNeeded, "remove", "cp3").pasted("--delete-unmanaged-pods")
	}},
	{codes.DrainBlocked, func(o operator) ending {
		o.placePod("db", "cp3", func(*corev1.Pod) {})
		dropBudget := o.protect("db")
		return o.meets(codes.DrainBlocked, "remove", "cp3", "--drain-timeout", "1s").
			says("Clear what holds node cp3", dropBudget).corrected("more time", "remove", "cp3")
	}},
	{codes.EndpointIsTarget, func(o operator) ending {
		o.createObject(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: cilium-config},
			data: {k8s-service-host: %s}}`, o.at("cp3"))
		a := o.meets(codes.EndpointIsTarget, removal()...)
		o.repair(a.Next)
		return a.again()
	}},
	{codes.LastReplica, func(o operator) ending {
		o.defineKinds("longhorn.io", "v1beta2", "Replica")
		const replica = `{apiVersion: longhorn.io/v1beta2, kind: Replica, metadata: {namespace: default, name: r-%s},
			spec: {volumeName: pvc-1, nodeID: %[1]s, healthyAt: "2026-01-01T00:00:00Z"}}`
		o.createObject(replica, "cp3")
		return o.meets(codes.LastReplica, removal()...).
			says("wait for the rebuilds", func() { o.createObject(replica, "cp2") }).again()
	}},
	{codes.VolumeMounted, func(o operator) ending {
		const volume = "/var/lib/k0s/kubelet/pods/1/volumes/kubernetes.io~csi/pv-1/mount"
		o.sh("cp3", fmt.Sprintf("mkdir -p %s && mount -t tmpfs none %[1]s", volume))
		a := o.meets(codes.VolumeMounted, "remove", "cp3", "--reset")
		return a.says("Unmount what is listed", func() { o.sh("cp3", "umount "+a.Evidence[0]) }).pasted("--reset")
	}},
	{codes.WorkLeft, func(o operator) ending {
		o.patchObject(o.nodeObjects(), "cp3", "{metadata: {finalizers: [example.org/hold]}}")
		return o.meets(codes.WorkLeft, "remove", "cp3").says("the finalizer's controller", func() {
			o.patchObject(o.nodeObjects(), "cp3", "{metadata: {finalizers: null}}")
		}).pasted("remove")
	}},
}

// stuckMachine returns the command that releases a Machine which is being deleted, in a zone where that cannot end.
func (w machineWorld) stuckMachine(name, zone string) []string {
	w.t.Helper()
	w.patchObject(w.machines(), name, "{spec: {providerSpec: {value: {zone: "+zone+"}}}}")
	w.awaitMachine(name, "ErrorCheckingProvider")
	w.deleteMachine(name)
	w.awaitMachine(name, `"Drained"`)
	return []string{"remove", "--machine", w.namespace + "/" + name, "--release", "--kubeconfig", w.Kubeconfig()}
}

// repairProvider lets a Machine's controller reach the zone that works, and waits until it has deleted the Machine.
func (w machineWorld) repairProvider(name string) {
	w.t.Helper()
	w.patchObject(w.machines(), name,
		"{metadata: {labels: {repaired: x}}, spec: {providerSpec: {value: {zone: "+goodZone+"}}}}")
	w.awaitMachines("repaired", 0)
}

var adviceOnMachines = []adviceCase{
	{codes.UnknownMachine, func(o operator) ending {
		w := withMachineAPI(o.scene)
		w.createOpenShiftMachine("typo", badZone, nil, "", "")
		args := w.stuckMachine("typo", badZone)
		a := o.meets(codes.UnknownMachine, slices.Replace(slices.Clone(args), 2, 3, w.namespace+"/tpyo")...)
		o.wantText(a.Evidence[0], args[2])
		return a.corrected("Check the name", args...)
	}},
	{codes.HasInstance, func(o operator) ending {
		w := withMachineAPI(o.scene)
		w.createOpenShiftMachine("edited", goodZone, nil, "", "")
		w.awaitMachine("edited", "lab://")
		o.meets(codes.HasInstance, w.stuckMachine("edited", badZone)...).
			says("Put back the settings", func() { w.repairProvider("edited") })
		return o.types("doctor", "--kubeconfig", o.Kubeconfig())
	}},
	{codes.InstanceUnknown, func(o operator) ending {
		w := withMachineAPI(o.scene)
		w.createOpenShiftMachine("blind", blindZone, nil, "", "")
		o.meets(codes.InstanceUnknown, w.stuckMachine("blind", blindZone)...).
			says("repair its access to the provider", func() { w.repairProvider("blind") })
		return o.types("doctor", "--kubeconfig", o.Kubeconfig())
	}},
	{codes.ManagedElsewhere, func(o operator) ending {
		w := withMachineAPI(o.scene)
		w.createOpenShiftMachine("hooked", badZone, nil, "", "lifecycleHooks: {preTerminate: [{name: Audit, owner: them}]}")
		return o.meets(codes.ManagedElsewhere, w.stuckMachine("hooked", badZone)...).says("Have its owner let go", func() {
			w.patchObject(w.machines(), "hooked", "{spec: {lifecycleHooks: null}}")
		}).again()
	}},
}

var adviceOnVirtualMachines = []adviceCase{
	{codes.VMRunning, func(o operator) ending {
		withHarvester(o.scene)
		o.defineKinds("kubevirt.io", "v1", "VirtualMachineInstance")
		o.createObject(`{apiVersion: kubevirt.io/v1, kind: VirtualMachineInstance, metadata: {namespace: default, name: db}}`)
		instances := o.Dynamic().Resource(schema.GroupVersionResource{
			Group: "kubevirt.io", Version: "v1", Resource: "virtualmachineinstances",
		}).Namespace("default")
		o.patchObject(instances, "db", "{status: {phase: Running, nodeName: cp3}}", "status")
		return o.meets(codes.VMRunning, removal("--reset")...).says("Migrate or stop each one", func() {
			o.patchObject(instances, "db", "{status: {nodeName: cp1}}", "status")
		}).again()
	}},
}

var adviceOnOutages = []adviceCase{
	{codes.UndoFailed, func(o operator) ending {
		stop := o.hold("cp3", "systemctl stop")
		run := o.start("remove", "cp3", "--yes")
		o.must(stop.Await())
		const unit = "/etc/systemd/system/k0scontroller.service"
		o.sh("cp3", "cp "+unit+" /tmp/unit && sed -i /^ExecStart/d "+unit)
		run.signal(syscall.SIGINT).says("ancel")
		o.must(stop.Release())
		return o.reads(o.givesUpUndo(run), codes.UndoFailed).
			says("Fix that", func() { o.sh("cp3", "cat /tmp/unit >"+unit) }).pasted("restore")
	}},
	{codes.LeaveUnknown, func(o operator) ending {
		o.awaitServing("cp3")
		o.must(o.DelaySSH(300 * time.Millisecond)) // time to act between the claim's record and the request
		run := o.start("remove", "cp3", "--yes", "--no-backup")
		for held := o.claim(); held.Hold == nil || held.Hold.Phase() != claims.Leaving; held = o.claim() {
			if run.ended() {
				o.t.Fatalf("the run ended before its leave: %s", run)
			}
		}
		o.must(o.Host("cp2").PowerOff())
		return o.reads(o.givesUpUndo(run), codes.LeaveUnknown).says("Bring the other controllers back", func() {
			o.must(o.Host("cp2").PowerOn())
			o.awaitServing("cp1", "cp2")
		}).pasted("remove")
	}},
}
