//go:build lab

package drain

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestD1AnExhaustedBudgetBlocksAndIsNamed(t *testing.T) {
	s := newSite(t)
	pod := s.deploy("web", 1)[0]
	s.budget("web", "web", 1, 1)
	want := s.line("budget @/web (1 of 1 pods healthy, 1 needed, 0 disruptions allowed) holds pod @/%s", pod.Name)
	equalLines(t, explain.DrainWarnings(s.foresee(false)), want)

	s.cordon()
	equalLines(t, s.blockedAt(s.options(), "holds pod"), want)
	s.untouched(pod)
	equalLines(t, explain.DrainBlockers(s.foresee(false)), want)
	equal(t, must(Uncordon(t.Context(), s.client, s.name, s.uid, nil))(t), true)
	equal(t, s.node().Spec.Unschedulable, false)
}

func TestABlockedDrainSendsNothingUntilTheBudgetChanges(t *testing.T) {
	s := newSite(t)
	pod := s.deploy("web", 1)[0]
	s.budget("web", "web", 1, 1)
	s.cordon()
	s.recorded()
	reports := 0
	s.drain(s.options(), nil, func(p nodedrain.Progress) {
		if !says(p, "holds pod") {
			return
		}
		if reports++; reports == 3 {
			must(s.kube.PolicyV1().PodDisruptionBudgets(s.name).Patch(t.Context(),
				"web", types.MergePatchType, []byte(`{"spec":{"minAvailable":0}}`), metav1.PatchOptions{}))(t)
		}
	})
	var requests []string
	for _, request := range s.recorded() {
		path, query, _ := strings.Cut(strings.ReplaceAll(request, s.name, "@"), "?")
		narrowed, _, _ := strings.Cut(strings.TrimPrefix(query, "fieldSelector="), "resourceVersion")
		requests = append(requests, strings.Trim(path+" "+narrowed, " &"))
	}
	slices.Sort(requests)
	equalLines(t, requests, // a list and a watch of each
		"GET /api/v1/nodes metadata.name%3D@", "GET /api/v1/nodes metadata.name%3D@",
		"GET /api/v1/pods spec.nodeName%3D@", "GET /api/v1/pods spec.nodeName%3D@",
		"GET /apis/policy/v1/namespaces/@/poddisruptionbudgets", "GET /apis/policy/v1/namespaces/@/poddisruptionbudgets",
		"POST /api/v1/namespaces/@/pods/"+strings.ReplaceAll(pod.Name, s.name, "@")+"/eviction")
}

func TestABudgetPacesTheDrainAndIsNeverBroken(t *testing.T) {
	s := newSite(t)
	s.deploy("web", 6)
	s.budget("web", "web", 5, 6)
	s.cordon()
	// The replacement has nowhere to go yet, so exactly one pod may leave.
	// The budget counts an eviction before the pod is deleted, so a crash at that news could still cancel it.
	resume := s.crashAt(s.options(), nil, "1 of 6 pods evicted")
	resume = s.crashAt(s.options(), resume, "5 of 6 pods healthy")
	s.running("web", s.name, 5)

	s.allow(spare)
	progress := s.drain(s.options(), resume, nil)
	equal(t, explain.DrainSummary(progress), s.line("6 pods evicted"))
	equal(t, progress.StartedAt, resume.StartedAt)
	s.running("web", spare, 6)
}

func TestD2OverlappingBudgetsBlockAtOnce(t *testing.T) {
	s := newSite(t)
	bystander, pod := s.deploy("api", 1)[0], s.deploy("web", 1)[0]
	s.budget("one", "web", 0, 1)
	s.budget("two", "web", 0, 1)
	const numbers = "(1 of 1 pods healthy, 0 needed, 1 disruption allowed)"
	want := s.line("budgets @/one %s and @/two %[1]s overlap on pod @/%s; Kubernetes evicts no pod that has more than one",
		numbers, pod.Name)
	equalLines(t, explain.DrainWarnings(s.foresee(false)), want)

	s.cordon()
	options := s.options()
	progress, err := Run(t.Context(), s.client, options, nil, nil)
	equalLines(t, s.blocked(err), want)
	if progress.Elapsed >= options.Timeout {
		t.Error("the drain waited for its timeout")
	}
	s.untouched(bystander)
}

