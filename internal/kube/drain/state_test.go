package drain

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/nodedrain"
)

// script plays the API server's part against a state, on a clock of its own.
type script struct {
	testing.TB
	*state
	now time.Time
}

func newScript(t testing.TB, resume *nodedrain.Progress, pods ...*corev1.Pod) *script {
	s := &script{
		TB: t, state: newState(Options{Node: "cp3", NodeUID: "cp3-uid", Timeout: time.Minute}, resume, noon), now: noon,
	}
	s.daemonSets = logsDaemonSet
	s.nodeIs(testNode())
	s.setPods(change[*corev1.Pod]{whole: true, present: pods})
	s.setBudgets("shop", change[*policyv1.PodDisruptionBudget]{whole: true})
	return s
}

func (s *script) wait(d time.Duration) { s.now = s.now.Add(d) }
func (s *script) nodeIs(node *corev1.Node) {
	s.setNode(change[*corev1.Node]{present: []*corev1.Node{node}})
}
func (s *script) land(pods ...*corev1.Pod) { s.setPods(change[*corev1.Pod]{present: pods}) }
func (s *script) gone(pods ...*corev1.Pod) { s.setPods(change[*corev1.Pod]{deleted: pods}) }

func (s *script) budgetIs(pdb *policyv1.PodDisruptionBudget, version string) {
	pdb.ResourceVersion = version
	s.setBudgets("shop", change[*policyv1.PodDisruptionBudget]{present: []*policyv1.PodDisruptionBudget{pdb}})
}

// evicts expects the drain to go on, by evicting exactly these pods.
func (s *script) evicts(want ...string) {
	s.Helper()
	due, done, err := s.decide(s.now)
	if done || err != nil {
		s.Fatalf("the drain ended with error %v", err)
	}
	var names []string
	for _, pod := range due {
		names = append(names, pod.Name)
	}
	equalLines(s, names, want...)
}

func (s *script) answer(pod *corev1.Pod, answer error) {
	s.Helper()
	if err := s.answered(pod, answer, s.now); err != nil {
		s.Fatal(err)
	}
}

func (s *script) leave(pod *corev1.Pod) {
	s.Helper()
	s.answer(pod, nil)
	s.gone(pod)
}

func (s *script) ends(want error) {
	s.Helper()
	if due, done, err := s.decide(s.now); len(due) > 0 || done != (want == nil) || !errors.Is(err, want) {
		s.Fatalf("%d evictions, done %t, error %v; want the end, with error %v", len(due), done, err, want)
	}
}

func (s *script) says(want ...string) {
	s.Helper()
	equalLines(s, explain.DrainLines(s.progress(s.now)), want...)
}

// heartbeat is the progress as a retry receives it.
func (s *script) heartbeat() *nodedrain.Progress {
	data, err := json.Marshal(s.progress(s.now))
	resume := &nodedrain.Progress{}
	if err = errors.Join(err, json.Unmarshal(data, resume)); err != nil {
		s.Fatal(err)
	}
	return resume
}

func refusal(code int32, message string, details *metav1.StatusDetails) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message, Details: details}}
}

var byBudget = refusal(http.StatusTooManyRequests, "no", &metav1.StatusDetails{
	Causes: []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause}},
})

func TestEvictionsAreParallelAcrossBudgetsAndSerialWithinOne(t *testing.T) {
	a := testPod("web", "a")
	s := newScript(t, nil, a, testPod("web", "b"), testPod("api", "a"), testPod("api", "b"), testPod("free", "a"),
		testPod("free", "b"))
	s.budgetIs(testBudget("web", "web", 9, 1), "1")
	s.budgetIs(testBudget("api", "api", 9, 1), "1")
	s.evicts("web-a", "api-a", "free-a", "free-b")
	s.evicts()
	s.answer(a, nil)
	s.evicts("web-b")
}

func TestAnEvictionThatTheServerSleepsOnGivesUpItsTurn(t *testing.T) {
	asleep, b := testPod("web", "a"), testPod("web", "b")
	s := newScript(t, nil, asleep, b, testPod("web", "c"), testPod("web", "d"))
	s.budgetIs(testBudget("web", "web", 9, 1), "1")
	s.evicts("web-a")
	s.wait(turnFactor*firstAnswer - 1)
	s.evicts()
	s.wait(1)
	s.evicts("web-b")

	// A slow answer lengthens the turns; one that slept does not.
	s.wait(425 * time.Millisecond)
	s.answer(b, nil)
	s.wait(time.Second)
	s.answer(asleep, nil)
	s.evicts("web-c")
	s.wait(249 * time.Millisecond)
	s.evicts()
	s.wait(time.Millisecond)
	s.evicts("web-d")
}

