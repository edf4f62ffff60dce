package rancher

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/distrotest"
)

var usual = distrotest.Host{Distribution: RKE2, Items: distro.Items{
	"data":                                 "/var/lib/rancher/rke2",
	"service":                              "rke2-server",
	"active":                               "",
	"server":                               "",
	"uninstaller":                          "",
	"config-path":                          "/etc/rancher/rke2/config.yaml",
	"kubeconfig-path":                      "/etc/rancher/rke2/rke2.yaml",
	"unit":                                 "ExecStart=/usr/bin/rke2 server",
	"config /etc/rancher/rke2/config.yaml": "token: " + distrotest.Password + "\ntls-san: [a]\ntls-san: [b]\n",
	"etcd-config": "election-timeout: 5000\nheartbeat-interval: 500\n" +
		"initial-advertise-peer-urls: https://[2001:db8::3]:2380\n" +
		"listen-client-urls: https://[::1]:2379,https://[2001:db8::3]:2379\nlisten-client-http-urls: https://[::1]:2382\n" +
		"log-outputs: [stderr]\n",
	"running etcd": distrotest.Process("etcd", "--config-file=/var/lib/rancher/rke2/server/db/etcd/config"),
}}

func TestRead(t *testing.T) {
	const dropIn = "config /etc/rancher/rke2/config.yaml.d/"
	joins := func(r distro.Reading) any { return r.Host.JoinAddress }
	usual.Check(t, []distrotest.Case{
		{
			Name:  "ports and timings on IPv6",
			Field: func(r distro.Reading) any { return r.Member },
			Want: distro.Member{
				Address: "[::1]:2379", HTTPAddress: "[::1]:2382", Heartbeat: 500 * time.Millisecond, Election: 5 * time.Second,
			},
		},
		{Name: "its static pod runs", Field: distrotest.EtcdRunning, Want: true},
		{
			Name:    "a data dir in the environment",
			Changes: distro.Items{"environment": "export RKE2_DATA_DIR=\"/env\"\n"},
			Field:   distrotest.BetterData,
			Want:    "/env",
		},
		{
			Name:    "a data dir in the unit",
			Changes: distro.Items{"unit": "Environment=\"RKE2_DATA_DIR=/unit\" A=b\nExecStart=rke2 server"},
			Field:   distrotest.BetterData,
			Want:    "/unit",
		},
		{
			Name: "the last drop-in wins",
			Changes: distro.Items{
				"environment":      "RKE2_DATA_DIR=/env",
				dropIn + "10.yaml": "data-dir: /ten",
				dropIn + "50.yaml": `{"data-dir": "/fifty"}`,
			},
			Field: distrotest.BetterData,
			Want:  "/fifty",
		},
		{
			Name:    "a flag wins over all",
			Changes: distro.Items{dropIn + "50.yaml": "data-dir: /fifty", "unit": "ExecStart=rke2 server -d /flag"},
			Field:   distrotest.BetterData,
			Want:    "/flag",
		},
		{
			Name:    "etcd only",
			Changes: distro.Items{dropIn + "50.yaml": "\ufeffdisable-apiserver: yes\r\n"},
			Field:   distrotest.Role,
			Want:    "worker false, member true, API false",
		},
		{
			Name:    "API only",
			Changes: distro.Items{dropIn + "50.yaml": "disable-etcd: true"},
			Field:   distrotest.Role,
			Want:    "worker true, member false, API true",
		},
		{
			Name:    "the server that it joined",
			Changes: distro.Items{dropIn + "50.yaml": "server: https://u:" + distrotest.Password + "@CP1:9345"},
			Field:   joins,
			Want:    "cp1",
		},
		{
			Name:    "the same, in the environment",
			Changes: distro.Items{"environment": "RKE2_URL='https://[2001:db8::1]:9345'"},
			Field:   joins,
			Want:    "2001:db8::1",
		},
		{
			Name:    "a kubelet folder in a list, and a token file",
			Changes: distro.Items{dropIn + "50.yaml": "kubelet-arg+: [v=2, root-dir=/srv/pods]\ntoken-file: /srv/token"},
			Field:   distrotest.Wipe,

			Want: "the uninstaller of rke2: /var/lib/rancher/rke2, /etc/rancher/rke2, /var/lib/kubelet, /srv/pods, /srv/token",
		},
		{
			Name:    "a log of its own",
			Changes: distro.Items{"etcd-config": "wal-dir: /fast/wal"},
			Field:   distrotest.BetterWALDir,
			Want:    "/fast/wal",
		},
		{
			Name:    "an agent",
			Changes: distro.Items{"service": "rke2-agent"},
			Field:   distrotest.Role,
			Want:    "worker true, member false, API false",
		},
	})
	distrotest.Host{Distribution: K3s, Items: usual.Items}.Check(t, []distrotest.Case{
		{
			Name: "a leftover unit beside a renamed one",
			Changes: distro.Items{
				"service": "",
				"units":   "k3s\nk3s-edge\n",
				"unit": "ExecStart=k3s server -d /var/lib/rancher/rke2 -c /etc/rancher/rke2/config.yaml -o " +
					"/etc/rancher/rke2/rke2.yaml",
			},
			Field: distrotest.Unsupported,
			Want:  "several of its services run k3s: k3s, k3s-edge",
		},
	})
}

func TestABrokenFileIsNamedAndNotQuoted(t *testing.T) {
	usual.CheckBroken(t, "config /etc/rancher/rke2/config.yaml", "/etc/rancher/rke2/config.yaml")
}

func FuzzRead(f *testing.F) { usual.Fuzz(f) }

func TestK3sIsFoundUnderAnyName(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"systemd/system/k3s-edge.service": "ExecStart=/usr/local/bin/k3s \\\n    server \\\n\t'--cluster-init' \\\n",
		"systemd/system/node.service":     "ExecStart=/opt/bin/k3s agent --server https://cp1:6443\n",
		"init.d/k3s-pi":                   "command=\"/usr/local/bin/k3s\"\ncommand_args=\"agent \\\n\"\n",
		"systemd/system/k3s-backup.service": "ExecStart=/usr/local/bin/k3s etcd-snapshot save " +
			"--dir /var/lib/rancher/k3s/server/db\n",
	} {
		path := filepath.Join(root, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
		if err != nil {
			t.Fatal(err)
		}
	}
	script := strings.ReplaceAll(k3sShell+probe, "/etc/", root+"/") + "echo $(service_names)"
	output, err := exec.Command("sh", "-c", script).Output()
	if want := "k3s k3s-agent k3s-edge node k3s-pi\n"; err != nil || string(output) != want {
		t.Errorf("got %q, %v; want %q", output, err, want)
	}
}
