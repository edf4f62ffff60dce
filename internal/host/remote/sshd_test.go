//go:build lab && tools && linux

package remote

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var lastPort atomic.Int32

// sshd is OpenSSH's server, with a key that it accepts and a known_hosts that lists it.
type sshd struct {
	t          testing.TB
	dir        string
	port       int
	key        string
	knownHosts string
}

// startSSHD takes lines of sshd_config, in which DIR is the server's folder.
// Lines that start with "$ " run first, in the server's own mount namespace.
func startSSHD(t testing.TB, lines ...string) *sshd {
	t.Helper()
	s := &sshd{t: t, port: 2200 + int(lastPort.Add(1))}
	s.dir = fmt.Sprintf("/run/tmp/%d", s.port)
	s.key, s.knownHosts = s.path("key"), s.path("known_hosts")
	script, config := "", ""
	for _, line := range lines {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			script += command + "\n"
		} else {
			config += line + "\n"
		}
	}
	config = strings.ReplaceAll(config+`HostKey DIR/host
		AuthorizedKeysFile DIR/authorized
		StrictModes no
		UsePAM no
		PidFile none
		MaxStartups 100
		PermitRootLogin yes
		`, "DIR", s.dir)
	if err := os.Mkdir(s.dir, 0o755); err != nil {
		t.Fatal(err)
	}
	s.write("config", config)
	s.sh(`keygen host; keygen key; cp key.pub authorized; echo "$NAME $(cat host.pub)" >known_hosts`)
	if !realRoot {
		script += "exec unshare --map-user=2000 --map-group=2000 "
	} else {
		script += "exec "
	}
	cmd := s.command(script + fmt.Sprintf(`/usr/sbin/sshd -D -p %d -f "$PWD/config" -E "$PWD/log"`, s.port))
	cmd.Stderr = os.Stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if t.Failed() {
			t.Log(s.read("log"))
		}
	})
	eventually(t, "sshd listens", func() bool { return strings.Count(s.read("log"), "Server listening") == 2 })
	return s
}

func (s *sshd) command(script string) *exec.Cmd {
	cmd := exec.Command("unshare", "--mount", "/bin/sh", "-ec", fmt.Sprintf(`NAME='[127.0.0.1]:%d'
		keygen() { name=$1; shift; ssh-keygen -q -t ed25519 -N '' "$@" -f "$name"; }
		hide() {
			for program; do
				while path=$(command -v $program) && [ -f "$path" ]; do mount --bind /dev/null "$path"; hash -r; done
			done
		}
		%s`, s.port, script))
	cmd.Dir = s.dir
	return cmd
}

func (s *sshd) sh(script string) string {
	s.t.Helper()
	out, err := s.command(script).CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (s *sshd) path(name string) string { return filepath.Join(s.dir, name) }

func (s *sshd) read(name string) string {
	text, _ := os.ReadFile(s.path(name))
	return string(text)
}

func (s *sshd) write(name, text string) {
	s.t.Helper()
	if err := os.WriteFile(s.path(name), []byte(text), 0o644); err != nil {
		s.t.Fatal(err)
	}
}

func (s *sshd) logins() int { return strings.Count(s.read("log"), "Accepted publickey") }

func (s *sshd) endpoint(user string) Endpoint {
	return Endpoint{Address: "127.0.0.1", Port: s.port, User: user, KeyPath: s.key}
}

func (s *sshd) pool(options Options) *Pool {
	options.KnownHosts = append(options.KnownHosts, s.knownHosts)
	if options.ConnectTimeout == 0 {
		options.ConnectTimeout = patience
	}
	pool := NewPool(options)
	s.t.Cleanup(pool.Close)
	return pool
}

func (s *sshd) connect(user string) *Conn {
	s.t.Helper()
	return mustConnect(s.t, s.pool(Options{}), s.endpoint(user))
}

// agent starts an ssh-agent that holds the named keys, and returns its socket.
func (s *sshd) agent(keys string) string {
	s.t.Helper()
	socket := s.path("agent")
	cmd := exec.Command("ssh-agent", "-D", "-a", socket)
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	eventually(s.t, "the agent takes the keys", func() bool {
		return s.command("SSH_AUTH_SOCK=agent ssh-add "+keys).Run() == nil
	})
	return socket
}

const patience = time.Minute

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

func mustConnect(t testing.TB, pool *Pool, e Endpoint) *Conn {
	t.Helper()
	conn, err := pool.Connect(t.Context(), e)
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

func wantOutput(t testing.TB, conn *Conn, script Script, want string) {
	t.Helper()
	if got, err := conn.Run(t.Context(), script); err != nil || string(got) != want {
		t.Errorf("got %.200q, %v; want %.200q", got, err, want)
	}
}

func wantKind(t testing.TB, err error, kind Kind, words ...string) {
	t.Helper()
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Kind != kind {
		t.Fatalf("got %#v (%v), want kind %s", err, err, kind)
	}
	for _, word := range append(words, failure.Endpoint) {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q lacks %q", err, word)
		}
	}
}

// serve runs handle for each connection to a new loopback port.
func serve(t testing.TB, host string, handle func(net.Conn)) *net.TCPAddr {
	t.Helper()
	listener, err := net.Listen("tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr)
}

func echo(conn net.Conn) { _, _ = io.Copy(conn, conn) }

// link stands between us and sshd. While it is locked no byte gets through.
type link struct {
	sync.RWMutex
	endpoint Endpoint
	accepted atomic.Int32
}

func (s *sshd) link() *link {
	l := &link{endpoint: s.endpoint("deploy")}
	l.endpoint.Settings = &Settings{HostKey: s.read("host.pub")}
	target := l.endpoint.hostPort()
	l.endpoint.Port = serve(s.t, "127.0.0.1", func(near net.Conn) {
		l.accepted.Add(1)
		far, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		defer far.Close()
		go func() { _, _ = io.Copy(linkEnd{l, far}, near); _ = far.Close() }()
		_, _ = io.Copy(linkEnd{l, near}, far)
	}).Port
	return l
}

type linkEnd struct {
	link *link
	to   io.Writer
}

func (e linkEnd) Write(p []byte) (int, error) {
	e.link.RLock()
	to := e.to
	e.link.RUnlock()
	return to.Write(p)
}

// operator answers questions, and counts them.
type operator struct {
	passphrase string
	password   string
	trusts     bool
	delay      time.Duration
	asked      []string // unguarded, since questions come one at a time
}

func (o *operator) Passphrase(keyPath string) ([]byte, error) {
	o.asked = append(o.asked, keyPath)
	return []byte(o.passphrase), nil
}

func (o *operator) TrustHostKey(host, fingerprint string) (bool, error) {
	o.asked = append(o.asked, host+" "+fingerprint)
	time.Sleep(o.delay)
	return o.trusts, nil
}

func (o *operator) SudoPassword(user, _ string) ([]byte, error) {
	o.asked = append(o.asked, user)
	return []byte(o.password), nil
}
