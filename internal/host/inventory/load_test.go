package inventory

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	textunicode "golang.org/x/text/encoding/unicode"

	"github.com/unseat/unseat/internal/host/remote"
)

// inFolder makes a folder of files both the current and the home folder.
func inFolder(t testing.TB, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("HOME", dir)
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func loadText(text string) (*Inventory, error) { return Load([]string{"-"}, strings.NewReader(text)) }

// This machine's /etc/ssh/ssh_config shows in Settings.
var ignoreSettings = cmp.Options{
	cmpopts.IgnoreFields(remote.Endpoint{}, "Settings"), cmpopts.IgnoreFields(Inventory{}, "Installer"),
}

const clean = `apiVersion: k0sctl.k0sproject.io/v1beta1
kind: Cluster
metadata:
  name: prod
spec:
  hosts:
    - role: controller+worker
      hostname: cp1
      privateAddress: 10.0.0.1
      dataDir: /data/k0s
      ssh:
        address: 192.0.2.1
        port: 2222
        user: ops
        keyPath: ~/key
        bastion:
          address: jump.example.org
    - role: worker
      ssh:
        address: 2001:db8::2
  k0s:
    config:
      spec:
        api:
          externalAddress: lb.example.org
`

func TestFilesAsSavedGiveOneResult(t *testing.T) {
	home := inFolder(t, nil)
	t.Setenv("IP", "192.0.2.1")
	t.Setenv("EMPTY", "")
	want := &Inventory{Name: "prod", ExternalAddress: "lb.example.org", Hosts: []Host{
		{Role: ControllerWorker, Alias: "192.0.2.1", Hostname: "cp1", PrivateAddress: "10.0.0.1", DataDir: "/data/k0s",
			Endpoint: remote.Endpoint{Address: "192.0.2.1", Port: 2222, User: "ops", KeyPath: home + "/key",
				Bastion: &remote.Endpoint{Address: "jump.example.org", Port: 22, User: "root"}}},
		{Role: Worker, Alias: "2001:db8::2", Endpoint: remote.Endpoint{Address: "2001:db8::2", Port: 22, User: "root"}},
	}}
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	encoder := textunicode.UTF16(textunicode.LittleEndian, textunicode.UseBOM).NewEncoder()
	utf16, _ := encoder.String(edit("\n", "\r\n", "192.0.2.1", "$IP"))
	for name, text := range map[string]string{
		"clean":           clean,
		"CRLF":            edit("\n", "\r\n"),
		"no-break spaces": edit(" ", "\u00a0"),
		"byte-order mark": "\ufeff" + clean,
		"PowerShell":      utf16,
		"Latin-1 comment": "# caf\xe9\n" + clean,
		"comments":        edit("\n", "  # costs $5, or $UNSET\n"),
		"quotes and spaces": edit("2222", `" 2222"`, "ops", "'ops '", "2001:db8::2", `"[2001:db8::2]"`,
			"/data/k0s", "/data/k0s/"),
		"capitals": edit("Cluster", "CLUSTER", "controller+worker", "Controller + Worker", "keyPath", "keypath",
			"ssh:", "SSH:", "jump", "Jump"),
		"variables": edit("192.0.2.1", "${IP}", "2222", "${UNSET:-2222}", "ops", "${EMPTY:-ops}",
			"cp1", "cp1${EMPTY-x}${UNSET:+x}",
			"~/key", "${UNSET:-${HOME}/key}", "  k0s:", "  $UNSET\n  k0s:\n    version: ${UNSET}"),
		"other documents": "---\n---\napiVersion: cluster.x-k8s.io/v1beta1\nkind: Cluster\n---\n" + clean +
			"---\nkind: VirtualService\nspec: {hosts: [web]}\n---\n- a list\n",
		"unused fields": edit("      hostname",
			"      hooks: {apply: {before: [touch ran $UNSET]}}\n      new: {a: 1, a: 2}\n      hostname"),
		"anchors": "x: &a {port: 2222, user: nobody}\ny: &b {<<: *a, user: ops}\n" +
			edit("        port: 2222\n        user: ops\n", "        <<: [*b, {port: 1, address: other}]\n"),
		"installFlags win": edit("controller+worker", "controller", "dataDir: /data/k0s",
			`dataDir: /old`+"\n      "+`installFlags: [--single=false, --enable-worker, '--data-dir="/data/k0s"', `+
				`--token=$UNSET]`),
		"flag and value apart": edit("dataDir: /data/k0s", "installFlags: [--data-directory=/x, --data-dir, /data/k0s]"),
		"MkeConfig in JSON": `{"kind":"MkeConfig","metadata":{"name":"prod"},` +
			`"spec":{"apiServer":{"externalAddress":"lb.example.org"},` + "\n\t" +
			`"hosts":[{"role":"controller+worker","hostname":"cp1","privateAddress":"10.0.0.1","dataDir":"\/data\/k0s",` +
			`"ssh":{"address":"192.0.2.1",` +
			`"port":2222,"user":"ops","keyPath":"~/key","bastion":{"address":"jump.example.org"}}},{"role":"worker",` +
			`"ssh":{"address":"2001:db8::2"},"winRM":null}]}}`,
	} {
		got, err := loadText(text)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff(want, got, ignoreSettings, cmpopts.IgnoreFields(Host{}, "Source")); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestKindsOfHost(t *testing.T) {
	dir := inFolder(t, map[string]string{
		".ssh/config": "Host cp1\n HostName 192.0.2.1\n User ops\n Port 2200\n",
		"conf/ssh":    "Host cp2\n HostName 192.0.2.2\n",
		"conf/beside": "", "conf/both": "", "both": "",
		"conf/a.yaml": `kind: MkeConfig
spec:
  k8sProviderSpecs: {dataDir: /mke}
  hosts:
  - ssh: {address: cp1, port: 22, keyPath: both}
  - ssh: {address: cp1, port: 2201, keyPath: ./beside}
  - openSSH: {address: cp2, configPath: ssh, options: {User: admin, ForwardAgent: $UNSET}}
  - {localhost: {enabled: true}, installFlags: [--single, --kubelet-root-dir /k]}
  - {role: worker, winRM: {address: 192.0.2.9, user: $UNSET, password: $UNSET}}
  - {role: worker, ssh: {address: 192.0.2.10}, dataDir: 'C:\k0s', localhost: false}
---
hosts:
- ssh: {address: cp1, bastion: {address: 192.0.2.99}}
`})
	got, err := Load([]string{"conf"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	at := func(address string, port int, user, key string) remote.Endpoint {
		return remote.Endpoint{Address: address, Port: port, User: user, KeyPath: key}
	}
	bastion, behind := at("192.0.2.99", 22, "root", ""), at("192.0.2.1", 2200, "ops", "")
	behind.Bastion = &bastion
	want := &Inventory{Name: "a", Files: []string{dir + "/conf/a.yaml"}, Hosts: []Host{
		{Source: "conf/a.yaml:5", Alias: "cp1", DataDir: "/mke", Endpoint: at("192.0.2.1", 2200, "root", dir+"/both")},
		{Source: "conf/a.yaml:6", Alias: "cp1", DataDir: "/mke", Endpoint: at("192.0.2.1", 2201, "root", dir+"/conf/beside")},
		{Source: "conf/a.yaml:7", Alias: "cp2", DataDir: "/mke", Endpoint: at("192.0.2.2", 22, "admin", "")},
		{Source: "conf/a.yaml:8", Alias: "localhost", DataDir: "/mke", KubeletRootDir: "/k", Role: Single,
			Endpoint: remote.Endpoint{Address: "127.0.0.1", User: remote.LocalUser(), Local: true}},
		{
			Source:   "conf/a.yaml:9",
			Alias:    "192.0.2.9",
			Role:     Worker,
			Windows:  true,
			Endpoint: at("192.0.2.9", 5985, "Administrator", ""),
		},
		{
			Source:   "conf/a.yaml:10",
			Alias:    "192.0.2.10",
			Role:     Worker,
			Windows:  true,
			DataDir:  `C:\k0s`,
			Endpoint: at("192.0.2.10", 22, "root", ""),
		},
		{Source: "conf/a.yaml:13", Alias: "cp1", Endpoint: behind},
	}}
	if diff := cmp.Diff(want, got, ignoreSettings); diff != "" {
		t.Error(diff)
	}
}

func TestSources(t *testing.T) {
	inFolder(t, map[string]string{
		"k0sctl.yaml":          clean,
		"more/deep/extra.YML":  "hosts: [{ssh: {address: extra}}]",
		"more/.hidden/no.yaml": "{",
		"more/notes.txt":       "{",
		"other/mke4.yaml":      "kind: MkeConfig",
	})
	for sources, want := range map[string]string{
		"":                            "2 hosts",
		"k0sctl.yaml ./k0sctl.yaml":   "2 hosts",
		"*.yaml more -":               "4 hosts",
		"absent.yaml":                 "absent.yaml: no such file or directory",
		"more/.hidden/no.yaml":        "more/.hidden/no.yaml:1: not valid YAML",
		"other":                       "other/mke4.yaml: no hosts",
		"k0sctl.yaml other/mke4.yaml": "other/mke4.yaml:1: a second cluster, after the one at k0sctl.yaml:1",
	} {
		inventory, err := Load(strings.Fields(sources), strings.NewReader("hosts: [{localhost: true}]"))
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(len(inventory.Hosts), " hosts")
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %q, want %q", sources, got, want)
		}
	}
	for want, files := range map[string]map[string]string{
		"no k0sctl.yaml or mke4.yaml": nil,
		"choose one with -c":          {"k0sctl.yaml": clean, "mke4.yaml": clean},
	} {
		inFolder(t, files)
		if _, err := Load(nil, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSettings(t *testing.T) {
	dir := inFolder(t, map[string]string{"fleet/prod.yaml": clean + `
unseat: {requireApproval: yes, forbid: [reset], kubeconfig: admin.conf, context: prod}
---
unseat: {requireApproval: false, forbid: [--no-backup, Reset], backupDir: ~/backups, context: prod}`})
	got, err := Load([]string{"fleet/prod.yaml"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	want := &Inventory{
		Policy:     Policy{true, []string{"reset", "noBackup"}},
		Kubeconfig: dir + "/fleet/admin.conf",
		Context:    "prod",
		BackupDir:  dir + "/backups",
	}
	others := cmpopts.IgnoreFields(Inventory{}, "Name", "Files", "Hosts", "ExternalAddress", "Installer")
	if diff := cmp.Diff(want, got, others); diff != "" {
		t.Error(diff)
	}
}

var refusals = map[string]string{
	"":                 "stdin: no hosts",
	"hosts:\n\t- ssh:": "stdin:2: not valid YAML",
	"kind: Clutser": `stdin: no hosts; ` +
		`expected a k0sctl Cluster or an MkeConfig with spec.hosts, an Ansible inventory, or a top-level hosts list, ` +
		`not the kind "Clutser" at stdin:1`,
	"```yaml":                                                 "stdin:1: not valid YAML: a tab in the indentation, or",
	"hosts:\n- ssh: {address: a, port:2222}":                  "stdin:2: port needs a space after its colon",
	"forbid: [reset]\nhosts: [localhost: true]":               "stdin:1: forbid has no effect here",
	"hosts:\n- localhost: true\n  unseat: {forbid: [reset]}":  "stdin:3: unseat has no effect here",
	"kind: Cluster\nspec:\n  unseat: {requireApproval: true}": "stdin:3: unseat has no effect here",
	"hosts: cp1":                         "stdin:1: hosts must be a list",
	"hosts:\n- cp1":                      "stdin:2: an entry of hosts must be a mapping",
	"hosts:\n- shh: {address: a}":        "stdin:2: the host has no ssh, openSSH, winRM or localhost section",
	"hosts:\n- ssh:\n    user: a":        "stdin:2: ssh has no address",
	"hosts:\n- ssh: {address: ${UNSET}}": "stdin:2: address needs $UNSET, which is not set",
	"hosts: $UNSET":                      "stdin:1: hosts needs $UNSET",
	"hosts:\n- ssh: {address: a}\n  installFlags: [--data-dir=$UNSET/k0s]": "stdin:3: an entry of installFlags needs " +
		"$UNSET",
	"hosts:\n- ssh: {address: a}\n  role: master": `stdin:3: unknown role "master"`,

	"hosts:\n- ssh: {address: a}\n  dataDir: k0s": "stdin:3: the folder \"k0s\" in dataDir must be an absolute path",

	"hosts:\n- ssh: {address: a}\n  dataDir: /a/..": "stdin:3: the folder \"/a/..\" in dataDir " +
		"must be an absolute path below /",
	"hosts:\n- ssh: {address: a}\n  privateAddress: 10.0.0.010": "stdin:3: privateAddress \"10.0.0.010\" is " +
		"not an IP address",
	"hosts:\n- ssh: {address: a}\n  localhost: true": "stdin:2: the host has more than one of",

	"hosts:\n- ssh: {address: a}\n  ssh: {address: b}": "stdin:3: ssh is given twice, here and on line 2",

	"hosts:\n- ssh: {address: fd00::1}\n- ssh: {address: 'FD00:0::1'}": "stdin:3: root@[fd00::1]:22 is already " +
		"listed at stdin:2",

	"hosts:\n- ssh: {address: a, port: 70000}": `stdin:2: port "70000" is not a number between`,

	"hosts:\n- ssh: {address: a, port: 022}":                   "stdin:2: port 022 could be octal or decimal",
	"hosts:\n- ssh: {address: 'a:22'}":                         `stdin:2: address "a:22" holds a port`,
	"hosts:\n- ssh: {address: 'me:SECRET@a'}":                  "stdin:2: the address holds an @",
	"hosts:\n- ssh: {address: 'a;reboot'}":                     `stdin:2: address "a;reboot" is neither`,
	"hosts:\n- ssh: {address: a, keyPath: \"BEGIN\\nSECRET\"}": "stdin:2: keyPath holds a line break",
	"hosts:\n- openSSH: {address: a, configPath: .}":           "stdin:2: cannot read the SSH config",
	"hosts:\n- ssh: &a {address: a, bastion: *a}":              "stdin:2: more than the limit of 8 bastions",
	"hosts:\n- &a {<<: *a}":                                    "stdin:2: merges (<<) nest deeper",
	"unseat:\n  requireAproval: true":                          `stdin:2: unknown key "requireAproval"`,
	"unseat:\n  requireApproval: maybe":                        `stdin:2: requireApproval is "maybe"`,
	"unseat:\n  forbid: [rest]":                                `stdin:2: cannot forbid "rest"`,

	"unseat: {context: a}\n---\nunseat: {context: b}": "stdin:3: context differs from the one at stdin:1",
}

func TestRefusalsGiveFileLineAndCause(t *testing.T) {
	inFolder(t, nil)
	for text, want := range refusals {
		if _, err := loadText(text); err == nil || !strings.HasPrefix(err.Error(), want) ||
			strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q:\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestLimits(t *testing.T) {
	inFolder(t, nil)
	t.Setenv("BIG", strings.Repeat("x", 100_000))
	bomb := "a0: &a0 {k: v}\n"
	for i := range 20 {
		bomb += fmt.Sprintf("a%d: &a%[1]d {<<: [%s]}\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for want, text := range map[string]string{
		"limit of 16 MiB":        strings.Repeat("#", maxBytes+1),
		"variables are replaced": strings.Repeat("$BIG ", 1000),
		"keys and list entries":  "x: [" + strings.Repeat("a,", maxEntries) + "]",
		"max depth":              strings.Repeat("[", 20_000),
		"aliases expand":         bomb + "hosts: [*a20]",
		"limit of 50000 hosts":   "h: &h {localhost: true}\nhosts: [" + strings.Repeat("*h,", maxHosts+1) + "]",
		"limit of 10000000 values": "s: &s $BIG\nhosts: [{localhost: true, installFlags: [" + strings.Repeat("*s,", 10_000) +
			"]}]",
		"limit of 4096 bytes": "hosts: [{hostname: $BIG}]",
	} {
		if _, err := loadText(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %q", err, want)
		}
	}
	if _, err := loadText(bomb + clean); err != nil {
		t.Errorf("aliases in unused fields were expanded: %v", err)
	}
	var memory runtime.MemStats
	if runtime.ReadMemStats(&memory); memory.HeapSys > 250<<20 {
		t.Errorf("the heap has grown to %d MiB", memory.HeapSys>>20)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(clean)
	for text := range refusals {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(strings.ToLower(text), "configpath") {
			text = "" // it would name files of this machine
		}
		inventory, err := loadText(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "stdin") || strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Errorf("error %q", err)
			}
			return
		}
		for _, h := range inventory.Hosts {
			if h.Endpoint.Validate() != nil || strings.Contains(fmt.Sprint(h), unsetStart) {
				t.Errorf("host %+v", h)
			}
		}
	})
}

func FuzzSubstitute(f *testing.F) {
	f.Add("a $B ${C:-${D}} $$ ${")
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := substitute([]byte(strings.ReplaceAll(text, "$", "$$"))); err != nil || string(got) != text {
			t.Errorf("escaped text came back as %q, %v", got, err)
		}
	})
}

func BenchmarkLoad5000Hosts(b *testing.B) {
	var file, config strings.Builder
	file.WriteString("kind: Cluster\nspec:\n  hosts:\n")
	for i := range 5000 {
		fmt.Fprintf(&file, "  - role: worker\n    ssh:\n      address: node%d\n      user: ops\n      port: 22\n"+
			"      keyPath: ~/.ssh/cluster\n", i)
		fmt.Fprintf(&config, "Host node%d\n  HostName 10.0.%d.%d\n", i, i/250, i%250)
	}
	b.Run("the YAML library alone", func(b *testing.B) {
		b.ReportAllocs()
		for text := []byte(file.String()); b.Loop(); {
			if _, err := parse(text); err != nil {
				b.Fatal(err)
			}
		}
	})
	for name, config := range map[string]string{"plain": "", "all aliases": config.String()} {
		b.Run(name, func(b *testing.B) {
			inFolder(b, map[string]string{"k0sctl.yaml": file.String(), ".ssh/config": config})
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Load(nil, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
