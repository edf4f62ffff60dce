package inventory

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
)

var rewrite = flag.Bool("rewrite", false, "record the corpus again with the real Ansible")

// corpusCase is a folder of testdata/ansible. Beside the inventory, list.json is what ansible-inventory --list has
// printed for it, and logins.json is how ssh would log in when Ansible calls it.
type corpusCase struct {
	name, source string
	// roles has the name, role and private address of each host of the cluster. It is empty if none has a role.
	roles string
}

var corpus = []corpusCase{
	{"kubespray", "inventory.ini", "cp1 controller 10.0.0.1, cp2 controller 10.0.0.2, cp3 controller+worker 10.0.0.3, " +
		"rr1 worker, store1 controller, w1 worker"},
	{"kubespray-old", "hosts", "node1 controller 10.0.0.1, node2 controller+worker, node3 worker"},
	{"kubespray-yaml", "hosts.yaml",
		"node1 controller 10.0.0.1, node2 controller 10.0.0.2, node3 controller, node4 worker"},
	{"k3s", "inventory.yml", "192.0.2.11 controller, 192.0.2.12 controller, 192.0.2.13 controller, edge-a worker, " +
		"edge-b.example.org worker"},
	{"k3s-old", "hosts.ini", "192.0.2.1 controller, 192.0.2.2 worker, 192.0.2.4 worker, 192.0.2.6 worker"},
	{"rke2", "hosts.yml", "gpu0.example.org worker, server0.example.org controller, server1.example.org controller, " +
		"server2.example.org controller, win0.example.org worker"},
	{"rke2-role", "hosts", "master-01 controller, master-02 controller, worker-01 worker"},
	{"folder", ".", "a1 worker, s1 controller, s2 controller"},
	{"ranges", "hosts", ""},
	{"precedence", "hosts.ini", ""},
	{"jumps", "hosts.yml", ""},
}

func (c corpusCase) path(parts ...string) string {
	return filepath.Join(append([]string{"testdata", "ansible", c.name}, parts...)...)
}

type login struct {
	Address string `json:"address"`
	Port    int    `json:"port"`
	User    string `json:"user"`
	Key     string `json:"key,omitempty"`
	Jump    string `json:"jump,omitempty"`
}

// listing is the output of ansible-inventory --list.
type listing map[string]struct {
	Hosts    []string
	Hostvars map[string]struct {
		Connection string `json:"ansible_connection"`
	}
}

// groups returns the groups that list each host.
func (l listing) groups() map[string][]string {
	groups := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(l)) {
		for _, host := range l[name].Hosts {
			if groups[host] = append(groups[host], name); name == "ungrouped" {
				groups[host] = nil
			}
		}
	}
	return groups
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decode[T any](text []byte) (value T) {
	err := json.Unmarshal(text, &value)
	return must(value, err)
}

// wantAsAnsible holds an inventory to what the real programs have said.
func (c corpusCase) wantAsAnsible(t *testing.T, source string, list listing, logins map[string]login) {
	t.Helper()
	inv, err := Load([]string{source}, nil)
	if err != nil {
		t.Fatal(err)
	}
	wantGroups, wantLogins := list.groups(), maps.Clone(logins)
	for _, name := range inv.LeftOut {
		if _, listed := wantGroups[name]; !listed || c.roles == "" {
			t.Errorf("%s is left out", name)
		}
		delete(wantGroups, name)
		delete(wantLogins, name)
	}
	gotGroups, gotLogins, roles := map[string][]string{}, map[string]login{}, []string(nil)
	for _, host := range inv.Hosts {
		name, e := host.Ansible.Name, host.Endpoint
		gotGroups[name] = host.Ansible.Groups
		if host.Role != "" || c.roles != "" {
			roles = append(roles, strings.TrimSpace(fmt.Sprint(name, " ", host.Role, " ", host.PrivateAddress)))
		}
		var jumps []string
		for bastion := e.Bastion; bastion != nil; bastion = bastion.Bastion {
			jumps = slices.Insert(jumps, 0, bastion.String())
		}
		if !e.Local && !host.Windows {
			gotLogins[name] = login{e.Address, e.Port, e.User, e.KeyPath, strings.Join(jumps, ",")}
		}
	}
	slices.Sort(roles)
	diff := cmp.Diff(wantGroups, gotGroups, cmpopts.EquateEmpty()) + cmp.Diff(wantLogins, gotLogins) +
		cmp.Diff(c.roles, strings.Join(roles, ", "))
	if diff != "" {
		t.Errorf("%s:\n%s", source, diff)
	}
}

