//go:build tools

package distro_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The files share functions and variables, so only a whole script can be checked.
func TestShellcheckPassesEveryScript(t *testing.T) {
	for name, script := range wholeScripts(t) {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), name+".sh")
			if err := os.WriteFile(file, []byte(script), 0o600); err != nil {
				t.Fatal(err)
			}
			// SC2317 calls a function unreachable if it is only called by name, as the fence's actions are.
			check := exec.Command("shellcheck", "--norc", "--shell=sh", "--exclude=SC2317", file)
			if output, err := check.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}
