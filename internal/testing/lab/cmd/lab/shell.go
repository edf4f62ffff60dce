//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"

	"github.com/unseat/unseat/internal/testing/lab"
)

const welcome = `
This shell reaches the lab and nothing else. Leaving it deletes the lab. Try:

    unseat members -c k0sctl.yaml
    unseat remove cp3 -c k0sctl.yaml
    kubectl get nodes,etcdmembers
    ssh -F ssh_config cp2 systemctl stop k0scontroller

`

// shell opens the user's shell in the operator's home folder.
func shell(l *lab.Lab) error {
	// OpenSSH finds ~ in the user database, not in HOME, so it must be told where the lab's files are.
	config := fmt.Sprintf("User root\nIdentityFile %q\nUserKnownHostsFile %q\n", l.KeyPath(), l.KnownHosts())
	for _, h := range l.Hosts() {
		config += fmt.Sprintf("Host %s\n  HostName %s\n", h.Name(), h.Address())
	}
	if err := os.WriteFile(filepath.Join(l.Home(), "ssh_config"), []byte(config), 0o600); err != nil {
		return err
	}

	fmt.Print(welcome)
	cmd := l.Command(cmp.Or(os.Getenv("SHELL"), "/bin/sh"))
	cmd.Env = append(append(cmd.Env, terminalSettings()...), "KUBECONFIG="+l.Kubeconfig())
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // Ctrl-C is for the shell
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); exited {
		return nil // the status of the last command typed
	}
	return err
}

func terminalSettings() (env []string) {
	for _, name := range []string{"TERM", "COLORTERM", "NO_COLOR"} {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}
