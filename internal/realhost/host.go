//go:build linux

package realhost

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/unseat/unseat/internal/lab"
)

const hostPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Host is one machine of a cluster. Controllers run a kubelet too.
type Host struct {
	Cluster    *Cluster
	Name       string
	Controller bool

	number  int
	nspawn  *exec.Cmd
	initPID atomic.Int64
}

func (h *Host) String() string { return h.Name }

// disk is the folder with all that the host has written.
func (h *Host) disk() string { return filepath.Join(h.Cluster.disks(), h.Name) }

// On reports whether the host has power.
func (h *Host) On() bool { return h.initPID.Load() != 0 }

// PowerOn boots the host, and returns when its sshd listens.
func (h *Host) PowerOn() error {
	if h.nspawn != nil {
		return nil
	}
	if err := h.plug(); err != nil {
		return err
	}
	console, err := os.Create(filepath.Join(h.Cluster.dir, h.Name+".console"))
	if err != nil {
		return err
	}
	defer console.Close()
	layers := h.Cluster.programLayer() + ":" + h.Cluster.debianRoot
	args := []string{h.Name, h.disk(), layers, h.Cluster.images()}
	nspawn := scriptCommand("boot", append(args, cgroups(h.Name)...)...)
	nspawn.Stdout, nspawn.Stderr = console, console
	// A session of its own keeps a Ctrl-C at the operator's terminal from the host.
	nspawn.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Unshareflags: syscall.CLONE_NEWNS}
	if err := nspawn.Start(); err != nil {
		return err
	}
	h.nspawn = nspawn
	if err := lab.Await(h.Name+" to boot", h.booted); err != nil {
		text, _ := os.ReadFile(console.Name())
		return fmt.Errorf("%w\n%s", err, text)
	}
	return nil
}

func (h *Host) booted(ctx context.Context) error {
	if !h.On() {
		parent := strconv.Itoa(h.nspawn.Process.Pid)
		found, err := output(exec.Command("pgrep", "--parent", parent, "--exact", "systemd"))
		if err != nil {
			return fmt.Errorf("systemd has not started: %w", err)
		}
		pid, err := strconv.ParseInt(found, 10, 64)
		if err != nil {
			return err
		}
		h.initPID.Store(pid)
	}
	conn, err := h.Dial(ctx, "127.0.0.1:22")
	if err != nil {
		return err
	}
	return conn.Close()
}

// PowerOff ends every process of the host at once, and takes it off the network.
func (h *Host) PowerOff() error {
	if h.nspawn == nil {
		return nil
	}
	// The cable goes first: a host that loses power does not close its connections.
	if err := h.unplug(); err != nil {
		return err
	}
	victim := int(h.initPID.Swap(0))
	if victim == 0 {
		victim = h.nspawn.Process.Pid
	}
	_ = syscall.Kill(victim, syscall.SIGKILL) // it may have ended
	_ = h.nspawn.Wait()                       // it reports the kill
	h.nspawn = nil
	return lab.Await("the cgroups of "+h.Name+" to empty", func(context.Context) error {
		return removeCgroups(cgroups(h.Name)...)
	})
}

// Run runs a shell text as root on the host, without SSH, and returns what it printed.
// The text stops at its first error, and has args as $1 and so on.
func (h *Host) Run(text string, args ...string) (string, error) {
	pid := h.initPID.Load()
	if pid == 0 {
		return "", fmt.Errorf("%s is off", h)
	}
	enter := []string{"--target", strconv.FormatInt(pid, 10), "--all", "--root", "--wd",
		"env", "-i", "PATH=" + hostPath, "HOME=/root"}
	printed, err := output(exec.Command("nsenter", append(enter, shell(text, args...)...)...))
	if err != nil {
		firstLine, _, _ := strings.Cut(text, "\n")
		return printed, fmt.Errorf("on %s, %q: %w", h, firstLine, err)
	}
	return printed, nil
}

// do is Run for a text whose output does not matter.
func (h *Host) do(text string, args ...string) error {
	_, err := h.Run(text, args...)
	return err
}

// WriteFile writes a file on the host, and makes its folder.
func (h *Host) WriteFile(path, content string) error {
	return h.do(`mkdir -p "${1%/*}" && printf %s "$2" >"$1"`, path, content)
}

// Service returns the name of the distribution's service on this host.
func (h *Host) Service() string {
	if h.Controller {
		return h.Cluster.Distribution.controllerService
	}
	return h.Cluster.Distribution.workerService
}
