//go:build lab

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// cliAlone returns what runs unseat in a home folder that holds just these files.
func cliAlone(t *testing.T, files map[string]string) func(args ...string) *process {
	home := t.TempDir()
	for name, text := range files {
		lab.Must(t, os.WriteFile(filepath.Join(home, name), []byte(text), 0o600))
	}
	return func(args ...string) *process {
		t.Helper()
		cmd := exec.Command("unseat", args...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home}
		return startPiped(t, cmd)
	}
}

const cliHosts = "hosts:\n  - ssh: {address: 127.0.0.1, port: 1, user: ops}\n    role: controller\n" +
	"    dataDir: /srv/k0s\n"

func TestCLIBadInputGetsOneLine(t *testing.T) {
	t.Parallel()
	unseat := cliAlone(t, map[string]string{"hosts.yaml": cliHosts, "broken.yaml": "hosts:\n\t- x\n"})
	for _, c := range []struct {
		line  string
		code  codes.Code
		cause string
	}{
		{"remvoe cp3", codes.BadRequest, "Did you mean this? remove"},
		{"remove cp3 --dryrun", codes.BadRequest, "unknown flag: --dryrun"},
		{"remove", codes.BadRequest, "name a HOST"},
		{"restore cp2 cp3", codes.BadRequest, "give one HOST"},
		{"remove cp3 --member-id b2 --member-id c3", codes.BadRequest, "one --member-id for one HOST"},
		{"remove cp3 --member-id=", codes.BadRequest, "not a hex number"},
		{"remove cp3 --member-id 12102231493559379567", codes.BadRequest, "if it is decimal"},
		{"remove cp3 --drain-timeout 5", codes.BadRequest, "missing unit"},
		{"remove cp3 --release -c hosts.yaml", codes.BadRequest, "release is for a Machine"},
		{"remove --machine worker-x7 -c hosts.yaml", codes.BadRequest, "NAMESPACE/NAME"},
		{"remove cp3 --kubeconfig hosts.yaml", codes.BadRequest, "give the inventory with -c"},
		{"doctor -c hosts.yaml --management-kubeconfig missing", codes.BadRequest, "missing: no such file"},
		{"remove cp3", codes.BadInventory, "no k0sctl.yaml"},
		{"remove cp3 -c missing.yaml", codes.BadInventory, "missing.yaml: no such file"},
		{"members -c broken.yaml", codes.BadInventory, "broken.yaml:2"},
		{"members -c hosts.yaml --kubeconfig missing", codes.BadRequest, "missing: no such file"},
		{"members --from hosts.yaml", codes.BadRequest, "hosts.yaml: it is neither"},
		{"members --cluster prod", codes.BadRequest, "give it with -c"},
		{"remove cp3 --cluster prod", codes.BadRequest, "no address is set"},
		{"remove cp3 --address 127.0.0.1:1", codes.BadRequest, "--cluster"},
		{"cancel -c hosts.yaml", codes.BadRequest, "no unfinished removal"},
		{"ui", codes.BadRequest, "no removal has been started"},
		{"ui --address 127.0.0.1:1", codes.BadRequest, "a Web UI of its own"},
		{"ui --port 65536", codes.BadRequest, "out of range"},
		{"status cp3", codes.UnknownHost, "no removal is on record"},
	} {
		args := strings.Fields(c.line)
		if p := unseat(args...).exits(2).says(c.cause); p.stdout.String() != "" ||
			strings.Count(p.stderr.String(), "\n") != 1 {
			t.Errorf("want one line on stderr: %s", p)
		}
		cliWantRefusal(unseat(append(args, "-o", "json")...), c.code)
	}
}

func TestCLIOfflineDocuments(t *testing.T) {
	t.Parallel()
	unseat := cliAlone(t, map[string]string{
		"hosts.yaml":   cliHosts,
		"members.json": `{"members":[{"ID":18446744073709551613,"name":"CP3","peerURLs":["https://192.0.2.3:2380"]}]}`,
		"objects.yaml": "kind: EtcdMember\nmetadata: {name: cp3}\n---\nkind: Node\nmetadata: {name: 192.0.2.3}\n" +
			"status: {addresses: [{type: InternalIP, address: 192.0.2.3}]}\n",
	})
	match := cliDocument[report.Members](unseat("members", "cp3", "--from", "objects.yaml",
		"--from", "members.json", "-o", "json").exits(0)).Match
	if match.MemberID != 0xfffffffffffffffd || match.Node != "192.0.2.3" ||
		!slices.Equal(match.EtcdMembers, []string{"cp3"}) {
		t.Errorf("the match is %+v", match)
	}
	cliWantRefusal(unseat("members", "cp9", "--from", "members.json", "-o", "json"), codes.UnknownHost)

	host := cliDocument[report.Hosts](unseat("hosts", "-c", "hosts.yaml", "-o", "json").exits(0)).Hosts[0]
	if host.Address != "127.0.0.1" || host.Port != 1 || host.User != "ops" || host.Role != "controller" ||
		host.DataDir != "/srv/k0s" {
		t.Errorf("the host is %+v", host)
	}
}

func TestCLIHasAFlagForEachRequestField(t *testing.T) {
	t.Parallel()
	help := cliAlone(t, nil)("remove", "--help").exits(0)
	all := op.Request{
		MemberID: 1, Gone: true, Reset: true, AllowSingle: true, AllowDegraded: true, Replan: true, RequireApproval: true,
		ApprovalTimeout: 1, DryRun: true, NoBackup: true, DrainTimeout: 1, DeleteEmptydirData: true,
		DeleteUnmanagedPods: true,
		Machines:            []string{"ns/m"}, MachineSet: "ns/set", Release: true,
	}
	for _, option := range all.Options() {
		help.says("  " + explain.Flag(option) + " ")
	}
}

func TestBothProgramsTellTheirVersion(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"unseat", "unseat-worker"} {
		output, err := exec.Command(program, "--version").Output()
		if words := strings.Fields(string(output)); err != nil || len(words) != 3 || words[0] != program {
			t.Errorf("%s --version: %v, %q", program, err, output)
		}
	}
}

func TestTheShellCompletesHostsFromTheInventory(t *testing.T) {
	t.Parallel()
	unseat := cliAlone(t, map[string]string{"hosts.yaml": cliHosts + "    hostname: cp1\n"})
	p := unseat("__complete", "remove", "-c", "hosts.yaml", "c")
	if <-p.done; p.stdout.String() != "cp1\n:4\n" {
		t.Errorf("want cp1 and no files, got %q", p.stdout.String())
	}
}
