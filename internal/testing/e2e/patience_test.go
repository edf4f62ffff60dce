//go:build lab

package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// slowly is longer than a host that says nothing is waited for.
const slowly = 6 * time.Second

// sshConfig gives the operator an SSH config, until the test or subtest is over.
func (s scene) sshConfig(format string, args ...any) {
	s.t.Helper()
	path := filepath.Join(s.Home(), ".ssh/config")
	s.must(os.WriteFile(path, fmt.Appendf(nil, format, args...), 0o600))
	s.t.Cleanup(func() { s.must(os.Remove(path)) })
}

// lateProxy is a ProxyCommand that connects after a while.
func lateProxy(delay time.Duration) string {
	return fmt.Sprintf(`ProxyCommand bash -c 'sleep %.0f; exec 3<>/dev/tcp/%%h/%%p; cat <&3 & exec cat >&3'`,
		delay.Seconds())
}

// touchAgent stands for a hardware key. Like ssh-agent, it serves nobody while it waits for a touch.
type touchAgent struct {
	agent.Agent
	busy sync.Mutex
}

func (a *touchAgent) List() ([]*agent.Key, error) {
	a.busy.Lock()
	defer a.busy.Unlock()
	return a.Agent.List()
}

func (a *touchAgent) Sign(key ssh.PublicKey, data []byte) (*ssh.Signature, error) {
	a.busy.Lock()
	defer a.busy.Unlock()
	time.Sleep(slowly)
	return a.Agent.Sign(key, data)
}

// hardwareKey starts such an agent. It returns its socket, and an inventory in which one host needs it.
func (s scene) hardwareKey(name string) (socket, inventory string) {
	s.t.Helper()
	text, err := os.ReadFile(s.KeyPath())
	s.must(err)
	key, err := ssh.ParseRawPrivateKey(text)
	s.must(err)
	keys := &touchAgent{Agent: agent.NewKeyring()}
	s.must(keys.Add(agent.AddedKey{PrivateKey: key}))
	socket = filepath.Join(s.Home(), "agent")
	listener, err := net.Listen("unix", socket)
	s.must(err)
	s.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() { _, _ = agent.ServeAgent(keys, conn), conn.Close() }()
		}
	}()

	var entries []lab.Entry
	for _, host := range s.Hosts() {
		entry := host.Entry()
		if host.Name() == name {
			entry.SSH.KeyPath += ".pub"
		}
		entries = append(entries, entry)
	}
	inventory, err = s.WriteInventory(entries...)
	s.must(err)
	return socket, inventory
}

func TestSlowLoginsAndAHardwareKeyAreWaitedFor(t *testing.T) {
	s := newScene(t, lab.Spec{})
	socket, inventory := s.hardwareKey("cp3")
	s.sshConfig("IdentityAgent %s\nHost %s\n%s\n", socket, s.Host("cp1").Address(), lateProxy(slowly))
	s.remove("cp3", "-c", inventory).is(op.Removed, s.id("cp3"))
	s.wantRemoved("cp3")
}

func TestEveryKindOfSlownessIsWaitedFor(t *testing.T) {
	if !full || !lab.OpenSSH() {
		t.Skip("this takes minutes, and needs OpenSSH: run make test-full as root")
	}
	removes := func(s scene) {
		s.remove("cp3", "--reset").is(op.Removed, s.id("cp3"))
		s.wantRemoved("cp3")
	}
	t.Run("ConnectTimeout", func(t *testing.T) {
		s := newScene(t, lab.Spec{})
		s.sshConfig("ConnectTimeout 1m\n%s\n", lateProxy(3*slowly))
		removes(s)
	})
	t.Run("a distant cluster", func(t *testing.T) {
		s := newScene(t, lab.Spec{})
		s.must(s.DelaySSH(slowly / 5))
		removes(s)
	})
	t.Run("each command and relay starts late", func(t *testing.T) {
		hosts := lab.Hosts(3)
		for i := range hosts {
			hosts[i].SSHDOptions = []string{`ForceCommand sleep 6; eval "$SSH_ORIGINAL_COMMAND"`}
		}
		hosts[1].SSHDOptions = append(hosts[1].SSHDOptions, "AllowTcpForwarding no")
		removes(newScene(t, lab.Spec{Hosts: hosts}))
	})
}

func TestAHostThatHasAnsweredIsNeverGone(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.sh("cp3", "systemctl stop k0scontroller") // so that its member shows no life
	t.Run("its login is slow", func(t *testing.T) {
		s := scene{s.Lab, t}
		socket, inventory := s.hardwareKey("cp3")
		s.sshConfig("IdentityAgent %s\n", socket)
		s.unseat("plan", "cp3", "--gone", "-c", inventory).refused(codes.HostAlive, "answers over SSH")
	})
	t.Run("it turns us away", func(t *testing.T) {
		s := scene{s.Lab, t}
		s.sh("cp3", ": >/root/.ssh/authorized_keys")
		s.wantNoOfferOfGone(s.unseat("plan", "cp3").refused(codes.AccessDenied, "power the host off").Next)
		s.wantNoOfferOfGone(s.unseat("plan", "cp2").refused(codes.WouldLoseQuorum).Next)
		s.wantNoOfferOfGone(s.unseat("doctor").stdout)
		s.remove("cp3", "--gone", "--member-id", s.id("cp3").String()).refused(codes.HostAlive, "answers over SSH")
		// The advice for an address that is another machine's now.
		s.unseat("plan", "cp3", "--gone", "--member-id", s.id("cp3").String(), "-c", s.inventoryOf("cp1", "cp2")).succeeded()
	})
	s.run("powered off, it is not waited for", func(s scene) {
		s.must(s.Host("cp3").PowerOff())
		s.sshConfig("ConnectTimeout 1h\n")
		s.remove("cp3", "--gone").is(op.Removed, s.id("cp3"))
	})
}

func TestOneSlowProbeOfASurvivorIsAskedAgain(t *testing.T) {
	s := newScene(t, lab.Spec{})
	s.must(s.Host("cp2").PauseEtcd())
	planning := s.start("plan", "cp3")
	time.Sleep(5500 * time.Millisecond) // the stall itself: longer than one probe, and far shorter than two
	s.must(s.Host("cp2").ResumeEtcd())
	planning.wait().succeeded()
}
