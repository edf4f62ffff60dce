package inventory

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func patchOf(t *testing.T, change func(hosts []Host) Change, sources ...string) (Patch, error) {
	t.Helper()
	inv, err := Load(sources, strings.NewReader("hosts: [{ssh: {address: piped}}]"))
	if err != nil {
		t.Fatal(err)
	}
	return inv.Patch(change(inv.Hosts))
}

func dropping(addresses ...string) func([]Host) Change {
	return func(hosts []Host) Change {
		return Change{Drop: slices.DeleteFunc(slices.Clone(hosts), func(h Host) bool {
			return !slices.Contains(addresses, h.Alias)
		})}
	}
}

func adding(newcomer Newcomer, dropped ...string) func([]Host) Change {
	return func(hosts []Host) Change {
		change := dropping(dropped...)(hosts)
		newcomer.Like = hosts[0]
		change.Add = []Newcomer{newcomer}
		return change
	}
}

func wantFile(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	if difference := cmp.Diff(want, string(got)); err != nil || difference != "" {
		t.Errorf("%s (-want +got): %v\n%s", path, err, difference)
	}
}

// In each text, a line that begins with < goes, and one that begins with > comes.
var edits = []struct {
	name   string
	change func([]Host) Change
	text   string
}{
	{"k0sctl, with comments and blank lines", dropping("b"), `
# Größe: three
apiVersion: k0sctl.k0sproject.io/v1beta1
kind: Cluster
spec:
  hosts:
    # rack 1
    - role: controller   # the first
      ssh: {address: a}

<    - role: controller
<# a comment in the margin
<      ssh:
<        address: b   # to go
<
<      # its last word
<
    # rack 2
    - role: worker
      ssh:
        address: c
  k0s:
    version: ${K0S_VERSION}
---
kind: ConfigMap
hosts: [b]
`},
	{"the last of MKE's, with dashes in the margin", dropping("b", "c"), `
kind: MkeConfig
spec:
  hosts:
  - ssh: {address: a, port: ${PORT:-22}}
<  -
<    ssh: {address: "${UNSET:-b}"}
<  - ssh: {
<      address: c
<  }
  # the end
  ${OPTIONAL}
  version: v4
`},
	{"the end of the file", dropping("b"), "\nhosts:\n- ssh: {address: a}\n<- ssh: {address: b}\n"},
	{"the only host of a document", dropping("a"), "\nhosts:\n<- ssh: {address: a}\n---\nhosts: [{ssh: {address: b}}]\n"},
	{"JSON", dropping("a", "c"), `
{"hosts": [
<  {
<    "ssh": {"address": "a", "keyPath": "\/keys\/a]"}
<  },
<  {"ssh": {"address": "b"}},
<  {"ssh": {"address": "c"}}
>  {"ssh": {"address": "b"}}
]}
`},
	{"one line", dropping("a", "c"), `
<hosts: [{ssh: {address: a, user: é}}, {ssh: {address: b}}, {ssh: {address: c}}] # all
>hosts: [{ssh: {address: b}}] # all
`},
	{"anchors that others use", dropping("a"), `
hosts:
<  - ssh: &login
<      address: a
<      user: &user ${LOGIN:-ops}
<    installFlags: &flags
<      - --debug
  - ssh:
<      <<: *login
>      <<: &login {user: ${LOGIN:-ops}}
      address: b
<    installFlags: *flags
>    installFlags: &flags [--debug]
  - ssh: {<<: *login, address: c}
    installFlags: *flags
<  - ssh: {address: d, user: *user}
>  - ssh: {address: d, user: &user ${LOGIN:-ops}}
`},
	{"a newcomer behind the last controller",
		adding(Newcomer{Address: "new", User: "ops", Port: 2222, PrivateAddress: "10.0.0.9", Hostname: "cp9"}, "a"), `
login: &login {user: ops, keyPath: $HOME/key}
hosts:
<  - role: controller # old
<    hostname: cp1
<    reset: true
<    privateAddress: 10.0.0.1
<    installFlags: ["--kubelet-extra-args=--node-ip=10.0.0.1 --dns=10.0.0.10"]
<    ssh:
<      <<: *login
<      address: a
<      hostKey: its own
  - {role: controller, ssh: {address: b}}
>  - role: controller
>    hostname: cp9
>    privateAddress: 10.0.0.9
>    installFlags: ["--kubelet-extra-args=--node-ip=10.0.0.9 --dns=10.0.0.10"]
>    ssh:
>      user: ops
>      keyPath: $HOME/key
>      address: new
>      port: 2222
  - {role: worker, ssh: {address: c}}
`},
	{"a newcomer at the end", adding(Newcomer{Address: "new"}), "\nhosts:\n- ssh: {address: a}\n>- ssh: {address: new}\n"},
	{"a newcomer in JSON", adding(Newcomer{Address: "new", User: "ops"}), `
{"hosts": [
<  {"ssh": {"address": "a"}}
>  {"ssh": {"address": "a"}},
>  {"ssh": {"address": "new", "user": "ops"}}
]}
`},
}

