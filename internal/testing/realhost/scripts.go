//go:build linux

package realhost

import (
	"bytes"
	"embed"
	"fmt"
	"os/exec"
	"strings"
)

//go:embed scripts
var scripts embed.FS

// script returns the text of a file in scripts.
func script(name string) string {
	text, err := scripts.ReadFile("scripts/" + name + ".sh")
	if err != nil {
		panic(err)
	}
	return string(text)
}

// shell returns the command line that runs a shell text with arguments, and stops at its first error.
func shell(text string, args ...string) []string {
	return append([]string{"sh", "-euc", text, "sh"}, args...)
}

// scriptCommand prepares a script to run in the sandbox, outside any host.
func scriptCommand(name string, args ...string) *exec.Cmd {
	words := shell(script(name), args...)
	return exec.Command(words[0], words[1:]...)
}

func runScript(name string, args ...string) error {
	if _, err := output(scriptCommand(name, args...)); err != nil {
		return fmt.Errorf("%s.sh: %w", name, err)
	}
	return nil
}

// output runs a command and returns what it printed, trimmed. An error includes both of its streams.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s%s", cmd.Args[0], err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), err
}