func TestABudgetIsAskedAgainOnlyWhenItChanges(t *testing.T) {
	pod := testPod("web", "a")
	s := newScript(t, nil, pod)
	s.budgetIs(testBudget("web", "web", 2, 1), "1")
	s.evicts("web-a")
	s.answer(pod, byBudget)
	s.wait(30 * time.Second)
	s.evicts()
	s.says("node cp3: the API server refuses to evict pod shop/web-a: no")
	s.budgetIs(testBudget("web", "web", 1, 1), "2")
	s.evicts()
	s.says("node cp3: budget shop/web (1 of 1 pods healthy, 1 needed, 0 disruptions allowed) holds pod shop/web-a")
	s.budgetIs(testBudget("web", "web", 2, 1), "3")
	s.evicts("web-a")
	s.says()
	s.budgetIs(testBudget("web", "web", 2, 1), "4") // before the answer, which must not hide it
	s.answer(pod, byBudget)
	s.evicts("web-a")
}

func TestDeletingABudgetFreesItsPods(t *testing.T) {
	s, pdb := newScript(t, nil, testPod("web", "a")), testBudget("web", "web", 1, 1)
	s.budgetIs(pdb, "1")
	s.evicts()
	s.setBudgets("shop", change[*policyv1.PodDisruptionBudget]{deleted: []*policyv1.PodDisruptionBudget{pdb}})
	s.evicts("web-a")
}

func TestARefusalByAWebhookIsShownAndRetried(t *testing.T) {
	pod := testPod("vm", "a")
	s := newScript(t, nil, pod)
	for _, backoff := range []time.Duration{250, 500, 1000, 2000, 4000, 5000, 5000} {
		s.evicts("vm-a")
		s.answer(pod, refusal(http.StatusTooManyRequests, "migrating\n\x1b[2J", nil))
		s.says("node cp3: the API server refuses to evict pod shop/vm-a: migrating [2J")
		s.wait(backoff*time.Millisecond - 1)
		s.evicts()
		s.wait(1)
	}
}

func TestFailuresOfTheServerOrOfOurRightsEndTheAttempt(t *testing.T) {
	for _, answer := range []error{
		errors.New("connection refused"),
		apierrors.NewUnauthorized("expired"),
		apierrors.NewForbidden(corev1.Resource("pods"), "web-a", errors.New("cannot create pods/eviction")),
		apierrors.NewInternalError(errors.New("etcd has no leader")),
	} {
		pod := testPod("web", "a")
		s := newScript(t, nil, pod)
		s.evicts("web-a")
		if err := s.answered(pod, answer, noon); !errors.Is(err, answer) || !strings.Contains(err.Error(), "shop/web-a") {
			t.Errorf("%v became %v", answer, err)
		}
	}
}

func TestTimeRunsOutOverAttemptsAndAlwaysNamesAPod(t *testing.T) {
	first := newScript(t, nil, testPod("web", "a"))
	first.evicts("web-a")
	first.wait(59 * time.Second)
	s := newScript(t, first.heartbeat(), testPod("web", "a"))
	s.wait(2 * time.Second)
	s.evicts("web-a") // late, but a retry gets its chance
	s.wait(lastRetry)
	s.ends(errBlocked)
	s.says("node cp3: the API server has not yet confirmed the eviction of pod shop/web-a")
}

func TestAReplacementIsLeftOnlyIfItWouldLandAgain(t *testing.T) {
	agent, web, slow := testPod("agent", "a", toleratingAll), testPod("web", "a"), testPod("slow", "a")
	s := newScript(t, nil, agent, web, slow)
	s.evicts("agent-a", "web-a", "slow-a")
	s.leave(agent)
	s.leave(web)
	s.answer(slow, nil)

	raced, stranger := testPod("web", "b"), testPod("new", "a", toleratingAll)
	s.land(testPod("agent", "b", toleratingAll), raced, stranger)
	s.evicts("web-b", "new-a")
	s.leave(raced)
	s.leave(stranger)

	s.wait(cordonLag + 1)
	s.land(testPod("web", "c"))
	s.gone(slow)
	s.ends(nil)
	s.says(
		"node cp3: Deployment shop/agent keeps returning through toleration {operator: Exists}; "+
			"pod shop/agent-b goes down with the node",
		"node cp3: Deployment shop/new can return through toleration {operator: Exists}; pod shop/new-a is evicted once, "+
			"and a replacement that lands here goes down with the node",
		"node cp3: Deployment shop/web keeps returning through a scheduler that ignores the cordon; "+
			"pod shop/web-c goes down with the node")
}

