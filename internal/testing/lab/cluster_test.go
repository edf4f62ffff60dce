//go:build lab

package lab_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"

	"github.com/unseat/unseat/internal/testing/lab"
)

func TestFaultsSilenceAMember(t *testing.T) {
	t.Parallel()
	l := lab.New(t, lab.Spec{NoKubernetes: true})
	h := l.Host("cp3")
	client := must(h.Etcd())(t)
	for name, fault := range map[string]struct{ cause, repair func() error }{
		"pause etcd": {h.PauseEtcd, h.ResumeEtcd},
		"cut link":   {h.CutLink, h.RestoreLink},
		"power off":  {h.PowerOff, h.PowerOn},
	} {
		lab.Must(t, l.MoveLeader(l.Host("cp2")))
		lab.Must(t, fault.cause())
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		if _, err := client.Get(ctx, "key"); err == nil {
			t.Errorf("%s: the member still serves", name)
		}
		cancel()
		equal(t, name+": members", memberNames(t, l), []string{"cp1", "cp2", "cp3"})
		lab.Must(t, fault.repair())
		lab.Must(t, h.AwaitReady())
	}

	lab.Must(t, l.MoveLeader(h))
	equal(t, "leader", must(l.Leader())(t).Name(), "cp3")

	old := h.MemberID()
	lab.Must(t, h.ReinstallAlone())
	alone := must(must(h.Etcd())(t).MemberList(t.Context()))(t).Members
	if len(alone) != 1 || alone[0].ID == old {
		t.Errorf("the reinstalled host has the members %v", alone)
	}
	equal(t, "members of the first cluster", memberNames(t, l), []string{"cp1", "cp2", "cp3"})
}

func TestLearnersAndUnstartedMembers(t *testing.T) {
	t.Parallel()
	l := lab.New(t, lab.Spec{
		NoKubernetes: true, Hosts: []lab.HostSpec{{Name: "a", MemberName: "twin"}, {Name: "b", MemberName: "twin"}},
	})
	learners := func() (n int) {
		for _, member := range must(l.Members())(t) {
			if member.IsLearner {
				n++
			}
		}
		return n
	}
	lab.Must(t, l.AwaitSettled())
	ghost := must(l.AddUnstartedMember(l.Address(40), true))(t)
	equal(t, "members", memberNames(t, l), []string{"", "twin", "twin"})
	lab.Must(t, l.RemoveMember(ghost))

	h := must(l.JoinAsLearner(lab.HostSpec{Name: "c"}))(t)
	equal(t, "learners", learners(), 1)
	lab.Must(t, l.Promote(h))
	equal(t, "learners after the promotion", learners(), 0)
	equal(t, "members", memberNames(t, l), []string{"c", "twin", "twin"})
}

func TestObjectsFollowTheMember(t *testing.T) {
	t.Parallel()
	hosts := lab.Hosts(3)
	hosts[1].Role = lab.Controller
	hosts[2] = lab.HostSpec{Name: "cp3", Hostname: "VM-77", MemberName: "Third", NodeName: lab.OwnAddress}
	l := lab.New(t, lab.Spec{Hosts: append(hosts, lab.HostSpec{Name: "w1", Role: lab.Worker})})
	h, ctx := l.Host("cp3"), t.Context()
	node := h.Address().String()
	all := []string{"etcdmember/third", "controlnode/vm-77", "lease/k0s-ctrl-" + node, "node/" + node, "lease/" + node}
	equal(t, "members", memberNames(t, l), []string{"Third", "cp1", "cp2"})
	equal(t, "objects of cp3", must(h.Objects())(t), all)
	equal(t, "objects of cp2", must(l.Host("cp2").Objects())(t),
		[]string{"etcdmember/cp2", "controlnode/cp2", "lease/k0s-ctrl-cp2"})
	equal(t, "objects of w1", must(l.Host("w1").Objects())(t), []string{"node/w1", "lease/w1"})

	etcdMembers := l.Dynamic().Resource(lab.EtcdMembers)
	remove := func(member, node string) {
		lab.Must(t, etcdMembers.Delete(ctx, member, metav1.DeleteOptions{}))
		lab.Must(t, l.Kube().CoreV1().Nodes().Delete(ctx, node, metav1.DeleteOptions{}))
	}
	old := h.MemberID()
	lab.Must(t, l.RemoveMember(old))
	eventually(t, "the removed etcd to exit", "", func(context.Context) (string, error) {
		return h.Run("grep -lx etcd /proc/[0-9]*/comm || true")
	})
	remove("third", node)
	// By the time that a live member has restored its objects twice, the removed one has had its chance.
	for range 2 {
		remove("cp1", "cp1")
		lab.Must(t, l.Host("cp1").AwaitReady())
	}
	equal(t, "objects of the removed member", must(h.Objects())(t), []string{all[1], all[2], all[4]})

	must(l.Join(h.Spec()))(t)
	id, _, _ := unstructured.NestedString(must(etcdMembers.Get(ctx, "third", metav1.GetOptions{}))(t).Object,
		"status", "memberID")
	if h.MemberID() == old || id != strconv.FormatUint(h.MemberID(), 16) {
		t.Errorf("member %x came back as %x, and its EtcdMember says %s", old, h.MemberID(), id)
	}
	equal(t, "objects after the join", must(h.Objects())(t), all)
}

func TestPodsRunAndEndAfterAFailOver(t *testing.T) {
	t.Parallel()
	hosts := lab.Hosts(3)
	hosts[0].APIServer, hosts[1].APIServer = true, true
	l := lab.New(t, lab.Spec{Hosts: hosts})
	run(t, l.Host("cp1"), "systemctl stop k0scontroller")
	lab.Must(t, l.Host("cp2").AwaitReady())

	pods := l.Kube().CoreV1().Pods("default")
	for _, node := range []string{"cp1", "cp3"} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: podSpec}
		pod.Spec.NodeName = node
		must(pods.Create(t.Context(), pod, metav1.CreateOptions{}))(t)
	}
	phases := func(ctx context.Context) (map[string]corev1.PodPhase, error) {
		list, err := pods.List(ctx, metav1.ListOptions{})
		phases := map[string]corev1.PodPhase{}
		for _, pod := range list.Items {
			phases[pod.Name] = pod.Status.Phase
		}
		return phases, err
	}
	eventually(t, "the live host's pod to run",
		map[string]corev1.PodPhase{"cp1": corev1.PodPending, "cp3": corev1.PodRunning}, phases)
	lab.Must(t, pods.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	eventually(t, "the live host's pod to end", map[string]corev1.PodPhase{"cp1": corev1.PodPending}, phases)
}

func TestControllersAndRBAC(t *testing.T) {
	t.Parallel()
	l := lab.New(t, lab.Spec{Hosts: lab.Hosts(1), Controllers: true, RBAC: true})
	labels := map[string]string{"app": "web"}
	deployments := l.Kube().AppsV1().Deployments("default")
	must(deployments.Create(t.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: "web"},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: podSpec},
		},
	}, metav1.CreateOptions{}))(t)
	eventually(t, "a ready replica", 1, func(ctx context.Context) (int32, error) {
		web, err := deployments.Get(ctx, "web", metav1.GetOptions{})
		return web.Status.ReadyReplicas, err
	})

	config := l.RESTConfig()
	config.Impersonate.UserName = "nobody"
	_, err := must(kubernetes.NewForConfig(config))(t).CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	if !apierrors.IsForbidden(err) {
		t.Errorf("a user with no role listed Nodes: %v", err)
	}
}

var podSpec = corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none"}}}
