//go:build linux

package realhost

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Home returns the operator's home folder, which holds the inventory, a key and a kubeconfig.
func (c *Cluster) Home() string { return filepath.Join(c.dir, "home") }

// Inventory returns the path of the inventory: a k0sctl.yaml for k0s, else a bare list of hosts.
func (c *Cluster) Inventory() string {
	if c.Distribution.Name == "k0s" {
		return filepath.Join(c.Home(), "k0sctl.yaml")
	}
	return filepath.Join(c.Home(), "hosts.yaml")
}

// Env returns the whole environment of the operator's programs. Of the caller's it keeps only PATH.
func (c *Cluster) Env() []string {
	return []string{
		"PATH=" + filepath.Join(c.Home(), "bin") + ":" + os.Getenv("PATH"),
		"HOME=" + c.Home(),
		"XDG_STATE_HOME=" + c.stateFolder(),
		"INVENTORY=" + c.Inventory(),
		"LANG=C.UTF-8",
	}
}

// Command prepares a program to run as the operator, in [Cluster.Home].
func (c *Cluster) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Dir = c.Env(), c.Home()
	return cmd
}

func (c *Cluster) stateFolder() string { return filepath.Join(c.Home(), "state") }

func (c *Cluster) knownHosts() string { return filepath.Join(c.Home(), ".ssh/known_hosts") }

func (c *Cluster) keyPath() string { return filepath.Join(c.Home(), ".ssh/id_ed25519") }

func (c *Cluster) createOperator() error {
	if err := renderTree("operator", c.Home(), c); err != nil {
		return err
	}
	_, err := output(exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", c.keyPath()))
	return err
}

// admitOperator gives the host the user ops, who logs in with the operator's key and may use sudo.
func (h *Host) admitOperator() error {
	key, err := os.ReadFile(h.Cluster.keyPath() + ".pub")
	if err != nil {
		return err
	}
	return h.do(script("add-user"), string(key))
}

// trustHostKey adds the host's key to those that the operator knows.
func (h *Host) trustHostKey() error {
	key, err := h.Run("cat /etc/ssh/ssh_host_ed25519_key.pub")
	if err != nil {
		return err
	}
	known, err := os.OpenFile(h.Cluster.knownHosts(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(known, h.Address(), key)
	return errors.Join(err, known.Close())
}
