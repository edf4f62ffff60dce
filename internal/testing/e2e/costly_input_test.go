//go:build lab

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/testing/lab"
)

func TestFilesThatWouldCostFarMoreThanTheirSizeAreRefused(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 4<<20)
	var tags strings.Builder
	for i := range 400_000 {
		fmt.Fprintf(&tags, "%%TAG !t%d! x\n", i)
	}
	tags.WriteString("---\n")
	const saved, inventory, kubeconfig = "members --from", "hosts -c", "hosts --kubeconfig"
	aliases := strings.Repeat("*a, ", 900)
	for name, c := range map[string]struct{ command, text, cause string }{
		"an aliased value": {saved, "kind: Node\nmetadata: {name: n}\na: &a " + long + "\nb: [" + aliases + "]\n", "aliases"},
		"an aliased key":   {saved, "kind: Node\na: &a\n  ? " + long + "\n  : 1\nb: [" + aliases + "]\n", "aliases"},
		"a long name":      {saved, "kind: Node\nmetadata: {name: " + long + "}\n", "512 bytes"},
		"tags, saved":      {saved, tags.String() + "kind: Node\n", "%TAG"},
		"tags, inventory":  {inventory, tags.String() + cliHosts, "%TAG"},
		"tags, kubeconfig": {kubeconfig, tags.String() + "kind: Config\n", "%TAG"},
		"one long tag": {
			inventory, "%TAG !t! " + long + "\n---\n" + cliHosts + "b: [" + strings.Repeat("!t!a 1, ", 900) + "]\n", "%TAG",
		},
		"aliases, kubeconfig": {kubeconfig, "a: &a " + long + "\nb: [" + aliases + "]\n", "aliases"},
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "input.yaml")
			lab.Must(t, os.WriteFile(file, []byte(c.text), 0o600))
			// Limits on its own CPU time and memory hold however busy the machine is.
			cmd := exec.Command("sh", "-c", `ulimit -t 5 && ulimit -d 1000000 && exec unseat `+c.command+` "$0"`, file)
			cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
			startPiped(t, cmd).exits(2).says(file, c.cause)
		})
	}
}

func TestASignalEndsTheReadingOfAFile(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"hosts -c", "members --from"} {
		pipe := filepath.Join(t.TempDir(), "pipe")
		lab.Must(t, syscall.Mkfifo(pipe, 0o600))
		p := cliAlone(t, nil)(append(strings.Fields(command), pipe)...)
		writer, err := os.OpenFile(pipe, os.O_WRONLY, 0) // this returns once unseat reads
		lab.Must(t, err)
		select {
		case <-p.signal(syscall.SIGTERM).done:
			p.says("interrupted")
		case <-time.After(20 * time.Second):
			t.Errorf("%s is deaf to SIGTERM", command)
		}
		lab.Must(t, writer.Close())
	}
}
