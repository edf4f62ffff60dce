//go:build lab && tools && linux

package remote

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"
)

func noise(size int64) io.Reader { return io.LimitReader(rand.NewChaCha8([32]byte{}), size) }

// checkScripts is what every kind of login must get right.
func checkScripts(t *testing.T, conn *Conn) {
	t.Helper()
	wantOutput(t, conn, Script{Text: "id -u; pwd; k0s"}, "0\n/\ninstalled by hand\n")
	wantOutput(t, conn, Script{Text: `printf '%s\0' "$@"`, Args: hostileWords}, strings.Join(hostileWords, "\x00")+"\x00")
	data, _ := io.ReadAll(noise(300 << 10))
	wantOutput(t, conn, Script{Text: "cat", Stdin: bytes.NewReader(data)}, string(data))

	out, err := conn.Run(t.Context(), Script{
		Text: "set -e\necho SECRET\nprintf '\\033[31mdisk\\nfull\\033[0m\\a' >&2\n(exit 3)\necho too far",
	})
	if exit, ok := errors.AsType[*ExitError](err); !ok || *exit != (ExitError{3, "disk full"}) ||
		string(out) != "SECRET\n" {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestLogins(t *testing.T) {
	s := startSSHD(t)
	users := []string{"noisy", "doas"}
	for user := range loginShells {
		users = append(users, user)
	}
	if realRoot {
		users = append(users, "root")
	}
	for _, user := range users {
		t.Run(user, func(t *testing.T) { checkScripts(t, s.connect(user)) })
	}
	t.Run("localhost", func(t *testing.T) { checkScripts(t, mustConnect(t, s.pool(Options{}), Endpoint{Local: true})) })
	for name, c := range map[string]struct{ user, setup string }{
		"busybox and doas": {
			"doas", `hide sudo; cp "$(command -v busybox)" bb; for p in timeout id cat sh; ` +
				`do mount --bind bb "$(command -v $p)"; done`,
		},
		"bash as sh": {"deploy", `mount --bind /bin/bash /bin/sh`},
		"sudo alone": {"deploy", "hide doas"},
		"no timeout": {"deploy", "hide timeout"},
	} {
		t.Run(name, func(t *testing.T) { checkScripts(t, startSSHD(t, "$ "+c.setup).connect(c.user)) })
	}
}

func TestNoRoot(t *testing.T) {
	type refusal struct{ user, config, words string }
	cases := map[string]refusal{
		"sudo wants a password": {"plain", "", "password is required"},
		"nothing to elevate":    {"deploy", "$ hide sudo doas", "neither sudo nor doas"},
		"no shell":              {"locked", "", "nologin"},
		"forced command":        {"deploy", "ForceCommand true", "forced command"},
	}
	if realRoot {
		cases["requiretty, and no terminal"] = refusal{
			"deploy", "PermitTTY no\n" +
				"$ { echo Defaults requiretty; cat /etc/sudoers; } >sudoers; mount --bind sudoers /etc/sudoers",
			"!requiretty",
		}
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			_, err := startSSHD(t, strings.Split(c.config, "\n")...).connect(c.user).Run(t.Context(), Script{Text: "true"})
			wantKind(t, err, NoRoot, c.words)
		})
	}
}

func TestRunawayScripts(t *testing.T) {
	s := startSSHD(t)
	for name, conn := range map[string]*Conn{
		"ssh": s.connect("deploy"), "localhost": mustConnect(t, s.pool(Options{}), Endpoint{Local: true}),
	} {
		t.Run(name, func(t *testing.T) {
			out, err := conn.Run(t.Context(), Script{Text: "yes SECRET", MaxOutput: 1 << 20})
			if !errors.Is(err, ErrOutputLimit) || out != nil || strings.Contains(err.Error(), "SECRET") {
				t.Errorf("endless output: %v", err)
			}
			_, err = conn.Run(t.Context(), Script{Text: "yes | head -c 3000000 >&2; echo the cause >&2; exit 1"})
			if exit, ok := errors.AsType[*ExitError](err); !ok || len(exit.Stderr) > 4096 ||
				!strings.HasSuffix(exit.Stderr, "the cause") {
				t.Errorf("long stderr: %.100v", err)
			}
			if _, err = conn.Run(t.Context(), Script{
				Text: "sleep 600", Timeout: 100 * time.Millisecond,
			}); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("endless script: %v", err)
			}
			broken := errors.New("bad sector")
			if _, err = conn.Run(t.Context(), Script{Text: "cat", Stdin: iotest.ErrReader(broken)}); !errors.Is(err, broken) {
				t.Errorf("broken input: %v", err)
			}
			wantOutput(t, conn, Script{Text: "echo unread", Stdin: noise(1 << 40)}, "unread\n")
		})
	}
}

