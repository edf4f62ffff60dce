package drain

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

var logsDaemonSet = map[types.NamespacedName]bool{{Namespace: "shop", Name: "logs"}: true}

func TestPodsAreClassifiedAsKubectlDoes(t *testing.T) {
	for name, c := range map[string]struct {
		traits []trait
		want   class
	}{
		"managed":                   {},
		"emptyDir":                  {[]trait{withEmptyDir}, class{emptyDir: true}},
		"unmanaged":                 {[]trait{bare}, class{unmanaged: true}},
		"both":                      {[]trait{bare, withEmptyDir}, class{emptyDir: true, unmanaged: true}},
		"mirror":                    {[]trait{mirror, bare, withEmptyDir}, class{stays: true}},
		"DaemonSet":                 {[]trait{ownedBy("apps/v1", "DaemonSet", "logs"), withEmptyDir}, class{stays: true}},
		"orphan of a DaemonSet":     {[]trait{ownedBy("apps/v1", "DaemonSet", "gone")}, class{unmanaged: true}},
		"another group's DaemonSet": {[]trait{ownedBy("apps.kruise.io/v1alpha1", "DaemonSet", "logs")}, class{}},
		"finished pod of a DaemonSet": {
			[]trait{ownedBy("apps/v1", "DaemonSet", "logs"), inPhase(corev1.PodFailed)}, class{},
		},
		"finished needs no consent":    {[]trait{bare, withEmptyDir, inPhase(corev1.PodSucceeded)}, class{}},
		"terminating needs no consent": {[]trait{bare, withEmptyDir, deleted(noon, 30)}, class{}},
	} {
		if got := classify(testPod("web", "a", c.traits...), logsDaemonSet); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func testFacts(pods []*corev1.Pod, budgets ...*policyv1.PodDisruptionBudget) facts {
	f := facts{node: testNode(), pods: pods, daemonSets: logsDaemonSet, budgets: map[string][]*budget{}}
	for _, pdb := range budgets {
		f.budgets["shop"] = append(f.budgets["shop"], newBudget(pdb))
	}
	return f
}

func TestForecastOfBudgets(t *testing.T) {
	const full = "node cp3: budget shop/web (2 of 2 pods healthy, 2 needed, 0 disruptions allowed) holds pod shop/web-a"
	type pdb = policyv1.PodDisruptionBudget
	for name, c := range map[string]struct {
		traits []trait
		edit   func(*pdb)
		want   []string
	}{
		"exhausted":                        {want: []string{full}},
		"one to spare":                     {edit: func(b *pdb) { b.Status.DisruptionsAllowed = 1 }},
		"a pending pod is exempt":          {traits: []trait{inPhase(corev1.PodPending)}},
		"a finished pod is exempt":         {traits: []trait{inPhase(corev1.PodSucceeded)}},
		"unready, and the rest are enough": {traits: []trait{unready}},
		"unready, and too few are healthy": {[]trait{unready}, func(b *pdb) {
			b.Status.CurrentHealthy = 1
		}, []string{strings.Replace(full, "2 of", "1 of", 1)}},
		"unready, and always allowed": {traits: []trait{unready}, edit: func(b *pdb) {
			b.Status.CurrentHealthy, b.Spec.UnhealthyPodEvictionPolicy = 0, new(policyv1.AlwaysAllow)
		}},
		"no selector selects nothing": {edit: func(b *pdb) { b.Spec.Selector = nil }},
		"an empty selector selects all": {edit: func(b *pdb) {
			b.Spec.Selector = &metav1.LabelSelector{}
		}, want: []string{full}},
		"not processed yet": {
			edit: func(b *pdb) { b.Generation = 2 },
			want: []string{full + " until the controller manager has processed its latest change"},
		},
		"cannot be computed": {
			edit: func(b *pdb) {
				b.Generation = 2
				b.Status.Conditions = []metav1.Condition{
					{Type: policyv1.DisruptionAllowedCondition, Reason: policyv1.SyncFailedReason, Message: "no scale\nsubresource"},
				}
			},
			want: []string{full + ": no scale subresource"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			budget := testBudget("web", "web", 2, 2)
			if c.edit != nil {
				c.edit(budget)
			}
			forecast := testFacts([]*corev1.Pod{testPod("web", "a", c.traits...)}, budget).forecast(false, noon)
			equalLines(t, explain.DrainWarnings(forecast), c.want...)
		})
	}
}

func troubledFacts() facts {
	f := testFacts([]*corev1.Pod{
		testPod("web", "a"), testPod("web", "b"), testPod("web", "c"), testPod("web", "d"), testPod("web", "e"),
		testPod("api", "a"),
		testPod("agent", "a", toleratingAll),
		testPod("cache", "a", withEmptyDir),
		testPod("debug", "a", bare, toleratingAll),
		testPod("logs", "a", ownedBy("apps/v1", "DaemonSet", "logs"), toleratingAll, withClaim("disk")),
		testPod("db", "0", ownedBy("apps/v1", "StatefulSet", "db"),
			withClaim("data"), withClaim("disk"), withClaim("unbound")),
		testPod("held", "a", withFinalizer("example.com/backup")),
		testPod("job", "a", withFinalizer(batchv1.JobTrackingFinalizer)),
		testPod("old", "a", withFinalizer("example.com/never"), deleted(noon.Add(-time.Hour), 0)),
		testPod("slow", "a", deleted(noon.Add(-time.Hour), 30)),
		testPod("new", "a", deleted(noon, 30)),
	}, testBudget("web", "web", 5, 5), testBudget("api-2", "api", 3, 1), testBudget("api-1", "api", 3, 2),
		testBudget("agent", "agent", 2, 1))
	f.node.Finalizers = []string{"example.com/node"}
	f.node.Status.VolumesInUse = []corev1.UniqueVolumeName{"kubernetes.io/csi/disks.example.com^vol-1"}
	f.volumes = map[types.NamespacedName]*corev1.PersistentVolume{
		{Namespace: "shop", Name: "data"}: {ObjectMeta: metav1.ObjectMeta{Name: "pv-data"}, Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: "disks.example.com", VolumeHandle: "vol-1"},
			},
		}},
		{Namespace: "shop", Name: "disk"}: {ObjectMeta: metav1.ObjectMeta{Name: "pv-disk"}, Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: "/mnt"}},
		}},
	}
	return f
}

