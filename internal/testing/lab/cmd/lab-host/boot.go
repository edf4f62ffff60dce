//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/sys/unix"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// borrowed is all that a host sees of the real machine, read-only, so nothing it runs can harm that machine.
var borrowed = []string{"/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"}

// boot runs as process 1 of new namespaces. It makes root the host's whole file tree, and returns only on failure.
func boot(root string) error {
	machine, err := guest.Load[guest.Machine](root + guest.MachineFile)
	if err != nil {
		return err
	}
	if err := unix.Sethostname([]byte(machine.Hostname)); err != nil {
		return fmt.Errorf("set host name: %w", err)
	}
	// The lab closes standard input once it has plugged in eth0.
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		return err
	}
	if err := configureNetwork(machine); err != nil {
		return err
	}
	if err := mountTree(root, machine); err != nil {
		return err
	}
	if err := errors.Join(os.Chdir(root), unix.PivotRoot(".", ".")); err != nil {
		return fmt.Errorf("change root: %w", err)
	}
	if err := errors.Join(unix.Unmount(".", unix.MNT_DETACH), os.Chdir("/")); err != nil {
		return fmt.Errorf("drop the old root: %w", err)
	}
	// A shell stays as process 1 to collect orphans.
	return unix.Exec("/bin/sh", []string{"init", "-c", guest.BinDir + "/lab-host; exit"}, []string{guest.PathVariable})
}

func configureNetwork(machine guest.Machine) error {
	// Announcing the address spares neighbours the second between their ARP retries.
	if err := os.WriteFile("/proc/sys/net/ipv4/conf/eth0/arp_notify", []byte("1"), 0); err != nil {
		return err
	}
	ip := exec.Command("ip", "-batch", "-")
	ip.Stdin = strings.NewReader(fmt.Sprintf("link set lo up\naddress add %s dev eth0\nlink set eth0 up\n",
		machine.Address))
	if out, err := ip.CombinedOutput(); err != nil {
		return fmt.Errorf("configure eth0: %w: %s", err, out)
	}
	return nil
}

// tree collects the errors of a run of mounts under one root.
type tree struct {
	root string
	err  error
}

func mountTree(root string, machine guest.Machine) error {
	unix.Umask(0o022)
	t := &tree{root: root}
	t.bind(root, "/")
	for _, path := range borrowed {
		if _, err := os.Stat(path); err == nil {
			t.borrow(path, path)
		}
	}
	t.bind(root+"/local", "/usr/local")
	for name, path := range machine.Programs {
		t.borrow(path, filepath.Join(guest.BinDir, name))
	}
	for _, path := range []string{"/usr/bin/systemctl", "/bin/systemctl"} {
		if _, err := os.Stat(path); err == nil {
			t.borrow(machine.Programs["lab-host"], path)
		}
	}

	t.mount("tmpfs", "/dev", "mode=755")
	for _, device := range []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"} {
		t.bind(device, device)
	}
	t.mount("devpts", "/dev/pts", "newinstance,ptmxmode=0666")
	for name, target := range map[string]string{
		"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "fd/0", "stdout": "fd/1", "stderr": "fd/2",
	} {
		t.note(name, os.Symlink(target, filepath.Join(root, "dev", name)))
	}

	// The kernel is shared: its settings are out of reach, and each boot still has an ID of its own.
	t.mount("proc", "/proc", "")
	t.borrow(root+"/proc/sys", "/proc/sys")
	t.note("boot ID", os.WriteFile(root+"/run/boot_id", []byte(uuid.NewString()+"\n"), 0o444))
	t.borrow(root+"/run/boot_id", "/proc/sys/kernel/random/boot_id")
	return t.err
}

func (t *tree) note(path string, err error) {
	if err != nil {
		t.err = errors.Join(t.err, fmt.Errorf("mount %s: %w", path, err))
	}
}

func (t *tree) mount(kind, path, options string) {
	t.note(path, os.MkdirAll(t.root+path, 0o755))
	t.note(path, unix.Mount(kind, t.root+path, kind, unix.MS_NOSUID, options))
}

func (t *tree) bind(source, path string) {
	info, err := os.Stat(source)
	if err != nil {
		t.note(path, err)
		return
	}
	if _, err := os.Stat(t.root + path); err != nil && info.IsDir() {
		t.note(path, os.MkdirAll(t.root+path, 0o755))
	} else if err != nil {
		t.note(path, os.WriteFile(t.root+path, nil, 0o644))
	}
	t.note(path, unix.Mount(source, t.root+path, "", unix.MS_BIND|unix.MS_REC, ""))
}

func (t *tree) borrow(source, path string) {
	t.bind(source, path)
	t.note(path, unix.MountSetattr(unix.AT_FDCWD, t.root+path, unix.AT_RECURSIVE,
		&unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}))
}
