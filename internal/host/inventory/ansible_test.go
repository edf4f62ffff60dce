package inventory

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/hostinfo"
)

// describe gives what a test of Ansible's inventories looks at, or the error.
func describe(inv *Inventory, err error) string {
	if err != nil {
		return err.Error()
	}
	var hosts []string
	for _, h := range inv.Hosts {
		words := []string{h.Endpoint.String(), string(h.Role)}
		for bastion := h.Endpoint.Bastion; bastion != nil; bastion = bastion.Bastion {
			words = append(words, "via", bastion.String(), bastion.KeyPath)
		}
		if s := h.Endpoint.Settings; s != nil {
			words = append(append(words, s.ProxyCommand), s.UserKnownHosts...)
		}
		if h.Windows {
			words = append(words, "windows")
		}
		hosts = append(hosts, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return strings.ReplaceAll(strings.Join(hosts, ", "), remote.LocalUser()+"@", "me@")
}

func TestAnsibleLoginsAndRoles(t *testing.T) {
	inFolder(t, map[string]string{
		".ssh/config": "Host cp1\n HostName 192.0.2.1\n User ops\n Port 2200\n",
		"other":       "Host cp1\n HostName 192.0.2.2\n",
	})
	t.Setenv("BREAKS", `": [`)
	const kubespray = "bastion ansible_host=192.0.2.9 ansible_user=gate ansible_port=2209\n[kube-master]\n"
	proxy := func(command string) string {
		return "a\n[all:vars]\nansible_ssh_common_args='-o ProxyCommand=\"" + command + "\"'"
	}
	for text, want := range map[string]string{
		"cp1":                 "ops@192.0.2.1:2200",
		"cp1 ansible_port=22": "ops@192.0.2.1:22",
		"x ansible_host=cp1 ansible_ssh_extra_args='-F other'":            "me@192.0.2.2:22",
		"a ansible_ssh_common_args='-o UserKnownHostsFile=/dev/null'":     "me@a:22",
		"a ansible_ssh_common_args='-o UserKnownHostsFile=/etc/our.keys'": "me@a:22 /etc/our.keys",
		"a ansible_connection=local":                                      "localhost",
		"a ansible_connection=winrm ansible_user='{{ vaulted }}'":         "Administrator@a:5986 windows",
		"a ansible_shell_type=powershell":                                 "me@a:22 windows",
		"a ansible_user=$HOME":                                            "$HOME@a:22",

		`all: {hosts: {a: {ansible_user: "$BREAKS"}}}`: "$BREAKS@a:22",

		proxy("ssh -q -W %h:%p -p 2209 gate@192.0.2.9"):             "me@a:22 via gate@192.0.2.9:2209",
		proxy("ssh cp1 -o StrictHostKeyChecking=no -W [%h]:%p"):     "me@a:22 via ops@192.0.2.1:2200",
		proxy("ssh -J one@b -W %h:%p two@c"):                        "me@a:22 via two@c:22 via one@b:22",
		proxy("ssh -6 -W %h:%p b"):                                  "me@a:22 ssh -6 -W %h:%p b",
		proxy("ssh b nc %h %p"):                                     "me@a:22 ssh b nc %h %p",
		proxy("touch ran"):                                          "me@a:22 touch ran",
		kubespray + "a ansible_private_key_file=/k":                 "me@a:22 controller via gate@192.0.2.9:2209 /k",
		kubespray + "a ansible_ssh_common_args=":                    "me@a:22 controller",
		"bastion\n[server]\na":                                      "me@a:22 controller",
		"[brains]\na\n[workers]\nb\n[nodes]\na\n[etcd]\nc":          "me@a:22, me@b:22 worker, me@c:22 controller",
		"[server]\na\n[k3s_cluster]\nb\n[db]\nc ansible_host={{x}}": "me@a:22 controller, me@b:22",

		`{"_meta": {"hostvars": {"a": {"ansible_user": {"__ansible_unsafe": "u"}, "motd": "\\\ud83d\ude00"}}}, ` +
			`"hosts": {"hosts": ["a"], "vars": {"ansible_port": 2}}}`: "u@a:2",
	} {
		if got := describe(loadText(text)); got != want {
			t.Errorf("%q:\ngot  %s\nwant %s", text, got, want)
		}
	}
	if exists("ran") {
		t.Error("a ProxyCommand was run")
	}
}

func TestOnlyKubesprayMakesANameTheHostname(t *testing.T) {
	inFolder(t, nil)
	for text, want := range map[string][2]string{
		"[kube-master]\ncp1 ansible_host=192.0.2.1":                              {"cp1", "192.0.2.1"},
		"[kube-master]\ncp1 ansible_host=192.0.2.1 kube_override_hostname={{x}}": {"", "cp1"},
		"[kube-master]\n192.0.2.1":                                               {"", "192.0.2.1"},
		"[server]\ncp1 ansible_host=192.0.2.1":                                   {"", "cp1"},
	} {
		if h := must(loadText(text)).Hosts[0]; [2]string{h.Hostname, h.Alias} != want {
			t.Errorf("%q: the hostname is %q, and the alias %q", text, h.Hostname, h.Alias)
		}
	}
}

var ansibleRefusals = map[string]string{
	"a ansible_host='{{ SECRET }}'":                     "stdin:1: ansible_host of host a is a template",
	"[g]\na\n[g:vars]\nansible_ssh_user={% SECRET %}":   "stdin:4: ansible_ssh_user of host a is a template",
	"g:\n hosts:\n  a:\n   ansible_user: {{ SECRET }}":  "stdin:4: ansible_user of host a is a template",
	"g:\n hosts:\n  a:\n   ansible_port: !vault SECRET": "stdin:4: ansible_port of host a is encrypted",
	"g:\n hosts:\n  a:\n   ansible_user: [SECRET]":      "stdin:4: ansible_user of host a must be a single value",

	"a ansible_host=me:SECRET@b":                 "stdin:1: ansible_host of host a holds an @",
	"a ansible_host=b:22":                        "stdin:1: ansible_host of host a is neither a host name",
	"[g]\na;reboot":                              "stdin:2: host a;reboot is neither a host name",
	"a:70000":                                    `stdin:1: ansible_port of host a is "70000", not a number`,
	"a ansible_port=022":                         "stdin:1: ansible_port of host a is 022, which could be octal",
	"a ansible_user=-oProxyCommand":              "stdin:1: host a has no usable login",
	"a\n[all:vars]\nansible_user=ops # ours":     "stdin:3: ansible_user of host a has a comment behind it",
	"a ansible_connection=docker":                `stdin:1: ansible_connection of host a is "docker"`,
	"[kube-master]\na ip=10.0.0.1/24":            `stdin:2: ip of host a is "10.0.0.1/24", not an IP address`,
	"a ansible_ssh_extra_args=-J":                "stdin:1: ansible_ssh_extra_args of host a has no value",
	"a ansible_ssh_args='-o ProxyCommand=ssh b'": "stdin:1: ansible_ssh_args of host a has a word that is no",
	"a ansible_host=c\nb ansible_host=c":         "stdin:2: host b is at ",

	"g: {hosts: a, vars: {unseat: {forbid: [reset]}}}": "stdin:1: unseat of host a has no effect",
	"g:\n hosts: a\n unseat: {forbid: [reset]}":        "stdin:3: unseat has no effect here",

	"[g]\na pass=my SECRET":            "stdin:2: word 3 of the line is not name=value",
	"[g]\na pass='SECRET":              "stdin:2: the line has a quote that is not closed",
	"[g]\n[g:vars]\nSECRET":            "stdin:3: a line under [g:vars] must be name=value",
	"[g]\na \u200bansible_user=u":      "stdin:2: the name of a variable holds an invisible character",
	"[g]\n[my group]":                  "stdin:2: a section is [group]",
	"[g]\n[h] ; note":                  "stdin:2: a section is [group]",
	"[g:var]\na=b":                     "stdin:1: a section ends in :children, :vars or nothing",
	"[g]\na\n[h:vars]":                 "stdin:3: there is no group h",
	"[g:children]\nh":                  "stdin:2: there is no group h",
	"[g:children]\nh\n[h:children]\ng": "stdin:2: a group cannot be within itself: g is in h is in g",
	"[g:children]\nall":                "stdin:2: the group all holds every group",
	"[g]\n#a":                          "stdin: no hosts in this Ansible inventory",
	"[g]\na[3:1]":                      `stdin:2: the range in "a[3:1]" ends before it starts`,
	"[g]\na[1:3:0]":                    `stdin:2: the range in "a[1:3:0]" has a step of zero`,
	"[g]\na[01:100]":                   `stdin:2: the range in "a[01:100]" starts with a zero`,
	"[g]\na[1-3]":                      `stdin:2: the range in "a[1-3]" is not like [1:3]`,
	"[g]\na[1:3":                       `stdin:2: the range in "a[1:3" has no closing bracket`,
	"all:\n  hosts:\n  - a":            "stdin:3: hosts of group all must be a mapping",

	`g: {hosts: {a: {ansible_user: "A\nSECRET"}}}`: "stdin:1: ansible_user of host a holds a line break",

	"#!/bin/sh\ntouch ran":          "stdin: it is a program, and unseat runs none; save its hosts with",
	"plugin: amazon.aws.aws_ec2":    "stdin: it configures an inventory plugin",
	"$ANSIBLE_VAULT;1.1;AES256\n00": "stdin: it is encrypted with Ansible Vault",
}

func TestAnsibleRefusalsGiveFileLineAndCause(t *testing.T) {
	inFolder(t, nil)
	for text, want := range ansibleRefusals {
		if _, err := loadText(text); err == nil || !strings.HasPrefix(err.Error(), want) ||
			strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q:\ngot  %v\nwant %s", text, err, want)
		}
	}
}

func TestAnsibleSources(t *testing.T) {
	const ini, yaml = "[server]\na ansible_user=u\n", "server: {hosts: {b: {ansible_user: u}}}\n"
	inFolder(t, map[string]string{
		"hosts.ini": ini, "hosts.yml": yaml, "hosts.toml": "[server.hosts]", "in.yaml": ini,
		"bare.yaml":   "hosts: [ssh: {address: c, user: u}]",
		"extra.yaml":  "plugin: ours\n---\nhosts: [ssh: {address: c, user: u}]",
		"values.yaml": "ingress: {hosts: [web]}",

		"both/k0s.yaml": "hosts: [ssh: {address: c, user: u}]", "both/ansible.yml": yaml, "both/hosts": ini,

		"tidy/nodes": ini, "tidy/VERSION": "v1", "tidy/key.pub": "ssh-ed25519 AAAA", "tidy/unused.sh": "#!/bin/sh",
		"tidy/output.json": `{"hosts": 3}`, "tidy/staging/hosts.yml": yaml, "tidy/group_vars/other.yml": "{",

		"dynamic/hosts": ini, "dynamic/cloud.py": "#!/bin/sh\ntouch ran",

		"vault/hosts": ini, "vault/host_vars/a.yml": "x: 1\nansible_user: !vault SECRET",
		"broken/hosts": ini, "broken/group_vars/all": "password: *SECRET",
		"empty/notes.txt": "",

		"saved/hosts.json":  `{"_meta": {"hostvars": {"a": {"ansible_user": "u"}}}, "server": {"hosts": ["a"]}}`,
		"saved/host_vars/a": "ansible_user: other",
	})
	if err := os.Chmod("dynamic/cloud.py", 0o700); err != nil {
		t.Fatal(err)
	}
	for sources, want := range map[string]string{
		"hosts.ini hosts.yml":   "u@a:22 controller, u@b:22 controller",
		"in.yaml":               "u@a:22 controller",
		"tidy":                  "u@a:22 controller",
		"saved":                 "u@a:22 controller",
		"both":                  "u@c:22",
		"both/*.y*":             "u@c:22",
		"extra.yaml":            "u@c:22",
		"bare.yaml values.yaml": "u@c:22",
		"bare.yaml hosts.ini":   "hosts.ini: an Ansible inventory cannot be combined with the hosts at bare.yaml:1; ",
		"hosts.yml bare.yaml":   "hosts.yml: an Ansible inventory cannot be combined with the hosts at bare.yaml:1; ",
		"bare.yaml dynamic":     "dynamic: no .yaml or .yml file in this folder",
		"empty":                 "empty: no .yaml or .yml file in this folder, and no Ansible inventory",
		"hosts.toml":            "hosts.toml: it is in TOML, ",
		"dynamic":               "dynamic/cloud.py: it is a program, ",
		"vault":                 "vault/host_vars/a.yml:2: ansible_user of host a is encrypted ",
		"broken/hosts":          "broken/group_vars/all: not valid YAML: ",
	} {
		got := describe(Load(strings.Fields(sources), nil))
		fits := got == want || strings.HasSuffix(want, " ") && strings.HasPrefix(got, want)
		if !fits || strings.Contains(got, "SECRET") {
			t.Errorf("%s:\ngot  %s\nwant %s", sources, got, want)
		}
	}
	if exists("ran") {
		t.Error("an inventory was run")
	}
}

func TestAnAnsibleInventoryHasSettingsAndNotesAndIsNeverEdited(t *testing.T) {
	dir := inFolder(t, map[string]string{
		"prod/hosts": "server:\n  hosts: {a: {ansible_become_pass: '{{ x }}', ansible_become_method: su}}\n  host: b\n" +
			"db: {hosts: c}\nunseat: {forbid: [reset]}\n",
		"prod/unseat.yaml":      "unseat: {requireApproval: true}",
		"prod/group_vars/all":   "$ANSIBLE_VAULT;1.1;AES256\n3030\n",
		"prod/old/hosts":        "d",
		"group_vars/server.yml": "ansible_port: 1",
		"ansible.cfg":           "",
	})
	inv := must(Load([]string{"prod"}, nil))
	got := *inv
	got.Hosts = nil
	for i, note := range got.Notes {
		got.Notes[i] = strings.Join(strings.Fields(note)[:3], " ")
	}
	want := Inventory{
		Name: "prod", Files: []string{dir + "/prod/unseat.yaml", dir + "/prod/hosts"}, LeftOut: []string{"c"},
		Installer: hostinfo.Installer{Name: hostinfo.Ansible}, Policy: Policy{true, []string{"reset"}},
		Notes: []string{
			"The folder prod/old", "ansible_become_pass is not", "ansible_become_method is not", "No variable is",
			"A key that", "The group_vars and", "ansible.cfg is not",
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if patch, err := inv.Patch(Change{Drop: inv.Hosts}); err == nil || patch != nil || inv.Editable() == nil {
		t.Errorf("the patch is %v, %v", patch, err)
	}
}

func TestAnsibleLimits(t *testing.T) {
	inFolder(t, nil)
	repeat := func(times int, format string) string {
		var text strings.Builder
		for i := range times {
			fmt.Fprintf(&text, format, i, i+1)
		}
		return text.String()
	}
	for _, c := range [][2]string{
		{"stands for more than the limit of 50000 hosts", "a[0:999999999]"},
		{"stands for more than the limit of 50000 hosts", "a" + strings.Repeat("[a:Z]", 40)},
		{"stdin:2: more than the limit of 50000 hosts", "a[1:30000]\nb[1:30000]"},
		{"limit of 500000 times", strings.Repeat("a[1:1000]\n", 501)},
		{"limit of 50000 groups", repeat(25_000, "[a%d]\n[b%d]\n")},
		{"groups nest deeper than the limit of 32", repeat(40, "[g%d:children]\ng%d\n") + "[g40]\na"},
		{"groups nest deeper than the limit of 32", "[g0]\na\n" + repeat(40, "[g%[2]d:children]\ng%[1]d\n")},
		{"groups nest deeper than the limit of 32", "g: &g {children: {h: *g}}"},
		{"merges (<<) nest deeper than the limit of 32", "g: {hosts: &h {<<: *h}}"},
		{"limit of 5000000 values", "g0: &g0 {vars: {}}\n" +
			repeat(25, "g%[2]d: &g%[2]d {children: {a: *g%[1]d, b: *g%[1]d}}\n")},
		{"limit of 64 arguments", "a ansible_ssh_args='" + strings.Repeat("-q ", 65) + "'"},
		{"limit of 255 bytes", "[g]\n" + strings.Repeat("a", 256)},
		{"limit of 4096 bytes", "a ansible_user=" + strings.Repeat("a", 5000)},
		{"limit of 64 KiB", "[g]\na x=" + strings.Repeat("a", 70_000)},
	} {
		if _, err := loadText(c[1]); err == nil || !strings.Contains(err.Error(), c[0]) {
			t.Errorf("%.40q: got %.200v, want %q", c[1], err, c[0])
		}
	}
}

func TestALoopOfFoldersInGroupVarsEnds(t *testing.T) {
	inFolder(t, map[string]string{"hosts": "a1", "group_vars/all/x.yml": ""})
	if err := os.Symlink(".", "group_vars/all/again"); err != nil {
		t.Fatal(err)
	}
	if _, err := Load([]string{"hosts"}, nil); err == nil || !strings.Contains(err.Error(), "limit of 32") {
		t.Errorf("got %v", err)
	}
}

func FuzzAnsible(f *testing.F) {
	for _, c := range corpus {
		f.Add(string(must(os.ReadFile(c.path("list.json")))))
		if text, err := os.ReadFile(c.path("inventory", c.source)); err == nil {
			f.Add(string(text))
		}
	}
	for text := range ansibleRefusals {
		f.Add(text)
	}
	f.Add(`a ansible_ssh_common_args='-o ProxyCommand="ssh -W %h:%p -p 1 u@b"'`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "F") || strings.Contains(strings.ToLower(text), "configpath") {
			text = strings.NewReplacer("F", "f", "p", "q", "P", "Q").Replace(text) // it may name files of this machine
		}
		inv, err := loadText(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "stdin") || strings.ContainsFunc(err.Error(), unicode.IsControl) {
				t.Errorf("error %q", err)
			}
			return
		}
		seen := map[place]bool{}
		for _, h := range inv.Hosts {
			if h.Endpoint.Validate() != nil || seen[placeOf(h.Endpoint)] || h.Ansible != nil && h.Ansible.Name == "" {
				t.Errorf("host %+v", h)
			}
			seen[placeOf(h.Endpoint)] = true
		}
	})
}

func BenchmarkLoad5000AnsibleHosts(b *testing.B) {
	var text strings.Builder
	for i := range 5000 {
		if i%100 == 0 {
			fmt.Fprintf(&text, "[kube_node:children]\nrack%d\n[rack%[1]d]\n", i/100)
		}
		fmt.Fprintf(&text, "node%d ansible_host=10.0.%d.%d ip=10.1.%[2]d.%[3]d\n", i, i/250, i%250)
	}
	dir := inFolder(b, map[string]string{
		"hosts.ini": text.String() + "[kube_control_plane]\nnode[0:2]\n", "group_vars/all.yml": "ansible_user: ops",
	})
	b.ReportAllocs()
	for b.Loop() {
		must(Load([]string{filepath.Join(dir, "hosts.ini")}, nil))
	}
}