func side(text string, kept, dropped string) (result string) {
	for line := range strings.Lines(text[1:]) {
		if !strings.HasPrefix(line, dropped) {
			result += strings.TrimPrefix(line, kept)
		}
	}
	return result
}

func TestAnEditKeepsAllElseHoweverTheFileIsSaved(t *testing.T) {
	inUTF16 := func(text string) string {
		text, _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
		return text
	}
	for way, save := range map[string]func(string) string{
		"plain":           func(text string) string { return text },
		"CRLF":            strings.NewReplacer("\n", "\r\n").Replace,
		"BOM":             func(text string) string { return "\ufeff" + text },
		"no last newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
		"Latin-1":         strings.NewReplacer("öß", "\xf6\xdf").Replace,
		"no-break spaces": strings.NewReplacer("    # rack", "\u00a0\u00a0  # rack", "- role: w", "-\u00a0role: w").Replace,
		"UTF-16":          inUTF16,
	} {
		for _, edit := range edits {
			t.Run(way+"/"+edit.name, func(t *testing.T) {
				before, after := save(side(edit.text, "<", ">")), save(side(edit.text, ">", "<"))
				inFolder(t, map[string]string{"my hosts.yaml": before, "copy": before})
				patch, err := patchOf(t, edit.change, "my hosts.yaml")
				if err == nil {
					err = patch.Write()
				}
				if err != nil {
					t.Fatal(err)
				}
				wantFile(t, "my hosts.yaml", after)

				diff, showable := patch.Diff()
				if showable == (way == "UTF-16") {
					t.Fatalf("the diff is shown: %t", showable)
				}
				if _, err := exec.LookPath("patch"); err != nil || !showable {
					return
				}
				if err := os.Rename("copy", "my hosts.yaml"); err != nil {
					t.Fatal(err)
				}
				apply := exec.Command("patch", "-p0", "--binary", "--batch")
				apply.Stdin = strings.NewReader(diff)
				if output, err := apply.CombinedOutput(); err != nil {
					t.Fatalf("%v: %s\n%s", err, output, diff)
				}
				wantFile(t, "my hosts.yaml", after)
			})
		}
	}
}

const twoHosts = "hosts:\n- ssh: {address: a}\n- ssh: {address: b}\n"

func TestAWriteKeepsTheModeAndTheLinkAndLeavesNoOtherFile(t *testing.T) {
	inFolder(t, map[string]string{"real/a.yaml": twoHosts, "other.yaml": "hosts: [{ssh: {address: c}}]\n"})
	if os.Chmod("real/a.yaml", 0o440) != nil || os.Symlink("real/a.yaml", "link.yaml") != nil {
		t.Fatal("cannot set the files up")
	}
	patch, err := patchOf(t, dropping("a", "c"), "link.yaml", "other.yaml")
	if err != nil || patch.Writable() != nil {
		t.Fatal(err, patch.Writable())
	}
	wantFile(t, "link.yaml", twoHosts)
	if err := patch.Write(); err != nil {
		t.Fatal(err)
	}
	wantFile(t, "real/a.yaml", "hosts:\n- ssh: {address: b}\n")
	wantFile(t, "other.yaml", "hosts: []\n")
	files, _ := os.ReadDir("real")
	if info, _ := os.Stat("real/a.yaml"); info.Mode() != 0o440 || len(files) != 1 {
		t.Errorf("the mode is %s, and the folder has %v", info.Mode(), files)
	}
}

func TestAFileThatSomeoneHasChangedIsNotOverwritten(t *testing.T) {
	inFolder(t, map[string]string{"a.yaml": twoHosts})
	patch, err := patchOf(t, dropping("a"), "a.yaml")
	if err != nil || os.WriteFile("a.yaml", []byte(twoHosts+"# mine\n"), 0o600) != nil {
		t.Fatal(err)
	}
	if err := patch.Write(); err == nil || !strings.Contains(err.Error(), "changed by someone else") {
		t.Errorf("got %v", err)
	}
	wantFile(t, "a.yaml", twoHosts+"# mine\n")
}

func TestWhatCannotBeEditedIsRefusedWithItsCause(t *testing.T) {
	t.Setenv("MORE", "- ssh: {address: c}")
	inFolder(t, map[string]string{"a.yaml": twoHosts + "$MORE\n"})
	for source, want := range map[string]string{"a.yaml": "a.yaml: a variable stands for", "-": "stdin: it is not a"} {
		if _, err := patchOf(t, dropping("a", "piped"), source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestADiffShowsNoSecret(t *testing.T) {
	inFolder(t, map[string]string{"a.yaml": twoHosts + "  environment:\n    KEY: hunter2\n- ssh: {address: c}\n"})
	for host, want := range map[string]bool{"b": false, "c": true} {
		patch, err := patchOf(t, dropping(host), "a.yaml")
		if diff, shown := patch.Diff(); err != nil || shown != want || strings.Contains(diff, "hunter2") {
			t.Errorf("without %s: %v, %t\n%s", host, err, shown, diff)
		}
	}
}
