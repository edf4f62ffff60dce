package k0s

import (
	"fmt"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/distrotest"
)

var usual = distrotest.Host{Distribution: Distribution, Items: distro.Items{
	"data":        usualDataDir,
	"config-path": usualConfig,
	"service":     "k0scontroller",
	"active":      "",
	"unit":        "ExecStart=/bin/k0s controller --enable-worker=true",
	"config":      "spec:\n  storage:\n    etcd:\n      peerAddress: 192.0.2.3\n  secret: " + distrotest.Password,
	"running etcd": distrotest.Process("etcd", "--data-dir=/var/lib/other",
		"--initial-advertise-peer-urls=https://10.244.0.9:2380"),
}}

func TestRead(t *testing.T) {
	server := func(r distro.Reading) any { return r.Host.KubeletServer }
	withFlags := func(flags string) distro.Items {
		return distro.Items{"unit": "ExecStart=/bin/k0s controller " + flags}
	}
	usual.Check(t, []distrotest.Case{
		{Name: "a node is named in lower case", Field: distrotest.NodeName, Want: "cp3"},
		{Name: "no kubelet", Changes: withFlags("--enable-worker=false"), Field: distrotest.NodeName, Want: ""},
		{
			Name:    "an override with =",
			Changes: withFlags(`--enable-worker --kubelet-extra-args=--v=2\x20--hostname-override=Edge`),
			Field:   distrotest.NodeName,
			Want:    "edge",
		},
		{
			Name:    "an override with a space",
			Changes: withFlags(`--enable-worker --kubelet-extra-args "--hostname-override edge"`),
			Field:   distrotest.NodeName,
			Want:    "edge",
		},
		{
			Name:    "a data dir of its own",
			Changes: withFlags("--data-dir /srv/k0s/"),
			Field:   distrotest.BetterData,
			Want:    "/srv/k0s",
		},
		{
			Name: "flags from an environment file",
			Changes: distro.Items{
				"unit":             "EnvironmentFile=-/etc/default/k0s\nExecStart=/bin/k0s controller $FLAGS",
				"unit-environment": "# mine\r\nTOKEN=" + distrotest.Password + "\r\nFLAGS=--debug --data-dir /srv/k0s\r\n",
			},
			Field: distrotest.BetterData,
			Want:  "/srv/k0s",
		},
		{
			Name: "flags in a shell's command",
			Changes: distro.Items{
				"unit": "Environment=DIR=/srv/k0s\nExecStart=/bin/sh -ec 'cd /; exec env A=b k0s controller --data-dir=${DIR}'",
			},
			Field: distrotest.BetterData,
			Want:  "/srv/k0s",
		},
		{
			Name:    "a masked unit leaves the inventory's data dir alone",
			Changes: distro.Items{"data": "/srv/k0s", "unit": "# Unit k0scontroller.service is masked.", "masked": ""},
			Field:   func(r distro.Reading) any { return fmt.Sprint(r.Better, r.Host.DataDir, r.Host.Faults) },
			Want:    "<nil>/srv/k0s[{ServiceMasked k0scontroller}]",
		},
		{
			Name: "the timings of the running etcd",
			Changes: distro.Items{
				"running etcd": distrotest.Process("etcd", "--data-dir=/var/lib/k0s/etcd", "--election-timeout=8000"),
			},
			Field: func(r distro.Reading) any { return r.Member.Election },
			Want:  8 * time.Second,
		},
		{
			Name: "the running etcd outranks an edited storage type",
			Changes: distro.Items{
				"running etcd": distrotest.Process("etcd", "--data-dir=/var/lib/k0s/etcd"),
				"config":       "spec: {storage: {type: kine}}",
			},
			Field: distrotest.Storage,
			Want:  "",
		},
		{
			Name: "disks",
			Changes: distro.Items{
				"read-only": "/var/lib\n/etc/systemd/system\n",
				"room":      "4096 0 0 0 0 /no/limits\n4096 900 3 50 7 /srv/k0s data\n4096 90000 80000 50 0 /var/lib\n",
			},
			Field: func(r distro.Reading) any { return fmt.Sprint(r.Host.Faults) },
			Want:  "[{DiskReadOnly /var/lib} {DiskFull /srv/k0s data} {NoInodes /var/lib}]",
		},
		{Name: "a pod's etcd is not the host's", Field: distrotest.EtcdRunning, Want: false},
		{
			Name: "its etcd, in a data dir with a space",
			Changes: distro.Items{
				"data":         "/srv/k0s data",
				"unit":         `ExecStart=k0s controller --data-dir=/srv/k0s\x20data`,
				"running etcd": distrotest.Process("etcd", "--name=cp3", "--data-dir=/srv/k0s data/etcd"),
			},
			Field: distrotest.EtcdRunning,
			Want:  true,
		},
		{
			Name:    "a wipe takes the kubelet's folder too",
			Changes: withFlags("--kubelet-root-dir /k"),
			Field:   distrotest.Wipe,
			Want:    "k0s reset: /var/lib/k0s, /k",
		},
		{
			Name:    "a wipe uses the service's program and runtime",
			Changes: distro.Items{"unit": "ExecStart=/opt/k0s/k0s controller --cri-socket remote:unix:///run/cri.sock"},
			Field:   func(r distro.Reading) any { return r.Host.Wipe.Binary + " " + r.Host.Wipe.CRISocket },
			Want:    "/opt/k0s/k0s remote:unix:///run/cri.sock",
		},
		{
			Name: "the running process outranks an edited unit",
			Changes: distro.Items{
				"running k0s": distrotest.Process("k0s", "api") + distrotest.Process("k0s", "controller", "--data-dir=/srv/k0s"),
			},
			Field: distrotest.BetterData,
			Want:  "/srv/k0s",
		},
		{
			Name:    "the running kubelet outranks a new host name",
			Changes: distro.Items{"running kubelet": distrotest.Process("/var/lib/k0s/bin/kubelet", "--hostname-override=old")},
			Field:   distrotest.NodeName,
			Want:    "old",
		},
		{
			Name: "another installation's kubelet is not its own",
			Changes: distro.Items{
				"unit":            "ExecStart=k0s controller",
				"running kubelet": distrotest.Process("/usr/bin/kubelet", "--hostname-override=old"),
			},
			Field: distrotest.NodeName,
			Want:  "",
		},
		{
			Name:    "a kubelet folder in the extra arguments",
			Changes: withFlags(`--enable-worker --kubelet-extra-args=--v=2\x20--root-dir=/srv/pods/`),
			Field:   distrotest.Wipe,
			Want:    "k0s reset: /var/lib/k0s, /srv/pods",
		},
		{
			Name: "tokens, and a password in its configuration",
			Changes: distro.Items{
				"unit":             "ExecStart=k0s controller --token-file /root/token",
				"credential-files": "/etc/k0s/old\n",
				"config":           "spec: {x: {authPass: " + distrotest.Password + "}}",
			},
			Field: distrotest.Wipe,
			Want:  "k0s reset: /var/lib/k0s, /etc/k0s/k0s.yaml, /etc/k0s/old, /root/token",
		},
		{
			Name:    "a stopped etcd's log is where it is configured",
			Changes: distro.Items{"config": "spec: {storage: {etcd: {extraArgs: {wal-dir: /fast/wal}}}}"},
			Field:   distrotest.BetterWALDir,
			Want:    "/fast/wal",
		},
		{
			Name: "a running etcd's log is where it runs",
			Changes: distro.Items{
				"running etcd": distrotest.Process("etcd", "--cert-file=/var/lib/k0s/pki/x", "--data-dir", "/fast"),
			},
			Field: distrotest.BetterWALDir,
			Want:  "/fast/member/wal",
		},
		{
			Name:    "an external address with a port",
			Changes: distro.Items{"config": "spec: {api: {externalAddress: 'API.example:7443'}}"},
			Field:   func(r distro.Reading) any { return r.Host.APIAddress },
			Want:    "api.example",
		},
		{
			Name: "a kubelet that was not restarted after an edit",
			Changes: distro.Items{
				"kubelet-server": "https://192.0.2.9:6443",
				"kubelet-peers":  "10.244.0.5:8080\n192.0.2.1:6443\n",
			},
			Field: server,
			Want:  "https://192.0.2.1:6443",
		},
		{
			Name: "a kubelet that was",
			Changes: distro.Items{
				"kubelet-server": "https://192.0.2.9:6443",
				"kubelet-peers":  "192.0.2.1:6443\n192.0.2.9:6443\n",
			},
			Field: server,
			Want:  "https://192.0.2.9:6443",
		},
		{
			Name: "keepalived and kube-vip",
			Changes: distro.Items{
				"keepalived": "vrrp_instance a {\n authentication { auth_pass " + distrotest.Password +
					" }\n virtual_ipaddress {\n 192.0.2.50/24 brd 192.0.2.255 dev eth0\n# 192.0.2.51\n 2001:DB8::50 }\n}",
				"kube-vip":             "192.0.2.60\napi.example\n",
				"keepalived-installed": "virtual_ipaddress { 192.0.2.70 }",
			},
			Field: func(r distro.Reading) any { return r.Host.Keeps.String() + "; " + r.Host.Floating.String() },
			Want:  "192.0.2.50, 192.0.2.60, 2001:db8::50; 192.0.2.50, 192.0.2.60, 192.0.2.70, 2001:db8::50",
		},
		{
			Name:    "kine",
			Changes: distro.Items{"config": "spec: {storage: {type: kine}}"},
			Field:   distrotest.Storage,
			Want:    "kine",
		},
		{Name: "a single node", Changes: withFlags("--single"), Field: distrotest.Storage, Want: "kine"},
		{
			Name:    "an external etcd",
			Changes: distro.Items{"config": "spec: {storage: {etcd: {externalCluster: {endpoints: [x]}}}}"},
			Field:   distrotest.Storage,
			Want:    distro.ExternalEtcd,
		},
	})
}

func TestABrokenFileIsNamedAndNotQuoted(t *testing.T) {
	usual.CheckBroken(t, "config", usualConfig)
}

func FuzzRead(f *testing.F) { usual.Fuzz(f) }
