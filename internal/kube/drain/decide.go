package drain

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/unseat/unseat/internal/kube/admission"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// A refusal that no budget explains has no change to wait for, so it is retried on a timer.
const (
	firstRetry = 250 * time.Millisecond
	lastRetry  = 5 * time.Second
)

// Evictions under one budget take turns, since two would collide on its status and the API server
// makes the loser sleep. The disruption controller writes that status too, so some still
// lose. One that takes much longer than usual is asleep, and gives up its turn.
const (
	serverSleep = 500 * time.Millisecond
	firstAnswer = 25 * time.Millisecond // what is usual, until answers have been timed
	turnFactor  = 2
)

var errBlocked = errors.New("blocked")

// eviction is the history of the requests for one pod.
type eviction struct {
	accepted bool
	refusal  string        // the API server's last reason
	versions string        // of the pod and its budget when that budget refused; see [resident.version]
	backoff  time.Duration // after any other refusal
	retryAt  time.Time
}

// flight is an eviction that has no answer yet.
type flight struct {
	budget  types.UID
	version string
	sentAt  time.Time
	turn    time.Duration // for how long it keeps its budget to itself
}

// version changes whenever the budget's answer for the pod can.
func (r *resident) version() string {
	version := r.pod.ResourceVersion
	for _, b := range r.budgets {
		version += " " + b.ResourceVersion
	}
	return version
}

// informed reports whether the budgets over every new pod are known.
func (s *state) informed() bool {
	return !slices.ContainsFunc(s.order, func(r *resident) bool {
		if r.fate != undecided {
			return false
		}
		_, listed := s.budgets[r.pod.Namespace]
		return !listed
	})
}

// decide returns the evictions to send now, or says that the drain is over.
func (s *state) decide(now time.Time) (due []*corev1.Pod, done bool, err error) {
	if s.node == nil {
		return nil, true, nil
	}
	if err := checkUID(s.node, s.NodeUID); err != nil {
		return nil, false, err
	}
	if machine := s.node.Status.NodeInfo.MachineID; s.MachineID != "" && machine != s.MachineID {
		return nil, false, fmt.Errorf("%w (machine %s, not %s)", ErrNodeReplaced, machine, s.MachineID)
	}
	if !s.informed() {
		return nil, false, nil
	}
	if err := s.admit(now); err != nil {
		return nil, false, err
	}
	if s.cordonLifted() {
		return nil, false, errBlocked
	}
	var waiting []*resident
	stopping := false
	for _, r := range s.order {
		if r.fate != leaves {
			continue
		}
		if r.evicted() {
			stopping = true
		} else {
			waiting = append(waiting, r)
		}
	}
	if len(waiting) == 0 && (s.KubeletDead || !stopping && len(s.undetached()) == 0) {
		return nil, true, nil
	}
	// However late a retry comes, it gets a moment to act, and to learn what it should name.
	if s.late(now) && now.Sub(s.admittedAt) >= s.grace() && len(s.attachmentsToFollow()) == 0 {
		return nil, false, errBlocked
	}
	// A pod under two budgets dooms the drain, so the API server's word on it comes before any other eviction.
	if i := slices.IndexFunc(waiting, func(r *resident) bool { return len(r.budgets) > 1 }); i >= 0 {
		waiting = waiting[i : i+1]
	}
	return s.launch(waiting, now), false, nil
}

// grace is how long an attempt may act although the time is up. It is short once earlier attempts have had theirs,
// since those of a worker that is often paused never last longer.
func (s *state) grace() time.Duration {
	if s.resumed.Elapsed >= s.Timeout+lastRetry {
		return min(s.Timeout, time.Second)
	}
	return min(s.Timeout, lastRetry)
}

// launch picks from the waiting pods those whose turn it is.
func (s *state) launch(waiting []*resident, now time.Time) []*corev1.Pod {
	busy := map[types.UID]bool{}
	for _, f := range s.inFlight {
		if now.Sub(f.sentAt) < f.turn {
			busy[f.budget] = true
		}
	}
	var due []*corev1.Pod
	for _, r := range waiting {
		if len(s.inFlight) >= maxRequests {
			break
		}
		if _, sent := s.inFlight[r.pod.UID]; sent || now.Before(r.retryAt) {
			continue
		}
		f := flight{sentAt: now, turn: turnFactor * s.usualAnswer}
		if len(r.budgets) == 1 {
			b := r.budgets[0]
			// The rules for pods that are not ready differ between versions, so for those the API server is asked.
			if busy[b.UID] || ready(r.pod) && !b.admits(r.pod) {
				continue
			}
			f.budget = b.UID
		}
		if f.version = r.version(); f.version == r.versions {
			continue
		}
		busy[f.budget], s.inFlight[r.pod.UID], due = true, f, append(due, r.pod)
	}
	return due
}

// answered takes in the API server's answer to an eviction. An error ends the attempt.
func (s *state) answered(pod *corev1.Pod, answer error, now time.Time) error {
	sent, r := s.inFlight[pod.UID], s.pods[pod.UID]
	delete(s.inFlight, pod.UID)
	if took := now.Sub(sent.sentAt); took < serverSleep+s.usualAnswer/2 && answer == nil {
		s.usualAnswer += (took - s.usualAnswer) / 4
	}
	switch {
	case r == nil:
	case answer == nil:
		r.eviction = eviction{accepted: true}
	case statusOf(answer).Code == http.StatusInternalServerError && len(r.budgets) > 1:
		return errBlocked
	case apierrors.HasStatusCause(answer, policyv1.DisruptionBudgetCause) && sent.budget != "":
		r.eviction = eviction{refusal: clip(answer.Error()), versions: sent.version}
	case refused(statusOf(answer)) || s.awaitsWebhook(answer):
		r.versions = ""
		// A pod that has just gone gives 404 or 409, and the watch is about to say so.
		if r.backoff > 0 || !apierrors.IsNotFound(answer) && !apierrors.IsConflict(answer) {
			r.refusal = clip(answer.Error())
		}
		r.backoff = min(max(2*r.backoff, firstRetry), lastRetry)
		r.retryAt = now.Add(r.backoff)
	default:
		return fmt.Errorf("evict pod %s: %w", nameOf(pod), answer)
	}
	return nil
}

// awaitsWebhook reports whether a webhook may yet let an eviction through. One that says no is often moving the pod
// in its own way. One that does not answer is waited for only if the drain may have evicted its server.
func (s *state) awaitsWebhook(answer error) bool {
	facts, rejected := admission.Rejection(answer)
	if !facts.WebhookDown {
		return rejected
	}
	waiting := lists.Filter(s.order, func(r *resident) bool { return r.fate == leaves && !r.evicted() })
	return !s.KubeletDead && len(waiting) < s.total
}

// refused tells a no that is about the pod, such as a webhook's or a terminating namespace's, from a
// failure of the API server or of our credentials.
func refused(status metav1.Status) bool {
	code, details := status.Code, status.Details
	unauthorized := code == http.StatusUnauthorized ||
		code == http.StatusForbidden && details != nil && details.Kind == "pods" && len(details.Causes) == 0
	return code >= http.StatusBadRequest && code < http.StatusInternalServerError && !unauthorized
}

// statusOf is empty unless the error is the API server's answer.
func statusOf(err error) metav1.Status {
	if answer, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return answer.Status()
	}
	return metav1.Status{}
}
