//go:build linux

package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/unseat/unseat/internal/lab/guest"
)

// PauseEtcd freezes the host's member alone, be it etcd or dqlite.
func (h *Host) PauseEtcd() error { return h.freeze(h.lab.store().program()) }

// ResumeEtcd undoes PauseEtcd.
func (h *Host) ResumeEtcd() error { return h.signal(h.lab.store().program(), syscall.SIGCONT) }

// freeze signals until every thread has stopped, since a process may fork before the signal lands.
func (h *Host) freeze(program string) error {
	if err := h.signal(program, syscall.SIGSTOP); err != nil {
		return err
	}
	defer h.closeKubeConnections()
	return Await(h.Name()+" to pause", func(context.Context) error {
		if h.awake(program) {
			return errors.Join(errors.New("a thread still runs"), h.signal(program, syscall.SIGSTOP))
		}
		return nil
	})
}

func (h *Host) signal(program string, signal syscall.Signal) error {
	pids := h.processes(program)
	if len(pids) == 0 {
		return fmt.Errorf("host %s runs no process %s", h.Name(), program)
	}
	for _, pid := range pids {
		if err := syscall.Kill(pid, signal); err != nil && !errors.Is(err, syscall.ESRCH) {
			return err
		}
	}
	return nil
}

// processes returns the IDs, as the sandbox numbers them, of the host's processes of one program.
func (h *Host) processes(program string) []int {
	b, err := h.running()
	if err != nil {
		return nil
	}
	namespace, err := os.Readlink(fmt.Sprintf("/proc/%d/ns/pid", b.init.Pid))
	if err != nil {
		return nil
	}
	var pids []int
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		// A process that has just ended fails these reads, and is rightly left out.
		if link, _ := os.Readlink(dir + "/ns/pid"); link != namespace {
			continue
		}
		commandLine, _ := os.ReadFile(dir + "/cmdline")
		if command, _, _ := strings.Cut(string(commandLine), "\x00"); guest.ProgramOf(command) == program {
			pid, _ := strconv.Atoi(filepath.Base(dir))
			pids = append(pids, pid)
		}
	}
	return pids
}

// awake reports whether any thread of the program is running or could be. One that waits in the
// kernel, as for a frozen child to exec, stops before it runs again.
func (h *Host) awake(program string) bool {
	for _, pid := range h.processes(program) {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/status", pid))
		for _, thread := range threads {
			status, _ := os.ReadFile(thread)
			if text := string(status); strings.Contains(text, "State:\tR") || strings.Contains(text, "State:\tS") {
				return true
			}
		}
	}
	return false
}

// awaitEtcdExit waits until the host's etcd no longer runs.
func (h *Host) awaitEtcdExit() error {
	return Await("etcd on "+h.Name()+" to exit", func(context.Context) error {
		if h.pluggedIn() && h.awake("etcd") {
			return errors.New("it still runs")
		}
		return nil
	})
}
