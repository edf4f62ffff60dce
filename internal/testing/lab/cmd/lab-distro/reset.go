//go:build linux

package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

const statusSocket = runDir + "/status.sock"

// markRunning opens the socket by which k0s tells that it runs.
func markRunning() (net.Listener, error) {
	if err := errors.Join(os.MkdirAll(runDir, 0o755), os.RemoveAll(statusSocket)); err != nil {
		return nil, err
	}
	return net.Listen("unix", statusSocket)
}

func installedUnit() (string, bool) {
	for _, unit := range []string{"k0scontroller.service", "k0sworker.service"} {
		if _, err := os.Stat(filepath.Join(guest.UnitDir, unit)); err == nil {
			return unit, true
		}
	}
	return "", false
}

func systemctl(args ...string) error {
	out, err := guest.Systemctl(guest.Invocation{Args: args, Root: os.Geteuid() == 0})
	if err == nil && out.Status != 0 {
		err = fmt.Errorf("systemctl %s: %s", args[0], strings.TrimSpace(out.Stderr))
	}
	return err
}

func stopService() error {
	unit, installed := installedUnit()
	if !installed {
		return errors.New("k0s has not been installed as a service")
	}
	if systemctl("is-active", unit) != nil {
		return errors.New("already stopped")
	}
	return systemctl("stop", unit)
}

// reset believes its flags, as k0s does: given the wrong data dir it succeeds and leaves the data.
func reset(o options) error {
	if os.Geteuid() != 0 {
		return errors.New("this command must be run as root")
	}
	if conn, err := net.Dial("unix", statusSocket); err == nil {
		conn.Close()
		return errors.New("k0s seems to be running, please stop k0s before reset")
	}
	if unit, installed := installedUnit(); installed {
		if err := errors.Join(systemctl("disable", unit), os.Remove(filepath.Join(guest.UnitDir, unit))); err != nil {
			return err
		}
	}
	if err := unmountBelow(o.dataDir, o.kubeletRootDir); err != nil {
		return err
	}
	for _, dir := range []string{o.kubeletRootDir, o.dataDir, runDir} {
		// A data dir that is a file system of its own is emptied and stays mounted.
		if err := os.RemoveAll(dir); err != nil && !errors.Is(err, syscall.EBUSY) {
			return err
		}
	}
	fmt.Fprintf(os.Stderr, "time=%q level=warning msg=%q\n",
		time.Now().Format(time.DateTime), "To ensure a full reset, a node reboot is recommended.")
	return nil
}

func unmountBelow(dirs ...string) error {
	table, err := os.ReadFile("/proc/mounts")
	if err != nil {
		return err
	}
	for _, line := range slices.Backward(slices.Collect(strings.Lines(string(table)))) {
		path := strings.ReplaceAll(strings.Fields(line)[1], `\040`, " ")
		if slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(path, dir+"/") }) {
			if err := syscall.Unmount(path, syscall.MNT_DETACH); err != nil {
				return fmt.Errorf("failed unmount %s: %w", path, err)
			}
		}
	}
	return nil
}
