package distro

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/model/raft"
)

// printed returns what the facts script prints on a host named CP3 with these items. Later sets win.
func printed(sets ...items) []byte {
	all := items{"hostname": "CP3\n", "end": ""}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	var output []byte
	for name, text := range all {
		output = fmt.Appendf(output, "\x00%s\x00%s", name, text)
	}
	return output
}

// process returns the line that the facts script prints for a running process.
func process(args ...string) string { return strings.Join(args, "\x1f") + "\x1f\n" }

const password = "hunter2"

var (
	k0sHost = items{
		"distribution": "k0s", "data": k0sDataDir, "config-path": k0sConfig, "service": "k0scontroller", "active": "",
		"unit":         "ExecStart=/bin/k0s controller --enable-worker=true",
		"config":       "spec:\n  storage:\n    etcd:\n      peerAddress: 192.0.2.3\n  secret: " + password,
		"running etcd": process("etcd", "--data-dir=/var/lib/other", "--initial-advertise-peer-urls=https://10.244.0.9:2380"),
	}
	rke2Host = items{
		"distribution": "rke2", "data": "/var/lib/rancher/rke2", "service": "rke2-server", "active": "", "server": "", "uninstaller": "",
		"config-path": "/etc/rancher/rke2/config.yaml", "kubeconfig-path": "/etc/rancher/rke2/rke2.yaml",
		"unit":                                 "ExecStart=/usr/bin/rke2 server",
		"config /etc/rancher/rke2/config.yaml": "token: " + password + "\ntls-san: [a]\ntls-san: [b]\n",
		"etcd-config": "election-timeout: 5000\nheartbeat-interval: 500\ninitial-advertise-peer-urls: https://[2001:db8::3]:2380\n" +
			"listen-client-urls: https://[::1]:2379,https://[2001:db8::3]:2379\nlisten-client-http-urls: https://[::1]:2382\nlog-outputs: [stderr]\n",
		"running etcd": process("etcd", "--config-file=/var/lib/rancher/rke2/server/db/etcd/config"),
	}
	kubeadmHost = items{
		"distribution": "kubeadm", "data": "/mnt/etcd", "service": "kubelet", "active": "",
		"etcd-pod": `spec:
  containers:
  - name: etcd
    command: [etcd, --data-dir=/var/lib/etcd, "--listen-client-urls=https://127.0.0.1:2379,https://192.0.2.3:2379", "--initial-advertise-peer-urls=https://192.0.2.3:2380"]
    volumeMounts: [{name: etcd-data, mountPath: /var/lib/etcd}]
  volumes: [{name: etcd-data, hostPath: {path: /mnt/etcd}}]`,
		"api-pod":      "spec: {containers: [{name: kube-apiserver, command: [kube-apiserver, --secure-port=8443]}]}",
		"api-address":  "https://API.example:6443\n",
		"running etcd": process("etcd", "--data-dir=/var/lib/etcd"),
	}
	microK8sHost = items{
		"distribution": "microk8s", "data": microK8sData, "service": microK8sDaemon + "kubelite", "ha-cluster": "", "k8s-dqlite-active": "",
		"info.yaml":           "Address: 192.0.2.3:19001\nID: 18446744073709551557\nRole: 0\n",
		"kube-apiserver-args": "# --etcd-servers=https://old.example:2379\n--etcd-servers=\"unix://${SNAP_DATA}/var/kubernetes/backend/kine.sock:12379\"\n",
	}
)