func TestForecastOfATroubledNode(t *testing.T) {
	const (
		overlap = "node cp3: budgets shop/api-1 (3 of 3 pods healthy, 2 needed, " +
			"1 disruption allowed) and shop/api-2 (3 of 3 pods healthy, 1 needed, " +
			"2 disruptions allowed) overlap on pod shop/api-a; Kubernetes evicts no pod that has more than one"
		exhausted = "node cp3: budget shop/web (5 of 5 pods healthy, 5 needed, " +
			"0 disruptions allowed) holds pods shop/web-a, shop/web-b, shop/web-c and 2 more"
		returning = "node cp3: Deployment shop/agent can return through toleration {operator: Exists}; " +
			"pod shop/agent-a is evicted once, and a replacement that lands here goes down with the node, " +
			"although budget shop/agent counts on it"
		onNode    = "node cp3: the Node has finalizer example.com/node, which can hold up its deletion"
		localDisk = "node cp3: volume pv-disk (claim shop/disk) is local: its data stays on this host, " +
			"and pod shop/db-0 cannot take it elsewhere"
	)
	alive := troubledFacts().forecast(false, noon)
	equal(t, []int{alive.Evict, alive.Terminating, alive.Stay}, []int{12, 3, 1})
	equalLines(t, explain.DrainWarnings(alive), overlap, exhausted,
		"node cp3: finalizer example.com/never holds pod shop/old-a",
		"node cp3: the grace period is over, and the kubelet has not confirmed the end of pod shop/slow-a",
		returning,
		"node cp3: pod shop/held-a has finalizer example.com/backup, which the drain waits for and never removes",
		onNode, localDisk)
	equalLines(t, explain.DrainWarnings(troubledFacts().forecast(true, noon)), overlap, exhausted, returning, onNode,
		localDisk,
		"node cp3: the kubelet is dead, so StatefulSet pod shop/db-0 can start elsewhere only after the removal; "+
			"if the host still runs, there will be two of each",
		"node cp3: the kubelet is dead, so volume pv-data (claim shop/data, "+
			"pod shop/db-0) is detached without an unmount; if the host still writes to it, its data can be damaged")

	equalLines(t, explain.DrainLosses(alive.NeedsConsent(false, false)),
		"node cp3: the emptyDir data of pod shop/cache-a will be lost",
		"node cp3: no controller will replace pod shop/debug-a")
	consent := func(losses nodedrain.Losses) string {
		why := reason.Of(reason.DrainLoses{Losses: losses, Again: op.Request{Host: "cp3"}})
		_, command, _ := strings.Cut(explain.Writer{}.Refusal(why).Next, "\n")
		return command
	}
	equal(t, consent(alive.NeedsConsent(false, false)), "unseat remove cp3 --delete-emptydir-data --delete-unmanaged-pods")
	equal(t, consent(alive.NeedsConsent(true, false)), "unseat remove cp3 --delete-unmanaged-pods")
	equal(t, alive.NeedsConsent(true, true).Any(), false)
}

