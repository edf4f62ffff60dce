package distro_test

import (
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/catalog"
	"github.com/unseat/unseat/internal/host/distro/microk8s"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/testing/lab/scripttest"
)

// wholeScripts returns every script that runs as root, as it is sent.
func wholeScripts(t *testing.T) map[string]string {
	t.Helper()
	scripts := map[string]string{
		"facts":           catalog.FactsScript(distro.Hints{}),
		"pods":            distro.PodsScript,
		"resolve":         distro.ResolveScript,
		"holds":           distro.HoldsScript,
		"clients":         distro.ClientsScript,
		"proxy-sockets":   distro.ProxySocketsScript,
		"certificate":     distro.CertificateScript,
		"failover":        distro.FailoverScript,
		"microk8s-backup": microk8s.BackupScript,
	}
	for _, distribution := range catalog.All {
		command := fence.Command{Action: fence.Wipe}
		command.Host.Distribution, command.Host.DataDir = distribution.Name, distribution.DataDir
		script, err := command.Script()
		if err != nil {
			t.Fatal(err)
		}
		scripts["fence-"+distribution.Name] = script
		if distribution.Repoints {
			if scripts["edit-"+distribution.Name], err = (fence.Edit{Host: command.Host}).Script(); err != nil {
				t.Fatal(err)
			}
		}
		if distribution.Recovery == nil {
			if scripts["recovery-"+distribution.Name], err = (fence.RecoveryCommand{Host: command.Host}).Script(); err != nil {
				t.Fatal(err)
			}
		}
		if distribution.Joiner != nil {
			join := fence.JoinCommand{Action: fence.Prepare}
			join.Join.Newcomer.Like = command.Host
			if scripts["join-"+distribution.Name], err = join.Script(); err != nil {
				t.Fatal(err)
			}
		}
	}
	return scripts
}

func TestEveryScriptIsValidShell(t *testing.T) {
	for name, script := range wholeScripts(t) {
		if output, err := exec.Command("sh", "-n", "-c", script).CombinedOutput(); err != nil {
			t.Errorf("%s: %v: %s", name, err, output)
		}
	}
}

func TestTheManualListsWhatRunsAsRoot(t *testing.T) {
	scripts := wholeScripts(t)
	// It has service_processes, which it never calls, without the functions that this needs.
	scripts["proxy-sockets"] = scripts["facts"] + scripts["proxy-sockets"]
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		t.Run(name, func(t *testing.T) { scripttest.Documented(t, scripts[name]) })
	}
}

// In the facts script, a function that one distribution lacks would be that of the one tried before.
func TestEveryDistributionDefinesItsShellAndRunsNothing(t *testing.T) {
	for _, d := range catalog.All {
		for text, want := range map[string]string{
			d.Shell.Layout: "present authority log_path main_processes static_pods service_mark",
			d.Shell.Probe:  "service_names has_data probe",
			d.Shell.Remove: "alongside agents restarted shims keep_down wipe_data remains",
		} {
			defined := definitions(t, text)
			for name := range strings.FieldsSeq(want) {
				if !slices.Contains(defined, name) {
					t.Errorf("%s does not define %s", d.Name, name)
				}
			}
		}
	}
}

// definitions returns the functions and variables of a script, which must consist of nothing else.
func definitions(t *testing.T, script string) (names []string) {
	t.Helper()
	file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(script), "")
	if err != nil {
		t.Fatal(err)
	}
	for _, statement := range file.Stmts {
		if function, ok := statement.Cmd.(*syntax.FuncDecl); ok {
			names = append(names, function.Name.Value)
		} else if call, ok := statement.Cmd.(*syntax.CallExpr); ok && len(call.Args) == 0 {
			names = append(names, call.Assigns[0].Name.Value)
		} else {
			t.Errorf("this is no definition: %s", script[statement.Pos().Offset():statement.End().Offset()])
		}
	}
	return names
}