func TestD3APodThatKeepsReturningIsNamedAndLeft(t *testing.T) {
	s := newSite(t)
	prefersTheNode := func(p *corev1.Pod) {
		here := corev1.NodeSelectorRequirement{
			Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{s.name},
		}
		p.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{
				{Weight: 1, Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{here}}},
			},
		}}
	}
	agent := s.deploy("agent", 1, toleratingAll, prefersTheNode)[0]
	s.deploy("web", 1)
	s.budget("web", "web", 2, 1) // holds the drain open until the agent is back
	s.allow(spare)
	s.powerOff()
	s.cordon()

	// The loop: evict whatever is on the dead node, and there is always more.
	for range 3 {
		lab.Must(t, evict(t.Context(), s.kube, agent))
		evicted := agent.UID
		s.await("a replacement on the cordoned node", func() bool {
			for _, pod := range s.pods("agent") {
				if pod.Spec.NodeName == s.name && !terminating(pod) {
					agent = pod
				}
			}
			return agent.UID != evicted
		})
	}
	equalLines(t, explain.DrainWarnings(s.foresee(true))[1:],
		s.line("Deployment @/agent can return through toleration {operator: Exists}; pod @/%s is evicted once, "+
			"and a replacement that lands here goes down with the node", agent.Name))

	options := s.options()
	options.KubeletDead = true
	resume := s.crashAt(options, nil, "keeps returning")
	lab.Must(t, s.kube.PolicyV1().PodDisruptionBudgets(s.name).Delete(t.Context(), "web", metav1.DeleteOptions{}))
	progress := s.drain(options, resume, nil)

	agents := s.pods("agent")
	equal(t, len(agents), 5) // three from the loop, the one that was there at the start, and its replacement
	left := agents[slices.IndexFunc(agents, func(p *corev1.Pod) bool { return !terminating(p) })]
	equalLines(t, explain.DrainLines(progress),
		s.line("Deployment @/agent keeps returning through toleration {operator: Exists}; pod @/%s goes down with the node",
			left.Name),
		s.line("the kubelet is dead, so the drain does not wait for 5 evicted pods to stop"))

	lab.Must(t, s.kube.CoreV1().Nodes().Delete(t.Context(), s.name, metav1.DeleteOptions{}))
	s.await("the agent to run elsewhere", func() bool {
		lab.Must(t, Release(t.Context(), s.client, s.name, s.uid, nil))
		return slices.ContainsFunc(s.pods("agent"), func(p *corev1.Pod) bool { return p.Spec.NodeName == spare })
	})
}

func TestAnOwnerThatPinsItsPodsIsNamed(t *testing.T) {
	s := newSite(t)
	s.deploy("scheduled", 1)
	s.deploy("pinned", 1, s.pinned)
	s.cordon()
	for _, list := range []nodedrain.List[nodedrain.Returner]{
		s.foresee(false).Returning, s.drain(s.options(), nil, nil).Returning,
	} {
		equal(t, list.Total, 1)
		equalLines(t, []string{list.Items[0].Owner, list.Items[0].Through},
			"Deployment "+s.name+"/pinned", "its spec.nodeName")
	}
}

// deadWithADatabase leaves a StatefulSet's pod, with an hour's grace and a mounted disk, on a dead node.
func (s *site) deadWithADatabase() Options {
	s.statefulSet("db", s.disk("data"), func(p *corev1.Pod) { p.Spec.TerminationGracePeriodSeconds = new(int64(3600)) })
	s.attach("data")
	s.allow(spare)
	s.powerOff()
	s.cordon()
	options := s.options()
	options.KubeletDead = true
	return options
}

