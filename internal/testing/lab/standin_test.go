//go:build lab

package lab_test

import (
	"context"
	"slices"
	"testing"

	"github.com/unseat/unseat/internal/testing/lab"
)

func TestSystemctlAndK0s(t *testing.T) {
	t.Parallel()
	l := lab.New(t, lab.Spec{NoKubernetes: true, Hosts: []lab.HostSpec{{Name: "cp1", DataDir: "/srv/k0s data"}}})
	h := l.Host("cp1")
	client := must(login(t, l, "root", h.Address()))(t)
	const (
		unit = "/etc/systemd/system/k0scontroller.service"
		link = "/etc/systemd/system/multi-user.target.wants/k0scontroller.service"
		wal  = "test -d '/srv/k0s data/etcd/member/wal'"
	)

	says(t, client, "systemctl cat k0scontroller | head -2", "# "+unit+"\n[Unit]\n", 0)
	says(t, client, "systemctl cat k0sworker", "No files found for k0sworker.service.\n", 1)
	says(t, client, "systemctl stop k0sworker",
		"Failed to stop k0sworker.service: Unit k0sworker.service not loaded.\n", 5)
	says(t, client, "systemctl is-active k0sworker k0scontroller", "inactive\nactive\n", 0)
	says(t, client, "k0s reset", "Error: k0s seems to be running, please stop k0s before reset\n", 1)

	hold := must(h.Hold("systemctl stop"))(t)
	stopped := make(chan error)
	go func() {
		_, err := h.Run("systemctl --quiet stop k0scontroller")
		stopped <- err
	}()
	lab.Must(t, hold.Await())
	says(t, client, "systemctl is-active --quiet k0scontroller", "", 0)
	lab.Must(t, hold.Release())
	lab.Must(t, <-stopped)
	says(t, client, "systemctl is-active k0scontroller", "inactive\n", 3)
	says(t, client, "grep -lx etcd /proc/[0-9]*/comm 2>/dev/null | wc -l", "0\n", 0)
	says(t, client, "k0s stop", "Error: already stopped\n", 1)
	if commands := must(h.Commands())(t); !slices.Contains(commands, "systemctl --quiet stop k0scontroller") {
		t.Errorf("the log lacks the stop: %q", commands)
	}

	lab.Must(t, h.Reboot())
	equal(t, "an enabled service after a boot", run(t, h, "systemctl is-active k0scontroller"), "active")
	lab.Must(t, h.AwaitReady())
	run(t, h, "systemctl disable k0scontroller")
	lab.Must(t, h.Reboot())
	client = must(login(t, l, "root", h.Address()))(t)
	says(t, client, "systemctl is-active k0scontroller; systemctl is-enabled k0scontroller", "inactive\ndisabled\n", 1)
	says(t, client, "systemctl enable --now k0scontroller", "Created symlink "+link+" → "+unit+".\n", 0)
	says(t, client, "systemctl disable --now k0scontroller", `Removed "`+link+"\".\n", 0)

	says(t, client, "k0s reset 2>/dev/null && "+wal, "", 0)
	says(t, client, "k0s stop", "Error: k0s has not been installed as a service\n", 1)
	says(t, client, "k0s reset --data-dir '/srv/k0s data' 2>/dev/null && ! "+wal+" && k0s version", "v1.34.3+k0s.0\n", 0)

	run(t, h, `printf '[Service]\nExecStart=/bin/mktemp -p /opt\nRestart=always\nRestartSec=0.01\n`+
		`' >/etc/systemd/system/crash.service`)
	says(t, client, "systemctl daemon-reload && systemctl start --no-block crash", "", 0)
	eventually(t, "a service to be restarted", "3",
		func(context.Context) (string, error) { return h.Run("ls /opt | head -3 | wc -l") })
}
