//go:build linux

package lab

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// Host is one machine of a lab.
type Host struct {
	lab   *Lab
	index int
	root  string
	// hasDisk means that root is a file system of its own.
	hasDisk atomic.Bool

	mu         sync.Mutex
	spec       HostSpec
	address    netip.Addr
	hostKey    sshKey
	cluster    *authorities // nil on a blank host
	memberID   uint64
	memberName string
	etcd       *clientv3.Client
	boot       *boot // nil while off
}

// boot is the state that a power-off loses.
type boot struct {
	init    *os.Process
	ended   chan struct{}
	linkCut bool
	sshPath guest.SSHPath
}

// Name returns the host's name in the lab.
func (h *Host) Name() string {
	return h.Spec().Name
}

// Spec returns the host's description, with the defaults filled in.
func (h *Host) Spec() HostSpec {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.spec
}

// Address returns the host's own IP address.
func (h *Host) Address() netip.Addr {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.address
}

// Path returns where a file of the host is for the caller to read or write, even while the host is off.
func (h *Host) Path(path string) string {
	if rest, err := filepath.Rel("/usr/local", path); err == nil && filepath.IsLocal(rest) {
		// The rest of /usr is the machine's, and would hide it.
		return filepath.Join(h.root, "local", rest)
	}
	return filepath.Join(h.root, path)
}

func (h *Host) respecify(spec HostSpec, address netip.Addr) error {
	if spec.Octet != 0 {
		address = h.lab.Address(spec.Octet)
	}
	spec = spec.withDefaults(h.lab.spec.Flavour, address)
	if err := spec.check(OpenSSH()); err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.spec, h.address = spec, address
	return nil
}

// running returns the current boot, or an error if the host is off.
func (h *Host) running() (*boot, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.boot == nil {
		return nil, fmt.Errorf("host %s is off", h.spec.Name)
	}
	return h.boot, nil
}

// PowerOn boots the host, and returns once SSH answers and its enabled services were started.
// [Host.AwaitReady] waits for them to serve.
func (h *Host) PowerOn() error {
	if _, err := h.running(); err == nil {
		return nil
	}
	if err := h.prepareBoot(); err != nil {
		return err
	}
	log, err := os.OpenFile(h.Path(guest.LogDir+"/init.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := exec.Command(h.lab.programs["lab-host"], "boot", h.root)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Setsid: true,
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID |
			syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC,
	}
	plugged, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("boot %s: %w", h.Name(), err)
	}
	b := &boot{init: cmd.Process, ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // it only ever ends by being killed
		close(b.ended)
	}()
	h.mu.Lock()
	h.boot = b
	h.mu.Unlock()
	if err := errors.Join(h.plug(cmd.Process.Pid), plugged.Close()); err != nil {
		return err
	}
	return h.awaitConsole(b)
}

func (h *Host) prepareBoot() error {
	spec := h.Spec()
	files := h.files()
	h.unmountOwn("/run")
	files.remove("/run", "/tmp")
	files.note(h.mountOwnRun())
	files.mkdir(0o755, "/run/sshd", "/run/systemd/system")
	files.mkdir(0o777|os.ModeSticky, "/run/lock", "/tmp")
	files.write("/etc/hosts", 0o644, fmt.Sprintf("127.0.0.1 localhost\n%s %s\n", h.Address(), spec.Hostname))
	files.writeJSON(guest.MachineFile, guest.Machine{
		Hostname: spec.Hostname,
		Address:  netip.PrefixFrom(h.Address(), subnetBits),
		Programs: h.lab.programs,
		SSHD:     sshdPath(),
	})
	return files.err
}

func (h *Host) awaitConsole(b *boot) error {
	var crash error
	err := Await(h.Name()+" to boot", func(context.Context) error {
		select {
		case <-b.ended:
			crash = fmt.Errorf("host %s did not boot:\n%s", h.Name(), h.logs())
			return nil
		default:
			_, err := h.Run("true")
			return err
		}
	})
	return errors.Join(err, crash)
}

// PowerOff pulls the plug: every process dies, and no peer is told. Files stay, except in /run and /tmp.
func (h *Host) PowerOff() error {
	h.mu.Lock()
	b := h.boot
	h.boot = nil
	h.mu.Unlock()
	if b == nil {
		return nil
	}
	// Unplugging first keeps the kernel from closing the dead processes' connections.
	err := errors.Join(ip("link delete "+h.port()), b.init.Kill())
	<-b.ended
	h.closeKubeConnections()
	return err
}

// Reboot powers the host off and on.
func (h *Host) Reboot() error {
	return h.whileOff(func() error { return nil })
}

func (h *Host) whileOff(change func() error) error {
	if err := h.PowerOff(); err != nil {
		return err
	}
	if err := change(); err != nil {
		return err
	}
	return h.PowerOn()
}

// AwaitReady waits until the host's member and API server answer, and its objects exist.
func (h *Host) AwaitReady() error {
	return Await(h.Name()+" to be ready", func(ctx context.Context) error {
		if h.Spec().hasMember() {
			if err := h.lab.store().serves(ctx, h); err != nil {
				return err
			}
		}
		if h.lab.spec.NoKubernetes {
			return nil
		}
		if err := h.checkAPIServer(ctx); err != nil {
			return err
		}
		return h.checkObjects(ctx)
	})
}