// startSleeper runs a script that starts a long sleep, and returns whether that sleep still runs.
func startSleeper(
	ctx context.Context, t *testing.T, conn *Conn, timeout time.Duration,
) (running func() bool, result <-chan error) {
	t.Helper()
	output, input := io.Pipe()
	results := make(chan error, 1)
	go func() {
		_, err := conn.Run(ctx, Script{Text: "sleep 600 & echo $!; wait", Stdout: input, Timeout: timeout})
		_ = input.CloseWithError(err)
		results <- err
	}()
	var pid int
	if _, err := fmt.Fscanln(output, &pid); err != nil {
		t.Fatal(err)
	}
	return func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err == nil && !bytes.Contains(stat, []byte(") Z "))
	}, results
}

func TestCancelEndsTheScript(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	running, result := startSleeper(ctx, t, startSSHD(t).connect("deploy"), time.Hour)
	if !running() {
		t.Fatal("the script is not running")
	}
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	eventually(t, "the script has ended", func() bool { return !running() })
}

func TestHostEndsAScriptThatWeCannotReach(t *testing.T) {
	t.Parallel()
	s := startSSHD(t)
	link := s.link()
	conn := mustConnect(t, s.pool(Options{}), link.endpoint)
	running, result := startSleeper(t.Context(), t, conn, 5*time.Second)
	link.Lock()
	defer link.Unlock()
	_ = conn.Close()
	wantKind(t, <-result, Unreachable)
	eventually(t, "the script has ended", func() bool { return !running() })
}

func TestStreamsInFlatMemory(t *testing.T) {
	const size = 64 << 20
	conn, sent, received := startSSHD(t).connect("deploy"), sha256.New(), &heapWatcher{Hash: sha256.New()}
	if _, err := conn.Run(t.Context(), Script{
		Text: "cat", Stdin: io.TeeReader(noise(size), sent), Stdout: received,
	}); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(sent.Sum(nil), received.Sum(nil)) || received.peak > size/2 {
		t.Errorf("the data differs, or took %d bytes of memory", received.peak)
	}
}

type heapWatcher struct {
	hash.Hash
	writes int
	peak   uint64
}

func (h *heapWatcher) Write(p []byte) (int, error) {
	if h.writes++; h.writes%256 == 0 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		h.peak = max(h.peak, stats.HeapAlloc)
	}
	return h.Hash.Write(p)
}

func TestScriptsWaitForMaxSessions(t *testing.T) {
	s := startSSHD(t, "MaxSessions 1")
	conn := s.connect("deploy")
	var scripts sync.WaitGroup
	for i := range 8 {
		scripts.Go(func() { wantOutput(t, conn, Script{Text: `echo "$1"`, Args: []string{fmt.Sprint(i)}}, fmt.Sprintln(i)) })
	}
	scripts.Wait()
	if s.logins() != 1 {
		t.Errorf("%d logins", s.logins())
	}
}

func BenchmarkRun(b *testing.B) {
	conn := startSSHD(b, "$ hide doas").connect("deploy")
	for b.Loop() {
		wantOutput(b, conn, Script{Text: "echo"}, "\n")
	}
}

func BenchmarkUpload(b *testing.B) {
	const size = 2 << 30
	conn := startSSHD(b).connect("deploy")
	b.SetBytes(size)
	for b.Loop() {
		wantOutput(b, conn, Script{Text: "wc -c", Stdin: noise(size)}, fmt.Sprintln(size))
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	b.ReportMetric(float64(stats.Sys>>20), "MiB-from-OS")
}