func TestD4ADeadKubeletIsNotWaitedForAndBudgetsStillHold(t *testing.T) {
	s := newSite(t)
	web := s.deploy("web", 1)[0]
	s.budget("web", "web", 2, 1)
	options := s.deadWithADatabase()
	equalLines(t, explain.DrainWarnings(s.foresee(true))[1:],
		s.line("the kubelet is dead, so StatefulSet pod @/db-0 can start elsewhere only after the removal; "+
			"if the host still runs, there will be two of each"),
		s.line("the kubelet is dead, so volume @-data (claim @/data, pod @/db-0) is detached without an unmount; "+
			"if the host still writes to it, its data can be damaged"))

	lines := s.blockedAt(options, "does not wait for 1 evicted pod")
	if !strings.HasPrefix(lines[0], s.line("budget @/web ")) {
		t.Errorf("blocked by %q", lines)
	}
	lab.Must(t, Release(t.Context(), s.client, s.name, "another Node's UID", nil))
	equal(t, s.pods("db")[0].Spec.NodeName, s.name)
	s.untouched(web)

	lab.Must(t, s.kube.PolicyV1().PodDisruptionBudgets(s.name).Delete(t.Context(), "web", metav1.DeleteOptions{}))
	equal(t, s.drain(options, nil, nil).Stopping, 2)
	s.running("web", spare, 1)

	lab.Must(t, Release(t.Context(), s.client, s.name, s.uid, nil))
	equal(t, must(reader{s.kube}.pods(t.Context(), s.name))(t), []*corev1.Pod{})
	lab.Must(t, s.kube.CoreV1().Nodes().Delete(t.Context(), s.name, metav1.DeleteOptions{}))
	s.running("db", spare, 1)
	// Without Release this takes six minutes, twice the lab's patience.
	s.await("the disk to move", func() bool { return s.attachment("data", spare) != nil })
}