func TestATaintThatIsNotToleratedKeepsAReplacementOff(t *testing.T) {
	f := testFacts([]*corev1.Pod{testPod("agent", "a", tolerating(corev1.TaintNodeUnschedulable))})
	equal(t, f.forecast(true, noon).Returning.Items[0].Through,
		"toleration {key: node.kubernetes.io/unschedulable, operator: Exists}")
	f.node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}}
	equal(t, f.forecast(true, noon).Returning.Total, 0)
}

func TestAVolumeIsLocalWhenEveryTermNamesTheNode(t *testing.T) {
	for name, c := range map[string]struct {
		terms [][]string
		want  bool
	}{
		"the node":            {[][]string{{"cp3"}}, true},
		"a zone":              {[][]string{{"zone-a"}}, false},
		"two replicas":        {[][]string{{"cp3", "cp2"}}, false},
		"one term or another": {[][]string{{"cp3"}, {"cp2"}}, false},
	} {
		selector := &corev1.NodeSelector{}
		for _, values := range c.terms {
			selector.NodeSelectorTerms = append(selector.NodeSelectorTerms, corev1.NodeSelectorTerm{
				MatchExpressions: []corev1.NodeSelectorRequirement{
					{Key: "lvm.example.com/node", Operator: corev1.NodeSelectorOpIn, Values: values},
				},
			})
		}
		volume := &corev1.PersistentVolume{
			Spec: corev1.PersistentVolumeSpec{NodeAffinity: &corev1.VolumeNodeAffinity{Required: selector}},
		}
		if got := local(volume, testNode()); got != c.want {
			t.Errorf("%s: local is %t", name, got)
		}
	}
}

func TestAForecastIsSmallAndIgnoresTheOrderOfPods(t *testing.T) {
	var pods []*corev1.Pod
	var budgets []*policyv1.PodDisruptionBudget
	for i := range 1100 {
		app := fmt.Sprintf("app%02d", i%50)
		pods = append(pods, testPod(app, fmt.Sprint(i), withEmptyDir, toleratingAll, withFinalizer("example.com/f")))
		if i < 50 {
			budgets = append(budgets, testBudget(app, app, 22, 22))
		}
	}
	want := testFacts(pods, budgets...).forecast(false, noon)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(pods), func(i, j int) { pods[i], pods[j] = pods[j], pods[i] })
	equal(t, testFacts(pods, budgets...).forecast(false, noon), want)
	equal(t, explain.DrainBlockers(want)[maxItems], "node cp3: and 40 more blockers")
	if data, err := json.Marshal(want); err != nil || len(data) > 8<<10 {
		t.Errorf("the forecast takes %d bytes (error %v)", len(data), err)
	}
}