func TestTheCorpusReadsAsInAnsible(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(text)))
		}
	}
	for way, save := range map[string]func(string) string{
		"as written": strings.Clone,
		"CRLF":       crlf,
		"Notepad":    func(text string) string { return "\ufeff" + crlf(text) },
		"PowerShell": utf16(unicode.LittleEndian),
		"big-endian": utf16(unicode.BigEndian),
	} {
		for _, c := range corpus {
			t.Run(c.name+"/"+way, func(t *testing.T) {
				list := decode[listing](must(os.ReadFile(c.path("list.json"))))
				logins := decode[map[string]login](must(os.ReadFile(c.path("logins.json"))))
				saved := savedAgain(t, c.path(), save)
				c.wantAsAnsible(t, filepath.Join(saved, "inventory", c.source), list, logins)
				c.wantAsAnsible(t, filepath.Join(saved, "inventory"), list, logins)
				c.wantAsAnsible(t, filepath.Join(saved, "list.json"), list, logins)
			})
		}
	}
}

// savedAgain returns a copy of a folder, with each file passed through save.
func savedAgain(t *testing.T, folder string, save func(string) string) string {
	copied := t.TempDir()
	err := fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() {
			return os.MkdirAll(filepath.Join(copied, path), 0o700)
		}
		text := save(string(must(os.ReadFile(filepath.Join(folder, path)))))
		return os.WriteFile(filepath.Join(copied, path), []byte(text), 0o600)
	})
	return must(copied, err)
}

func TestTheCorpusAgainstTheRealAnsible(t *testing.T) {
	if os.Getenv("UNSEAT_TEST_FULL") == "" && !*rewrite {
		t.Skip("this runs Ansible: set UNSEAT_TEST_FULL=1")
	}
	if _, err := exec.LookPath("ansible-inventory"); err != nil {
		t.Skip("ansible-core is not installed")
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	// ssh -G prints what it would do, and connects to nothing.
	for name, text := range map[string]string{
		"ssh": "#!/bin/sh\nexec ssh -G -F /dev/null \"$@\"\n", "vault": "#!/bin/sh\necho corpus\n",
	} {
		if err := os.WriteFile(filepath.Join(home, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("ANSIBLE_SSH_EXECUTABLE", filepath.Join(home, "ssh"))
	t.Setenv("ANSIBLE_VAULT_PASSWORD_FILE", filepath.Join(home, "vault"))
	t.Setenv("ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED", "true")
	t.Setenv("LC_ALL", "C.UTF-8")
	for _, c := range corpus {
		t.Run(c.name, func(t *testing.T) {
			source := c.path("inventory", c.source)
			printed := output(t, "ansible-inventory", "-i", source, "--list")
			list := decode[listing](printed)
			logins := realLogins(t, source, list)
			c.wantAsAnsible(t, source, list, logins)
			if !*rewrite {
				return
			}
			for name, text := range map[string][]byte{
				"list.json": printed, "logins.json": append(must(json.MarshalIndent(logins, "", "  ")), '\n'),
			} {
				if err := os.WriteFile(c.path(name), text, 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func output(t *testing.T, program string, args ...string) []byte {
	var stderr strings.Builder
	command := exec.Command(program, args...)
	command.Stderr = &stderr
	printed, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", program, err, printed, &stderr)
	}
	return printed
}

// realLogins has Ansible call ssh for each host that it would reach that way.
func realLogins(t *testing.T, source string, list listing) map[string]login {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(list.groups())), func(name string) bool {
		return !slices.Contains([]string{"", "ansible.builtin.ssh"}, list["_meta"].Hostvars[name].Connection)
	})
	results := t.TempDir()
	output(t, "ansible", strings.Join(names, ",")+",", "-i", source, "-m", "raw", "-a", "true", "--tree", results,
		"-e", "ansible_become=false")
	logins := map[string]login{}
	for _, name := range names {
		options := map[string]string{}
		for line := range strings.Lines(decode[struct{ Stdout string }](must(os.ReadFile(results + "/" + name))).Stdout) {
			// The default keys start with a tilde.
			if keyword, value, _ := strings.Cut(strings.TrimSpace(line), " "); !strings.HasPrefix(value, "~") {
				options[keyword] = value
			}
		}
		logins[name] = login{
			options["hostname"], must(strconv.Atoi(options["port"])), options["user"], options["identityfile"],
			// ssh puts the last hop's address in brackets.
			strings.NewReplacer("[", "", "]", "").Replace(options["proxyjump"]),
		}
	}
	return logins
}
