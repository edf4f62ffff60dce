//go:build lab && tools && linux

package remote

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"testing"
	"time"
)

func TestCallersShareOneLogin(t *testing.T) {
	s := startSSHD(t)
	pool, link := s.pool(Options{}), s.link()
	link.Lock()
	ctx, cancel := context.WithCancel(t.Context())
	first := make(chan error)
	go func() { _, err := pool.Connect(ctx, link.endpoint); first <- err }()
	eventually(t, "the first caller dials", func() bool { return link.accepted.Load() == 1 })
	var others sync.WaitGroup
	for range 10 {
		others.Go(func() {
			if _, err := pool.Connect(t.Context(), link.endpoint); err != nil {
				t.Error(err)
			}
		})
	}
	cancel()
	if err := <-first; !errors.Is(err, context.Canceled) {
		t.Errorf("the caller who gave up got %v", err)
	}
	link.Unlock()
	others.Wait()
	if dials := link.accepted.Load(); dials != 1 {
		t.Errorf("%d dials", dials)
	}

	conn := mustConnect(t, pool, link.endpoint)
	pool.Close()
	<-conn.Done()
	if _, err := pool.Connect(t.Context(), link.endpoint); err == nil {
		t.Error("a closed pool connects")
	}
}

func TestFrozenLinkIsNoticedAndReplaced(t *testing.T) {
	t.Parallel()
	s := startSSHD(t)
	pool, link := s.pool(Options{ConnectTimeout: 4 * time.Second}), s.link()
	conn := mustConnect(t, pool, link.endpoint)
	tunnel := mustDial(t, conn, serve(t, "127.0.0.1", echo).String())
	link.Lock()

	_ = tunnel.SetDeadline(time.Now().Add(300 * time.Millisecond))
	if _, err := io.Copy(tunnel, noise(1<<40)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("write: %v", err)
	}
	_ = tunnel.Close()
	_, err := conn.Run(t.Context(), Script{Text: "true"})
	wantKind(t, err, Unreachable, "silent")
	<-conn.Done()

	link.Unlock()
	wantOutput(t, mustConnect(t, pool, link.endpoint), Script{Text: "echo back"}, "back\n")
}

func TestQuietConnectionStaysUp(t *testing.T) {
	t.Parallel()
	s := startSSHD(t)
	conn := mustConnect(t, s.pool(Options{
		ConnectTimeout: 4 * time.Second, IdleTimeout: 3 * time.Second,
	}), s.endpoint("deploy"))
	wantOutput(t, conn, Script{Text: "sleep 7; echo done"}, "done\n")
	select {
	case <-conn.Done():
	case <-time.After(patience):
		t.Error("the idle connection stays open")
	}
}

func TestRetryAfterHangUpGetsANewConnection(t *testing.T) {
	s := startSSHD(t)
	pool := s.pool(Options{})
	// The script ends its nearest sshd ancestor, which serves this connection alone.
	const hangUp = `p=$$; until grep -q ^sshd /proc/$p/comm; do p=$(cut -d' ' -f4 /proc/$p/stat); done; kill -9 $p`
	for range 3 {
		_, err := mustConnect(t, pool, s.endpoint("deploy")).Run(t.Context(), Script{Text: hangUp})
		wantKind(t, err, Unreachable, "lost")
	}
	if s.logins() != 3 {
		t.Errorf("%d logins", s.logins())
	}
}