func TestARetryTellsReplacementsFromPodsThatWereThere(t *testing.T) {
	a, b := testPod("agent", "a", toleratingAll), testPod("agent", "b", toleratingAll)
	first := newScript(t, nil, a, b, testPod("web", "a"))
	first.evicts("agent-a", "agent-b", "web-a")
	first.leave(a)
	first.wait(30 * time.Second)

	// web-b landed while the node was uncordoned between the attempts.
	s := newScript(t, first.heartbeat(), b, testPod("agent", "c", toleratingAll), testPod("web", "b"))
	equal(t, s.heartbeat().Seen, first.heartbeat().Seen) // A crash before the first list loses nothing.
	s.evicts("agent-b", "web-b")
	equal(t, explain.DrainSummary(s.progress(s.now)), "node cp3: 2 of 4 pods evicted")
}

func TestConsentIsCheckedForEveryPodThatWouldBeLost(t *testing.T) {
	for name, late := range map[string]*corev1.Pod{
		"a newcomer":           testPod("debug", "a", bare),
		"a pod left orphaned":  testPod("web", "a", bare),
		"a pod that came back": testPod("web", "b", toleratingAll, withEmptyDir),
	} {
		s := newScript(t, nil, testPod("web", "a"))
		s.evicts("web-a")
		s.land(late)
		var consent *ConsentError
		if _, _, err := s.decide(noon); !errors.As(err, &consent) || !strings.Contains(err.Error(), nameOf(late)) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestChangesToTheNodeEndTheDrain(t *testing.T) {
	s := newScript(t, nil, testPod("web", "a"))
	open, successor := testNode(), testNode()
	open.Spec.Unschedulable, successor.UID = false, "other"
	s.nodeIs(successor)
	s.ends(ErrNodeReplaced)
	s.nodeIs(open)
	s.ends(errBlocked)
	s.says("node cp3: it was uncordoned during the drain, so evicted pods can come back")
	s.setNode(change[*corev1.Node]{deleted: []*corev1.Node{open}})
	s.ends(nil)
	equal(t, explain.DrainSummary(s.progress(noon)), "node cp3: the Node is gone, so there is nothing to drain")
}

func TestARetryThatFindsNoNodeDropsOldBlockers(t *testing.T) {
	first := newScript(t, nil, testPod("web", "a", deleted(noon, 30)))
	first.evicts()
	s := newScript(t, first.heartbeat())
	s.setNode(change[*corev1.Node]{whole: true})
	s.ends(nil)
	s.says()
}

func TestARelistDropsPodsWhoseDeletionWasMissed(t *testing.T) {
	s := newScript(t, nil, testPod("web", "a", deleted(noon, 30)))
	s.evicts()
	s.says("node cp3: waiting for pod shop/web-a to stop, within a grace period of 30s")
	s.setPods(change[*corev1.Pod]{whole: true})
	s.ends(nil)
}

func TestVolumesAreAwaitedUnlessAPodThatStaysUsesThem(t *testing.T) {
	const data, logs = csiPrefix + "disks^1", csiPrefix + "disks^2"
	attach := func(s *script, volume, name string) {
		s.setAttachment(volume, change[*storagev1.VolumeAttachment]{present: []*storagev1.VolumeAttachment{{
			Spec: storagev1.VolumeAttachmentSpec{
				Attacher: "disks", Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &name},
			},
		}}})
	}
	start := func(resume *nodedrain.Progress, inUse ...corev1.UniqueVolumeName) *script {
		logger := testPod("logs", "a", ownedBy("apps/v1", "DaemonSet", "logs"), withClaim("logs"))
		s, node := newScript(t, resume, logger), testNode()
		node.Status.VolumesInUse = inUse
		s.nodeIs(node)
		s.evicts() // Nothing is known of the attachments yet.
		s.claims[types.NamespacedName{Namespace: "shop", Name: "logs"}] = "pv-logs"
		attach(s, data, "pv-data")
		attach(s, logs, "pv-logs")
		s.evicts()
		return s
	}
	first := start(nil, data, logs)
	first.says("node cp3: volume pv-data is still attached: the kubelet has not unmounted it")
	equalLines(t, first.heartbeat().Detaching, data)

	s := start(first.heartbeat(), logs)
	s.says("node cp3: volume pv-data is still attached: driver disks has not detached it")
	s.setAttachment(data, change[*storagev1.VolumeAttachment]{whole: true})
	s.ends(nil)
}

func TestProgressStaysSmall(t *testing.T) {
	for _, size := range []int{1100, 5000} {
		var pods []*corev1.Pod
		for i := range size {
			pods = append(pods, testPod(fmt.Sprint("app", i), "a", toleratingAll, deleted(noon, int64(i))))
		}
		s := newScript(t, nil, pods...)
		s.evicts()
		if data, err := json.Marshal(s.progress(noon)); err != nil || len(data) > 16<<10 {
			t.Errorf("the progress of %d pods takes %d bytes (error %v)", size, len(data), err)
		}
	}
}

// Whatever the order of answers, replacements and crashes, the drain ends, with no pod of the start left.
func TestEveryDrainEnds(t *testing.T) {
	if err := flag.Set("rapid.seed", "5"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(r *rapid.T) {
		onNode, original := map[types.UID]*corev1.Pod{}, map[types.UID]bool{}
		var order []*corev1.Pod
		spawn := func(app string) *corev1.Pod {
			pod := testPod(app, fmt.Sprint(len(order)))
			if app == "agent" {
				toleratingAll(pod)
			}
			onNode[pod.UID], order = pod, append(order, pod)
			return pod
		}
		apps := rapid.SliceOfN(rapid.SampledFrom([]string{"agent", "web", "rogue", "free"}), 1, 50)
		for _, app := range apps.Draw(r, "apps") {
			original[spawn(app).UID] = true
		}
		start := func(resume *nodedrain.Progress) *script {
			s := newScript(t, resume)
			s.Timeout = time.Hour
			for _, pod := range order {
				if onNode[pod.UID] != nil {
					s.land(pod)
				}
			}
			s.budgetIs(testBudget("web", "web", 99, 1), "1")
			return s
		}
		s, crashes := start(nil), rapid.SliceOfN(rapid.IntRange(0, 60), 0, 3).Draw(r, "crashes")
		var sent []*corev1.Pod
		for step := 0; ; step++ {
			due, done, err := s.decide(s.now)
			if done {
				break
			}
			if sent = append(sent, due...); err != nil || len(sent) == 0 || len(sent) > maxRequests || step > 500 {
				r.Fatalf("step %d: %d evictions in flight, error %v", step, len(sent), err)
			}
			i := rapid.IntRange(0, len(sent)-1).Draw(r, "answered")
			pod := sent[i]
			sent = slices.Delete(sent, i, i+1)
			if pod.Labels["app"] == "agent" && !original[pod.UID] {
				r.Fatalf("chased %s", pod.Name)
			}
			delete(onNode, pod.UID)
			s.leave(pod)
			if app := pod.Labels["app"]; app == "agent" || app == "rogue" {
				s.land(spawn(app))
			}
			if s.wait(time.Second); slices.Contains(crashes, step) {
				s, sent = start(s.heartbeat()), nil
			}
		}
		for uid := range original {
			if onNode[uid] != nil {
				r.Fatalf("%s was never evicted", uid)
			}
		}
	})
}

// A heartbeat may come from another release. Whatever it holds, the drain is not over while a pod that
// it has never seen has to go.
func FuzzResume(f *testing.F) {
	first := newScript(f, nil, testPod("agent", "a", toleratingAll), testPod("web", "a"))
	first.evicts("agent-a", "web-a")
	heartbeat, _ := json.Marshal(first.heartbeat())
	f.Add(heartbeat)
	f.Add([]byte(`{"node":"cp3","done":true,"nodeGone":true,"total":-1,"elapsed":9223372036854775807,` +
		`"seen":"AAEC","detaching":["kubernetes.io/csi/a^b",""]}`))
	f.Fuzz(func(t *testing.T, heartbeat []byte) {
		var resume nodedrain.Progress
		if json.Unmarshal(heartbeat, &resume) != nil {
			return
		}
		s := newScript(t, &resume, testPod("db", "a"))
		s.evicts("db-a")
		if progress := s.heartbeat(); progress.Done || progress.NodeGone || progress.Waiting != 1 ||
			!strings.HasPrefix(explain.DrainSummary(*progress), "node cp3: ") {
			t.Errorf("got %+v", progress)
		}
	})
}
