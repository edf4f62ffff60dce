//go:build lab

package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// pause stops a process for longer than the usual heartbeat time-out.
func (p *process) pause() {
	p.t.Helper()
	p.signal(syscall.SIGSTOP)
	time.Sleep(3500 * time.Millisecond)
	p.signal(syscall.SIGCONT)
}

// pauseUntil pauses a process again and again, until it says a text. A heartbeat can beat the time-out after a pause.
func (p *process) pauseUntil(text string, between time.Duration) {
	p.t.Helper()
	for deadline := time.Now().Add(lab.Patience); !strings.Contains(p.output(), text); time.Sleep(between) {
		if p.ended() || time.Now().After(deadline) {
			p.t.Fatalf("waited in vain for %q: %s", text, p)
		}
		p.pause()
	}
}

func TestPausesUseUpNoneOfADrainsAttempts(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{})
	letGo := s.stickyPod("cp3")
	removal := s.start("remove", "cp3", "--yes").says("example.org/hold holds")
	removal.pauseUntil("attempt 10;", 3*time.Second)
	letGo()
	removal.wait().is(op.Removed, s.id("cp3"))
}

func TestAStepWhoseWorkerKeepsMissingHeartbeatsGetsMoreTime(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{})
	removal, stop := s.heldAtStop(s.start)
	removal.pauseUntil("attempt 4;", 5*time.Second)
	removal.pause()
	s.must(stop.Release())
	if removed := removal.wait().is(op.Removed, s.id("cp3")); strings.Contains(removed.transcript, "attempt 5") {
		t.Errorf("the fourth pause cost the step its attempt too\n%s", removed.transcript)
	}
}

const stillTrying = "still trying to put cp3 back"

// givesUpUndo returns how a run ends. If its undo keeps trying, it does what that says ends it.
func (s scene) givesUpUndo(run *process) ending {
	s.t.Helper()
	for deadline := time.Now().Add(5 * lab.Patience); !run.ended() && time.Now().Before(deadline); {
		if strings.Contains(run.output(), stillTrying) {
			s.unseat("cancel")
			break
		}
		time.Sleep(time.Second)
	}
	return run.wait()
}

func TestAnUndoOutlastsAnOutage(t *testing.T) {
	slow(t)
	// cutAtStop returns a removal whose host is stopped and out of reach.
	cutAtStop := func(s scene) *process {
		removal, stop := s.heldAtStop(s.start)
		s.must(s.Host("cp3").CutSSH())
		s.must(stop.Release())
		return removal
	}
	t.Run("until the host answers", func(t *testing.T) {
		s := newScene(t, lab.Spec{})
		removal := cutAtStop(s).says(stillTrying, "unseat cancel")
		s.must(s.Host("cp3").RestoreSSH())
		removal.wait().says("started k0scontroller").refused(codes.Failed, "StopHost failed", "after 8 attempts")
		s.wantIntact("cp3")
		s.wantFreeClaim()
	})
	t.Run("until the operator gives it up", func(t *testing.T) {
		s := newScene(t, lab.Spec{})
		cutAtStop(s).signal(os.Interrupt).says(stillTrying).signal(os.Interrupt).wait()
		s.must(s.Host("cp3").PowerOff())
		s.unseat("cancel").refused(codes.UndoFailed, "--gone")
		s.remove("cp3", "--gone").is(op.Removed, s.id("cp3"))
	})
}

func TestAfterAFailedUndoAndRestoreUnlockSeesThatNoRunHoldsTheClaim(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.stickyPod("cp3")
	removal := s.start("remove", "cp3", "--yes").says("example.org/hold holds")
	removeWebhook := s.addWebhook(lab.Webhook{Denial: "a change freeze is on"})
	failed := removal.signal(os.Interrupt).wait()
	failed.refused(codes.UndoFailed)
	if strings.Contains(failed.transcript, "ok     Undo") || !strings.Contains(failed.transcript, "FAIL   Undo") {
		t.Errorf("the undo is not shown as failed\n%s", failed.transcript)
	}
	if restore := s.unseat("restore", "cp3"); restore.status == 0 {
		t.Fatalf("the restore got past the webhook\n%s", restore.transcript)
	}
	s.unseat("unlock").refused(codes.AdmissionDenied, "the claim is still held", "a change freeze is on", "--force")

	removeWebhook()
	s.unseat("unlock").succeeded().says("uncordoned node cp3", "the command `unseat unlock`")
	s.wantIntact("cp3")
	s.wantFreeClaim()
}