func TestD5AFinalizerIsNamedAndNeverRemoved(t *testing.T) {
	s := newSite(t)
	pod := s.deploy("web", 1, withFinalizer("example.com/backup"))[0]
	s.patchNode(s.name, `{"metadata":{"finalizers":["example.com/node"]}}`)
	equalLines(t, explain.DrainWarnings(s.foresee(false)),
		s.line("pod @/%s has finalizer example.com/backup, which the drain waits for and never removes", pod.Name),
		s.line("the Node has finalizer example.com/node, which can hold up its deletion"))

	s.cordon()
	equalLines(t, s.blockedAt(s.options(), "finalizer"), s.line("finalizer example.com/backup holds pod @/%s", pod.Name))
	lab.Must(t, Release(t.Context(), s.client, s.name, s.uid, nil))
	pods := s.kube.CoreV1().Pods(s.name)
	equalLines(t, must(pods.Get(t.Context(), pod.Name, metav1.GetOptions{}))(t).Finalizers, "example.com/backup")

	finish := sync.OnceFunc(func() {
		must(pods.Patch(t.Context(), pod.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`),
			metav1.PatchOptions{}))(t)
	})
	s.drain(s.options(), nil, func(nodedrain.Progress) { finish() })
}

func TestD6AnAttachedVolumeIsAwaitedAndNamed(t *testing.T) {
	s := newSite(t)
	s.statefulSet("db", s.disk("data"),
		s.claim("scratch", corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/srv"}}))
	s.daemonSet("logs", s.disk("logs"))
	s.attach("data", "logs")
	s.patchAttachment("data", `{"metadata":{"finalizers":["example.com/attacher"]}}`)
	equalLines(t, explain.DrainWarnings(s.foresee(false)),
		s.line("volume @-scratch (claim @/scratch) is local: its data stays on this host, "+
			"and pod @/db-0 cannot take it elsewhere"))

	s.cordon()
	equalLines(t, s.blockedAt(s.options(), "-data is still attached"),
		s.line("volume @-data is still attached: the kubelet has not unmounted it"))
	resume := s.crashAt(s.options(), nil, "-data is still attached")

	// Once the detach begins, only the heartbeat remembers the volume.
	s.mounted("logs")
	s.await("the detach to begin", func() bool {
		return s.attachment("data", s.name).DeletionTimestamp != nil && len(s.node().Status.VolumesAttached) == 1
	})
	resume = s.crashAt(s.options(), resume, "driver "+driver+" has not detached it")
	s.patchAttachment("data", `{"status":{"detachError":{"message":"the array is busy"}}}`, "status")
	resume = s.crashAt(s.options(), resume,
		s.line("volume @-data is still attached: driver %s reports: the array is busy", driver))

	s.patchAttachment("data", `{"metadata":{"finalizers":null}}`)
	equalLines(t, explain.DrainLines(s.drain(s.options(), resume, nil)))
	if s.attachment("logs", s.name) == nil {
		t.Error("the DaemonSet's disk should still be attached")
	}
}

func TestD7OnlyOurOwnCordonIsTakenBack(t *testing.T) {
	s := newSite(t)
	ctx := t.Context()
	is := func(want string) {
		t.Helper()
		node := s.node()
		equal(t, fmt.Sprintf("%t %s", node.Spec.Unschedulable, node.Annotations[CordonAnnotation]), want)
	}
	uncordon := func(node, uid string) bool { return must(Uncordon(ctx, s.client, node, uid, nil))(t) }

	s.patchNode(s.name, `{"spec":{"unschedulable":true}}`)
	lab.Must(t, Cordon(ctx, s.client, s.name, s.uid, "first", nil))
	equal(t, uncordon(s.name, s.uid), false)
	is("true ")

	s.patchNode(s.name, `{"spec":{"unschedulable":false}}`)
	if err := Cordon(ctx, s.client, s.name, "other", "first", nil); !errors.Is(err, ErrNodeReplaced) {
		t.Errorf("cordoning under another UID gave %v", err)
	}
	is("false ")
	lab.Must(t, Cordon(ctx, s.client, s.name, s.uid, "first", nil))
	lab.Must(t, Cordon(ctx, s.client, s.name, s.uid, "second", nil))
	equal(t, uncordon(s.name, "other"), false)
	is("true second")
	equal(t, uncordon(s.name, s.uid), true)
	equal(t, uncordon(s.name, s.uid), false)
	is("false ")

	lab.Must(t, Cordon(ctx, s.client, "missing", "uid", "first", nil))
	equal(t, uncordon("missing", "uid"), false)
	equal(t, s.drain(Options{Node: "missing", NodeUID: "uid"}, nil, nil).NodeGone, true)
}

func TestNothingIsEvictedWithoutConsent(t *testing.T) {
	s := newSite(t)
	s.recorded()
	equal(t, s.foresee(false), nodedrain.Forecast{Node: s.name})
	equal(t, len(s.recorded()), 1)

	daemon, static := s.daemonSet("logs", withEmptyDir), s.pod("static", mirror)
	web, cache := s.deploy("web", 1)[0], s.deploy("cache", 1, withEmptyDir)[0]
	s.pod("debug")
	s.pod("done", withEmptyDir)
	must(s.kube.CoreV1().Pods(s.name).Patch(t.Context(),
		"done", types.MergePatchType, []byte(`{"status":{"phase":"Succeeded"}}`), metav1.PatchOptions{}, "status"))(t)
	s.cordon()

	_, err := Run(t.Context(), s.client, s.options(), nil, nil)
	consent, ok := errors.AsType[*ConsentError](err)
	if !ok {
		t.Fatalf("got error %v, want a request for consent", err)
	}
	equalLines(t, explain.DrainLosses(consent.Losses),
		s.line("the emptyDir data of pod @/%s will be lost", cache.Name), s.line("no controller will replace pod @/debug"))
	equal(t, s.foresee(false).NeedsConsent(false, false), consent.Losses)
	s.untouched(web)

	options := s.options()
	options.DeleteEmptydirData, options.DeleteUnmanagedPods = true, true
	equal(t, explain.DrainSummary(s.drain(options, nil, nil)), s.line("4 pods evicted"))
	equal(t, len(must(reader{s.kube}.pods(t.Context(), s.name))(t)), 2)
	s.untouched(daemon)
	s.untouched(static)
}

func TestADrainOutlivesItsWatches(t *testing.T) {
	s := newSite(t)
	s.deploy("web", 1)
	s.budget("web", "web", 1, 1)
	s.cordon()
	s.shortWatches = true
	watches := 0
	s.drain(s.options(), nil, func(nodedrain.Progress) {
		for _, request := range s.recorded() {
			if !strings.Contains(request, "/pods?") || !strings.Contains(request, "watch=true") {
				continue
			}
			if watches++; watches == 2 {
				lab.Must(t, s.kube.PolicyV1().PodDisruptionBudgets(s.name).Delete(t.Context(), "web", metav1.DeleteOptions{}))
			}
		}
	})
}

func TestPodsOfATerminatingNamespaceAreAwaited(t *testing.T) {
	s := newSite(t)
	s.deploy("web", 1)
	s.cordon()
	lab.Must(t, s.kube.CoreV1().Namespaces().Delete(t.Context(), s.name, metav1.DeleteOptions{}))
	s.drain(s.options(), nil, nil)
	equal(t, len(must(reader{s.kube}.pods(t.Context(), s.name))(t)), 0)
}

func TestAnEvictionMissesANewPodOfTheSameName(t *testing.T) {
	s := newSite(t)
	pod := s.pod("db")
	predecessor := pod.DeepCopy()
	predecessor.UID = "an earlier pod's UID"
	if err := evict(t.Context(), s.client, predecessor); !apierrors.IsConflict(err) {
		t.Errorf("got %v, want a conflict", err)
	}
	s.untouched(pod)
}

func TestAPolicyThatRefusesEvictionsIsQuoted(t *testing.T) {
	s := newSite(t)
	pod := s.deploy("vm", 1)[0]
	admission, name := s.kube.AdmissionregistrationV1(), metav1.ObjectMeta{Name: s.name}
	must(admission.ValidatingAdmissionPolicies().Create(t.Context(), &admissionv1.ValidatingAdmissionPolicy{
		ObjectMeta: name,
		Spec: admissionv1.ValidatingAdmissionPolicySpec{
			MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{
				RuleWithOperations: admissionv1.RuleWithOperations{
					Operations: []admissionv1.OperationType{admissionv1.Create},
					Rule: admissionv1.Rule{
						APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods/eviction"},
					},
				},
			}}},
			Validations: []admissionv1.Validation{{
				Expression: fmt.Sprintf("request.namespace != %q", s.name), Message: "the VM is migrating",
				Reason: new(metav1.StatusReasonForbidden),
			}},
		},
	}, creation))(t)
	must(admission.ValidatingAdmissionPolicyBindings().Create(t.Context(), &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: name,
		Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
			PolicyName: s.name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
		},
	}, creation))(t)
	s.await("the policy to apply", func() bool {
		trial := &policyv1.Eviction{
			ObjectMeta:    metav1.ObjectMeta{Name: pod.Name},
			DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}},
		}
		return apierrors.IsForbidden(s.kube.CoreV1().Pods(s.name).EvictV1(t.Context(), trial))
	})

	s.cordon()
	lift := sync.OnceFunc(func() {
		lab.Must(t, admission.ValidatingAdmissionPolicyBindings().Delete(t.Context(), s.name, metav1.DeleteOptions{}))
	})
	s.drain(s.options(), nil, func(p nodedrain.Progress) {
		if says(p, s.line("the API server refuses to evict pod @/%s: ", pod.Name)) && says(p, "the VM is migrating") {
			lift()
		}
	})
}
