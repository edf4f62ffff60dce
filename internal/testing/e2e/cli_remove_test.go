//go:build lab

package e2e

import (
	"encoding/pem"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func (s scene) atTerminal(args ...string) *process {
	s.t.Helper()
	return startAtTerminal(s.t, s.Command("unseat", args...))
}

// paste runs the suggested command that begins with prefix, as a shell would.
func (s scene) paste(from *process, prefix string) *process {
	s.t.Helper()
	line := regexp.MustCompile(`(?m)^\s*` + prefix + `.*$`).FindString(from.says(prefix).output())
	return startPiped(s.t, s.Command("sh", "-c", "exec "+line))
}

// heldAtStop starts a removal of cp3, and returns when it is about to stop the service.
func (s scene) heldAtStop(start func(...string) *process, flags ...string) (*process, *lab.Hold) {
	s.t.Helper()
	hold := s.hold("cp3", "systemctl stop")
	return start(append([]string{"remove", "cp3", "--yes"}, flags...)...).until("the stop", hold.Reached), hold
}

func (s scene) listedRuns() []report.Run {
	s.t.Helper()
	return cliDocument[report.Runs](s.piped("status", "-o", "json").exits(0)).Runs
}

func cliWantRefusal(p *process, code codes.Code) op.Result {
	p.t.Helper()
	result := cliDocument[op.Result](p.exits(explain.ExitStatus(code)))
	if result.Refusal == nil || result.Refusal.Code != code || result.Outcome != "" {
		p.t.Fatalf("want the refusal %s: %s", code, p)
	}
	return result
}

func TestCLIConsent(t *testing.T) {
	shared := newScene(t, lab.Spec{})
	shared.run("an unknown host gets one line", func(s scene) {
		for _, args := range [][]string{{"remove", "cp9"}, {"remove", "cp9", "--yes", "--state-dir", s.t.TempDir()},
			{"plan", "cp9"}} {
			began := time.Now()
			p := s.piped(args...).exits(2).says(`"cp9"`, "cp3")
			slowRun := slices.Contains(args, "--yes") && time.Since(began) > 2*time.Second // it rightly shows its steps
			if strings.Count(p.stderr.String(), "\n") != 1 && !slowRun {
				s.t.Errorf("want one line: %s", p)
			}
		}
	})
	shared.run("with no terminal it shows the plan and refuses", func(s scene) {
		p := s.piped("remove", "cp3", "-o", "json")
		result := cliWantRefusal(p, codes.ConsentNeeded)
		p.says("Plan: remove cp3", "unseat remove cp3 --member-id "+s.id("cp3").String()+" --yes")
		if result.Plan == nil {
			s.t.Errorf("the document lacks the plan: %s", p)
		}
	})
	shared.run("a yes through a pipe is no consent", func(s scene) {
		cmd := s.Command("unseat", "remove", "cp3", "-o", "json")
		cmd.Stdin = strings.NewReader("y\n")
		cliWantRefusal(startPiped(s.t, cmd), codes.ConsentNeeded)
	})
	shared.run("only a yes is a yes", func(s scene) {
		for _, keys := range []string{"\n", "no\n", "\x04", "\x03"} {
			s.atTerminal("remove", "cp3").says("[y/N]").types(keys).exits(3).says("Nothing was changed.")
		}
		if runs := s.listedRuns(); len(runs) > 0 {
			s.t.Errorf("a run was started: %+v", runs)
		}
		s.wantIntact("cp3")
		s.wantFreeClaim()
	})
	shared.run("a plan that changed behind the question does not run", func(s scene) {
		p := s.atTerminal("remove", "cp3").says("[y/N]")
		s.must(s.AwaitSettled())
		learner, err := s.AddUnstartedMember(s.Address(99), true)
		s.must(err)
		p.types("y\n").exits(3).says("PlanChanged")
		s.must(s.RemoveMember(learner))
		s.wantIntact("cp3")
		s.wantFreeClaim()
	})
	shared.run("a rejection from another process ends the run", func(s scene) {
		p := s.piped("remove", "cp3", "--yes", "--require-approval", "-o", "json").says("unseat approve ")
		cliWantRefusal(s.piped("approve", "--digest", "0123456789ab", "-o", "json"), codes.PlanChanged)
		cliWantRefusal(s.piped("approve", "-o", "json"), codes.ConsentNeeded)
		s.piped("approve", "cp3", "--reject", "--reason", "wrong week").exits(0)
		if refusal := cliWantRefusal(p, codes.NotApproved).Refusal; !slices.Contains(refusal.Evidence, "wrong week") {
			s.t.Errorf("the reason is lost: %+v", refusal)
		}
	})
	shared.run("a yes, and then an approval that has to drive the run", func(s scene) {
		s.atTerminal("remove", "cp3", "--require-approval").says("Plan: remove cp3", "[y/N]").types("y\n").
			says("unseat approve ").kill()
		s.paste(s.piped("status").exits(0).says("awaiting approval"), "unseat approve ").exits(0).says("Removed cp3")
		s.wantRemoved("cp3")
		s.piped("status", "cp3").exits(0).says("confirmed before the start", "given by ", "Members before",
			"Members after", "deleted Node cp3")
		if again := cliDocument[op.Result](s.piped("remove", "cp3", "-o", "json").
			exits(0)); again.Outcome != op.AlreadyRemoved {
			s.t.Errorf("the outcome of a second removal is %q", again.Outcome)
		}
	})
}

func TestCLIInterruptions(t *testing.T) {
	shared := newScene(t, lab.Spec{})
	shared.run("Ctrl-C undoes, and says so", func(s scene) {
		p, hold := s.heldAtStop(s.atTerminal)
		p.types("\x03").says("Cancelling.")
		s.must(hold.Release())
		p.exits(3).says("Cancelled", "It has undone its changes")
		s.wantIntact("cp3")
		s.wantFreeClaim()
	})
	shared.run("a second signal leaves at once, and cancel sees it through", func(s scene) {
		p, hold := s.heldAtStop(s.piped, "-o", "json")
		undo := s.hold("cp3", "systemctl enable") // the cancellation may end the held stop
		p.signal(syscall.SIGTERM).says("Cancelling.").signal(os.Interrupt)
		cliWantRefusal(p, codes.Failed)
		s.must(hold.Release())
		s.must(undo.Release())
		s.paste(p, "unseat cancel ").exits(0).says("It has undone its changes")
		s.wantIntact("cp3")
		s.wantFreeClaim()
	})

	var interrupted report.Run
	var hold *lab.Hold
	shared.run("looking at a killed run does not resume it", func(s scene) {
		var p *process
		p, hold = s.heldAtStop(s.piped, "--drain-timeout", "5m")
		p.kill()
		if interrupted = s.listedRuns()[0]; !interrupted.Interrupted || interrupted.Step != op.StopHost {
			s.t.Fatalf("the run is not shown as interrupted at StopHost: %+v", interrupted)
		}
		before, err := s.Host("cp3").Commands()
		s.must(err)
		s.piped("status", "cp3", "-c", s.Inventory()).exits(0).says("interrupted at StopHost", "To resume it")
		s.piped("members").exits(0).says("leaving")
		s.piped("plan", "cp3").exits(0).says("takes over")
		s.piped("doctor").exits(0)
		s.wantInWebUI(interrupted.Run, "WORKFLOW_EXECUTION_STATUS_RUNNING")
		cliWantRefusal(s.piped("unlock", "-o", "json"), codes.Busy)

		other := s.piped("remove", "cp3", "--yes", "--reset", "-o", "json")
		cliWantRefusal(other, codes.Busy)
		other.says("the run has --drain-timeout 5m0s, and this command does not",
			"this command has --reset, and the run does not")
		other = s.piped("remove", "cp2", "--yes", "-o", "json")
		cliWantRefusal(other, codes.Busy)
		other.says(interrupted.Run, "unseat remove cp3 --member-id", "unseat cancel")

		after, err := s.Host("cp3").Commands()
		s.must(err)
		stops := func(line string) bool { return slices.Contains(strings.Fields(line), "stop") }
		if now := s.listedRuns()[0]; now.Progress != interrupted.Progress || slices.ContainsFunc(after[len(before):], stops) {
			s.t.Errorf("the run moved to %+v, and the host ran %q", now.Progress, after[len(before):])
		}
		s.wantMembers("cp1", "cp2", "cp3")
	})
	shared.run("two processes resume it together, under two names and with no question", func(s scene) {
		first := s.piped("remove", "cp3", "--drain-timeout", "300s", "-o", "json").says("Resuming", "attempt")
		second := s.piped("remove", s.Host("cp3").Address().String(), "--drain-timeout", "5m",
			"-c", s.Inventory(), "-o", "json").says("Following")
		s.must(hold.Release())
		for _, p := range []*process{first, second} {
			if result := cliDocument[op.Result](p.exits(0)); result.Outcome != op.Removed || result.MemberID != s.id("cp3") {
				s.t.Errorf("want cp3 removed: %s", p)
			}
		}
		s.wantRemoved("cp3")
		if latest := s.listedRuns()[0]; latest.Run != interrupted.Run || latest.Result.Outcome != op.Removed {
			s.t.Errorf("the latest run is %+v, want %s finished", latest, interrupted.Run)
		}
	})
	shared.run("only its owner can read the state", func(s scene) {
		var state string
		for _, setting := range s.Env() {
			if dir, found := strings.CutPrefix(setting, "XDG_STATE_HOME="); found {
				state = dir
			}
		}
		files, err := filepath.Glob(filepath.Join(state, "unseat", "*", "*"))
		if err != nil || !slices.ContainsFunc(files, func(file string) bool { return filepath.Base(file) == "unseat.log" }) {
			s.t.Fatalf("no log among %q: %v", files, err)
		}
		for _, file := range append(files, filepath.Dir(files[0])) {
			if info, err := os.Stat(file); err != nil || info.Mode().Perm()&0o077 != 0 {
				s.t.Errorf("%s is open to others: %v, %v", file, info.Mode(), err)
			}
		}
	})
}

func TestCLIAsksAboutSSHAtATerminal(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: lab.Hosts(1), NoKubernetes: true})
	unlocked, err := os.ReadFile(s.KeyPath())
	s.must(err)
	key, err := ssh.ParseRawPrivateKey(unlocked)
	s.must(err)
	locked, err := ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte("open sesame"))
	s.must(err)
	s.must(os.WriteFile(s.KeyPath(), pem.EncodeToMemory(locked), 0o600))
	s.must(os.WriteFile(s.KnownHosts(), nil, 0o600))

	cliWantRefusal(s.piped("members", "-o", "json"), codes.AccessDenied)

	// The inventory takes up stdin, so the answers must come from the terminal itself.
	p := startAtTerminal(t, s.Command("sh", "-c", "exec unseat members -c - < k0sctl.yaml"))
	p.says("Trust it? [y/N]").types("y\n").says("Passphrase for").types("open sesame\n").exits(0).
		says("1 of 1 voters healthy")
}
