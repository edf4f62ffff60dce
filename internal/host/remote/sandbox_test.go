//go:build lab && tools && linux

package remote

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// The tests run in mount, network and PID namespaces of their own, with their
// own /etc and /run. Without real root only one user ID exists: sshd then runs
// unprivileged, every account shares its ID, and a user namespace stands in for sudo.
const sandboxVariable = "UNSEAT_TEST_SANDBOX"

var realRoot = os.Getenv(sandboxVariable) == "root"

// loginShells are the accounts that may sudo, named after their shells. The
// shells that are not part of a base system join in where they are installed.
var loginShells = map[string]string{"deploy": "/bin/sh", "bash": "/bin/bash"}

func TestMain(m *testing.M) {
	enter := reexecInNamespaces
	if os.Getenv(sandboxVariable) != "" {
		enter = furnishSandbox
	}
	if err := enter(); err != nil {
		fmt.Fprintln(os.Stderr, "SSH tests:", err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func reexecInNamespaces() error {
	for _, program := range []string{
		"/usr/sbin/sshd", "ssh", "ssh-keygen", "ssh-agent", "sudo", "doas", "busybox", "socat", "nc", "ip", "unshare",
	} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("install %s: %w", program, err)
		}
	}
	cmd := exec.Command("/proc/self/exe", os.Args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Env = append(os.Environ(), sandboxVariable+"=root", "HOME=/run/homes/operator", "SSH_AUTH_SOCK=",
		"SSH_KNOWN_HOSTS=", "TMPDIR=/run/tmp")
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID, Pdeathsig: syscall.SIGKILL,
	}
	if os.Getuid() != 0 {
		cmd.Env = append(cmd.Env, sandboxVariable+"=user")
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	if err := cmd.Run(); err != nil {
		return err
	}
	os.Exit(0)
	return nil
}

func furnishSandbox() error {
	if os.Getpid() != 1 {
		return fmt.Errorf("%s is set outside the sandbox", sandboxVariable)
	}
	for _, name := range []string{"tcsh", "fish", "zsh"} {
		if path, err := exec.LookPath(name); err == nil {
			loginShells[name] = path
		}
	}
	accounts := map[string]string{"doas": "/bin/sh", "plain": "/bin/sh", "noisy": "/run/noisy", "locked": "/bin/false"}
	sudoers := "noisy"
	for name, shell := range loginShells {
		accounts[name] = shell
		sudoers += "," + name
	}
	var script strings.Builder
	fmt.Fprintf(&script, `set -e
		PATH=$PATH:/usr/sbin:/sbin
		mount --make-rprivate /
		mount -t proc proc /proc
		mount -t tmpfs -o mode=755 run /run
		mount -t tmpfs -o mode=755 local /usr/local/bin
		ip link set lo up
		mkdir -p /run/sshd /run/homes/root /run/homes/operator
		mkdir -m 1777 /run/tmp
		cp -dR --preserve=mode /etc /run/etc 2>/dev/null || true
		mount --bind /run/etc /etc
		rm -rf /etc/sudoers /etc/doas.conf /etc/ssh/ssh_known_hosts /etc/ssh/ssh_config
		echo "127.0.0.1 localhost $(uname -n)" >/etc/hosts
		printf 'root:*:0:0::/run/homes/root:/bin/sh\nsshd:*:999:999::/run/sshd:/bin/false\n' >/etc/passwd
		echo 'Defaults secure_path=/usr/bin:/bin, use_pty, !syslog' >/etc/sudoers
		printf '%s ALL=(root) NOPASSWD: /bin/sh\nplain ALL=(root) ALL\n' >>/etc/sudoers
		echo 'permit nopass nolog doas as root cmd /bin/sh' >/etc/doas.conf
		chmod 440 /etc/sudoers /etc/doas.conf
		printf '#!/bin/sh\necho Authorized use only; printf "no line end"; echo Last login: never >&2\n' >/run/noisy
		echo 'exec /bin/sh "$@"' >>/run/noisy
		printf '#!/bin/sh\necho installed by hand\n' >/usr/local/bin/k0s
		chmod 755 /run/noisy /usr/local/bin/k0s
	`, sudoers)
	id := 2000
	for name, shell := range accounts {
		fmt.Fprintf(&script, "echo %s:*:%d:%[2]d::/run/homes/%[1]s:%[3]s >>/etc/passwd; mkdir -m 777 /run/homes/%[1]s\n",
			name, id, shell)
		if realRoot {
			id++
		}
	}
	if !realRoot {
		script.WriteString(`printf '#!/bin/sh\n[ $USER != plain ] || { echo a password is required >&2; exit 1; }\n` +
			`shift; exec unshare -r "$@"\n' >/run/elevate
			chmod 755 /run/elevate
			for program in sudo doas; do mount --bind /run/elevate "$(command -v $program)"; done`)
	}
	if out, err := exec.Command("/bin/sh", "-c", script.String()).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}