func TestRead(t *testing.T) {
	const dropIn = "config /etc/rancher/rke2/config.yaml.d/"
	nodeName := func(r Reading) any { return r.Host.NodeName }
	storage := func(r Reading) any { return r.Host.Storage }
	running := func(r Reading) any { return r.Host.EtcdRunning }
	dataDir := func(r Reading) any { return r.Better.DataDir }
	walDir := func(r Reading) any { return r.Better.WALDir }
	server := func(r Reading) any { return r.Host.KubeletServer }
	role := func(r Reading) any {
		return fmt.Sprintf("worker %t, member %t, API %t", r.Host.Worker, r.Member.Address != "", r.API != nil)
	}
	ties := func(r Reading) any { return r.Host.TiesKubelets }
	joins := func(r Reading) any { return r.Host.JoinAddress }
	wipe := func(r Reading) any { return r.Host.Wipe.Program + ": " + r.Host.Folders() }
	unsupported := func(r Reading) any { return r.Host.Unsupported }
	keysIn := func(folder, link string) items {
		return items{"pki": link, "etcd-pod": strings.Replace(kubeadmHost["etcd-pod"], "[etcd,", "[etcd, --cert-file="+folder+"/etcd/server.crt,", 1)}
	}
	k0sWith := func(flags string) items { return items{"unit": "ExecStart=/bin/k0s controller " + flags} }

	for _, test := range []struct {
		name          string
		host, changes items
		field         func(Reading) any
		want          any
	}{
		{"k0s: a node is named in lower case", k0sHost, nil, nodeName, "cp3"},
		{"k0s: no kubelet", k0sHost, k0sWith("--enable-worker=false"), nodeName, ""},
		{"k0s: an override with =", k0sHost, k0sWith(`--enable-worker --kubelet-extra-args=--v=2\x20--hostname-override=Edge`), nodeName, "edge"},
		{"k0s: an override with a space", k0sHost, k0sWith(`--enable-worker --kubelet-extra-args "--hostname-override edge"`), nodeName, "edge"},
		{"k0s: a data dir of its own", k0sHost, k0sWith("--data-dir /srv/k0s/"), dataDir, "/srv/k0s"},
		{"k0s: a pod's etcd is not the host's", k0sHost, nil, running, false},
		{"k0s: its etcd, in a data dir with a space", k0sHost, items{
			"data": "/srv/k0s data", "unit": `ExecStart=k0s controller --data-dir=/srv/k0s\x20data`, "running etcd": process("etcd", "--name=cp3", "--data-dir=/srv/k0s data/etcd"),
		}, running, true},
		{"k0s: a wipe takes the kubelet's folder too", k0sHost, k0sWith("--kubelet-root-dir /k"), wipe, "k0s reset: /var/lib/k0s, /k"},
		{"k0s: a wipe uses the service's program and runtime", k0sHost, items{"unit": "ExecStart=/opt/k0s/k0s controller --cri-socket remote:unix:///run/cri.sock"},
			func(r Reading) any { return r.Host.Wipe.Binary + " " + r.Host.Wipe.CRISocket }, "/opt/k0s/k0s remote:unix:///run/cri.sock"},
		{"k0s: the running process outranks an edited unit", k0sHost, items{"running k0s": process("k0s", "api") + process("k0s", "controller", "--data-dir=/srv/k0s")}, dataDir, "/srv/k0s"},
		{"k0s: the running kubelet outranks a new host name", k0sHost, items{"running kubelet": process("/var/lib/k0s/bin/kubelet", "--hostname-override=old")}, nodeName, "old"},
		{"k0s: another installation's kubelet is not its own", k0sHost, items{"unit": "ExecStart=k0s controller", "running kubelet": process("/usr/bin/kubelet", "--hostname-override=old")}, nodeName, ""},
		{"k0s: a kubelet folder in the extra arguments", k0sHost, k0sWith(`--enable-worker --kubelet-extra-args=--v=2\x20--root-dir=/srv/pods/`), wipe, "k0s reset: /var/lib/k0s, /srv/pods"},
		{"k0s: tokens, and a password in its configuration", k0sHost, items{
			"unit": "ExecStart=k0s controller --token-file /root/token", "credential-files": "/etc/k0s/old\n", "config": "spec: {x: {authPass: " + password + "}}",
		}, wipe, "k0s reset: /var/lib/k0s, /etc/k0s/k0s.yaml, /etc/k0s/old, /root/token"},
		{"k0s: a stopped etcd's log is where it is configured", k0sHost, items{"config": "spec: {storage: {etcd: {extraArgs: {wal-dir: /fast/wal}}}}"}, walDir, "/fast/wal"},
		{"k0s: a running etcd's log is where it runs", k0sHost, items{"running etcd": process("etcd", "--cert-file=/var/lib/k0s/pki/x", "--data-dir", "/fast")}, walDir, "/fast/member/wal"},
		{"k0s: an external address with a port", k0sHost, items{"config": "spec: {api: {externalAddress: 'API.example:7443'}}"}, func(r Reading) any { return r.Host.APIAddress }, "api.example"},
		{"k0s: a kubelet that was not restarted after an edit", k0sHost, items{"kubelet-server": "https://192.0.2.9:6443", "kubelet-peers": "10.244.0.5:8080\n192.0.2.1:6443\n"}, server, "https://192.0.2.1:6443"},
		{"k0s: a kubelet that was", k0sHost, items{"kubelet-server": "https://192.0.2.9:6443", "kubelet-peers": "192.0.2.1:6443\n192.0.2.9:6443\n"}, server, "https://192.0.2.9:6443"},
		{"keepalived and kube-vip", k0sHost, items{
			"keepalived": "vrrp_instance a {\n authentication { auth_pass " + password + " }\n virtual_ipaddress {\n 192.0.2.50/24 brd 192.0.2.255 dev eth0\n# 192.0.2.51\n 2001:DB8::50 }\n}",
			"kube-vip":   "192.0.2.60\napi.example\n", "keepalived-installed": "virtual_ipaddress { 192.0.2.70 }",
		}, func(r Reading) any { return r.Host.Keeps.String() + "; " + r.Host.Floating.String() },
			"192.0.2.50, 192.0.2.60, 2001:db8::50; 192.0.2.50, 192.0.2.60, 192.0.2.70, 2001:db8::50"},
		{"k0s: no balancer", k0sHost, nil, ties, true},
		{"k0s: a balancer on each node", k0sHost, items{"config": "spec: {network: {nodeLocalLoadBalancing: {enabled: true}}}"}, ties, false},
		{"k0s: kine", k0sHost, items{"config": "spec: {storage: {type: kine}}"}, storage, "kine"},
		{"k0s: a single node", k0sHost, k0sWith("--single"), storage, "kine"},
		{"k0s: an external etcd", k0sHost, items{"config": "spec: {storage: {etcd: {externalCluster: {endpoints: [x]}}}}"}, storage, externalEtcd},

		{"RKE2: ports and timings on IPv6", rke2Host, nil, func(r Reading) any { return r.Member },
			Member{Address: "[::1]:2379", HTTPAddress: "[::1]:2382", Heartbeat: 500 * time.Millisecond, Election: 5 * time.Second}},
		{"RKE2: its static pod runs", rke2Host, nil, running, true},
		{"RKE2: a data dir in the environment", rke2Host, items{"environment": "export RKE2_DATA_DIR=\"/env\"\n"}, dataDir, "/env"},
		{"RKE2: a data dir in the unit", rke2Host, items{"unit": "Environment=\"RKE2_DATA_DIR=/unit\" A=b\nExecStart=rke2 server"}, dataDir, "/unit"},
		{"RKE2: the last drop-in wins", rke2Host, items{
			"environment": "RKE2_DATA_DIR=/env", dropIn + "10.yaml": "data-dir: /ten", dropIn + "50.yaml": `{"data-dir": "/fifty"}`,
		}, dataDir, "/fifty"},
		{"RKE2: a flag wins over all", rke2Host, items{dropIn + "50.yaml": "data-dir: /fifty", "unit": "ExecStart=rke2 server -d /flag"}, dataDir, "/flag"},
		{"RKE2: etcd only", rke2Host, items{dropIn + "50.yaml": "\ufeffdisable-apiserver: yes\r\n"}, role, "worker false, member true, API false"},
		{"RKE2: API only", rke2Host, items{dropIn + "50.yaml": "disable-etcd: true"}, role, "worker true, member false, API true"},
		{"RKE2: the server that it joined", rke2Host, items{dropIn + "50.yaml": "server: https://u:" + password + "@CP1:9345"}, joins, "cp1"},
		{"RKE2: the same, in the environment", rke2Host, items{"environment": "RKE2_URL='https://[2001:db8::1]:9345'"}, joins, "2001:db8::1"},
		{"k3s: a leftover unit beside a renamed one", rke2Host, items{"distribution": "k3s", "service": "", "units": "k3s\nk3s-edge\n", "unit": "ExecStart=k3s server -d /var/lib/rancher/rke2 -c /etc/rancher/rke2/config.yaml -o /etc/rancher/rke2/rke2.yaml"},
			unsupported, "several of its services run k3s: k3s, k3s-edge"},
		{"RKE2: a kubelet folder in a list, and a token file", rke2Host, items{dropIn + "50.yaml": "kubelet-arg+: [v=2, root-dir=/srv/pods]\ntoken-file: /srv/token"}, wipe,
			"the uninstaller of rke2: /var/lib/rancher/rke2, /etc/rancher/rke2, /var/lib/kubelet, /srv/pods, /srv/token"},
		{"RKE2: a log of its own", rke2Host, items{"etcd-config": "wal-dir: /fast/wal"}, walDir, "/fast/wal"},
		{"RKE2: an agent", rke2Host, items{"service": "rke2-agent"}, role, "worker true, member false, API false"},

		{"kubeadm: its own API server, not the balancer", kubeadmHost, nil, func(r Reading) any { return r.API.URL + " " + r.Host.APIAddress }, "https://127.0.0.1:8443 api.example"},
		{"kubeadm: the data is where the volume is", kubeadmHost, items{"data": "/var/lib/etcd"}, dataDir, "/mnt/etcd"},
		{"kubeadm: a wipe takes more than the member's data", kubeadmHost, nil, wipe, "kubeadm reset: /etc/kubernetes, /var/lib/kubelet, /mnt/etcd"},
		{"kubeadm: keys in their usual place", kubeadmHost, keysIn(kubeadmPKI, "/mnt/pki"), unsupported, ""},
		{"kubeadm: keys as Kubespray links them", kubeadmHost, keysIn("/etc/kubernetes/ssl", "/etc/kubernetes/ssl"), unsupported, ""},
		{"kubeadm: keys beside stale ones", kubeadmHost, keysIn("/etc/kubernetes/ssl", kubeadmPKI), unsupported, "its certificatesDir is /etc/kubernetes/ssl, and not " + kubeadmPKI},
		{"kubeadm: keys that hide its static pods", kubeadmHost, keysIn("/srv/pki", "/srv/pki"), unsupported, "its certificatesDir is /srv/pki, and not " + kubeadmPKI},
		{"kubeadm: the log is where its volume is", kubeadmHost, items{"etcd-pod": strings.Replace(kubeadmHost["etcd-pod"], "[etcd,", "[etcd, --wal-dir=/var/lib/etcd/log,", 1)}, walDir, "/mnt/etcd/log"},
		{"kubeadm: a stopped kubelet's folder", kubeadmHost, items{"kubelet-settings": "#KUBELET_EXTRA_ARGS=--root-dir=/old\nKUBELET_EXTRA_ARGS=\"--root-dir=/srv/pods\""},
			func(r Reading) any { return r.Host.Wipe.KubeletRoot }, "/srv/pods"},
		{"kubeadm: its static pod runs", kubeadmHost, nil, running, true},
		{"kubeadm: a node name from the flags", kubeadmHost, items{"kubelet-flags": `KUBELET_KUBEADM_ARGS="--v=2 --hostname-override=edge"`}, nodeName, "edge"},
		{"kubeadm: a worker's /var/lib/etcd is not ours to wipe", items{"distribution": "kubeadm", "data": "/var/lib/etcd", "wal": "00"}, nil, dataDir, kubeletDir},
		{"kubeadm: a manifest set aside", items{"distribution": "kubeadm", "data": "/var/lib/etcd", "wal": "00", "etcd-cert": ""}, nil, role, "worker false, member true, API true"},

		{"MicroK8s: an ID past 63 bits", microK8sHost, nil, func(r Reading) any { return r.Host.Logged.MemberID }, raft.ID(0xffffffffffffffc5)},
		{"MicroK8s: dqlite is no external store", microK8sHost, nil, storage, ""},
		{"MicroK8s: a worker's old dqlite is no member", microK8sHost, items{"clustered.lock": ""}, role, "worker true, member false, API false"},
		{"MicroK8s: named by its address", microK8sHost, items{"clustered.lock": "", "kubelet-args": "--hostname-override 192.0.2.3\n"},
			func(r Reading) any { return r.Host.NodeName + " " + r.Host.NodeNameCause },
			"192.0.2.3 the first node could not resolve CP3 when it joined, and handed it --hostname-override=192.0.2.3"},

		{"a host with no Kubernetes", nil, nil, role, "worker false, member false, API false"},
	} {
		t.Run(test.name, func(t *testing.T) {
			reading, err := Read(printed(test.host, test.changes))
			if err != nil {
				t.Fatal(err)
			}
			if got := test.field(reading); !reflect.DeepEqual(got, test.want) {
				t.Errorf("got %v, want %v", got, test.want)
			}
			if stored, _ := json.Marshal(reading.Host); strings.Contains(string(stored), password) {
				t.Errorf("the facts hold a secret: %s", stored)
			}
		})
	}
}

