//go:build lab

package lab_test

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/unseat/unseat/internal/testing/lab"
)

func TestHostsShareNothing(t *testing.T) {
	t.Parallel()
	l := lab.New(t, lab.Spec{
		NoKubernetes: true, Hosts: []lab.HostSpec{{Name: "cp1", Hostname: "CP-One"}, {Name: "w1", Role: lab.Worker}},
	})
	controller, worker := l.Host("cp1"), l.Host("w1")

	equal(t, "host name", run(t, controller, "uname -n"), "CP-One")
	for _, file := range []string{"/etc/machine-id", "/proc/sys/kernel/random/boot_id"} {
		if run(t, controller, "cat "+file) == run(t, worker, "cat "+file) {
			t.Errorf("both hosts have the same %s", file)
		}
	}
	const countEtcd = "cat /proc/[0-9]*/comm | grep -cx etcd || true"
	equal(t, "etcd processes on the controller", run(t, controller, countEtcd), "1")
	equal(t, "etcd processes on the worker", run(t, worker, countEtcd), "0")
	equal(t, "mode of /usr", run(t, worker, `grep ' /usr ' /proc/mounts | cut -d' ' -f4 | cut -d, -f1`), "ro")

	run(t, controller, "mkdir /data && echo kept >/data/note && echo lost >/run/note")
	equal(t, "the file on the worker", run(t, worker, "test -e /data || echo none"), "none")
	lab.Must(t, controller.PowerOff())
	equal(t, "the file while off", string(must(os.ReadFile(controller.Path("/data/note")))(t)), "kept\n")
	if _, err := controller.Run("true"); err == nil {
		t.Error("a host that is off ran a command")
	}
	lab.Must(t, controller.PowerOn())
	equal(t, "files after a boot", run(t, controller, "cat /data/note /run/note || true"), "kept")

	machineID := run(t, controller, "cat /etc/machine-id")
	lab.Must(t, controller.Reimage())
	equal(t, "files after re-imaging",
		run(t, controller, "ls -d /data /var/lib/k0s /etc/k0s /usr/local/bin/k0s || true"), "")
	if run(t, controller, "cat /etc/machine-id") == machineID {
		t.Error("re-imaging kept the machine ID")
	}
}

func TestSSH(t *testing.T) {
	t.Parallel()
	l := lab.New(t, lab.Spec{NoKubernetes: true, Hosts: []lab.HostSpec{
		{Name: "cp1"},
		{Name: "w1", Role: lab.Worker, SSHDOptions: []string{"AllowTcpForwarding no"}},
	}})
	h, hardened := l.Host("cp1"), l.Host("w1")
	client := must(login(t, l, "root", h.Address()))(t)

	says(t, client, "uname -n; exit 7", "cp1\n", 7)
	lab.Must(t, must(client.Dial("tcp", "127.0.0.1:2379"))(t).Close())
	_, err := must(login(t, l, "root", hardened.Address()))(t).Dial("tcp", "127.0.0.1:22")
	if err == nil || !strings.Contains(err.Error(), "administratively prohibited") {
		t.Errorf("a tunnel through a host that forbids them: %v", err)
	}

	lab.Must(t, h.CutSSH())
	_ = client.Wait() // returns only if the connection was dropped
	if _, err := login(t, l, "root", h.Address()); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("a login with SSH cut: %v", err)
	}
	lab.Must(t, h.RestoreSSH())

	const roundTrip = 50 * time.Millisecond
	lab.Must(t, l.DelaySSH(roundTrip))
	client = must(login(t, l, "root", h.Address()))(t)
	sent := time.Now()
	_, _, err = client.SendRequest("keepalive@openssh.com", true, nil)
	if took := time.Since(sent); err != nil || took < roundTrip { // load can only make it slower
		t.Errorf("a delayed round trip took %s: %v", took, err)
	}
	lab.Must(t, l.DelaySSH(0))

	floating := l.Address(30)
	lab.Must(t, h.AddAddress(floating))
	says(t, must(login(t, l, "root", floating))(t), "uname -n", "cp1\n", 0)

	lab.Must(t, h.ReplaceHostKey())
	_, err = login(t, l, "root", h.Address())
	if mismatch, ok := errors.AsType[*knownhosts.KeyError](err); !ok || len(mismatch.Want) == 0 {
		t.Errorf("a login after the host key changed: %v", err)
	}

	lab.Must(t, h.ChangeAddress(99))
	says(t, must(login(t, l, "root", l.Address(99)))(t), "uname -n", "cp1\n", 0)
	if inventory := string(must(os.ReadFile(l.Inventory()))(t)); !strings.Contains(inventory, l.Address(99).String()) {
		t.Errorf("the inventory lacks the new address:\n%s", inventory)
	}
}

func TestOrdinaryUsers(t *testing.T) {
	t.Parallel()
	spec := lab.Spec{NoKubernetes: true, Hosts: []lab.HostSpec{{Name: "cp1", User: "guest"}}}
	if !lab.OpenSSH() {
		if _, err := lab.Start(spec); err == nil || !strings.Contains(err.Error(), "need root and OpenSSH") {
			t.Fatalf("a lab with users that this machine cannot give it: %v", err)
		}
		return
	}
	l := lab.New(t, spec)
	guest := must(login(t, l, "guest", l.Host("cp1").Address()))(t)
	says(t, guest, "test -r /var/lib/k0s/pki/admin.conf", "", 1)
	if lab.CanElevate("sudo") {
		says(t, guest, "sudo -n true", "sudo: a password is required\n", 1)
	}
	says(t, guest, "systemctl is-active k0scontroller", "active\n", 0)
	says(t, guest, "systemctl stop k0scontroller.service",
		"Failed to stop k0scontroller.service: Interactive authentication required.\n", 1)
}