func TestBadFactsNameTheCauseAndQuoteNothing(t *testing.T) {
	broken := "token: [" + password
	for want, output := range map[string][]byte{
		"cut short":                     []byte("\x00hostname\x00cp3\x00distribution\x00k0s"),
		"its facts":                     []byte("'sh' is not recognized as an internal or external command\r\n"),
		k0sConfig:                       printed(k0sHost, items{"config": broken}),
		"/etc/rancher/rke2/config.yaml": printed(rke2Host, items{"config /etc/rancher/rke2/config.yaml": broken}),
		"/etc/kubernetes/manifests":     printed(kubeadmHost, items{"etcd-pod": broken}),
		"info.yaml":                     printed(microK8sHost, items{"info.yaml": broken}),
	} {
		if _, err := Read(output); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), password) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, host := range []items{k0sHost, rke2Host, kubeadmHost, microK8sHost} {
		f.Add(printed(host))
	}
	f.Fuzz(func(t *testing.T, output []byte) {
		reading, err := Read(output)
		if err == nil && (reading.Host.Hostname == "" || reading.Host.Worker && reading.Member.Address != "") {
			t.Errorf("the facts make no sense: %+v", reading)
		}
	})
}

func TestEveryScriptIsValidShell(t *testing.T) {
	scripts := map[string]string{"facts": FactsScript()}
	for _, distribution := range All {
		scripts[distribution.Name] = distribution.Functions()
	}
	for name, script := range scripts {
		if output, err := exec.Command("sh", "-n", "-c", script).CombinedOutput(); err != nil {
			t.Errorf("%s: %v: %s", name, err, output)
		}
	}
}

func TestK3sIsFoundUnderAnyName(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"systemd/system/k3s-edge.service":   "ExecStart=/usr/local/bin/k3s \\\n    server \\\n\t'--cluster-init' \\\n",
		"systemd/system/node.service":       "ExecStart=/opt/bin/k3s agent --server https://cp1:6443\n",
		"init.d/k3s-pi":                     "command=\"/usr/local/bin/k3s\"\ncommand_args=\"agent \\\n\"\n",
		"systemd/system/k3s-backup.service": "ExecStart=/usr/local/bin/k3s etcd-snapshot save --dir /var/lib/rancher/k3s/server/db\n",
	} {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	output, err := exec.Command("sh", "-c", "echo "+strings.ReplaceAll(k3s.services(), "/etc/", root+"/")).Output()
	if want := "k3s k3s-agent k3s-edge node k3s-pi\n"; err != nil || string(output) != want {
		t.Errorf("got %q, %v; want %q", output, err, want)
	}
}
