//go:build linux

package realhost

import (
	"errors"
	"syscall"
)

// FillDisk reboots the host onto a file system of its own, waits for the cluster, and leaves no free block there.
// release powers the host off and drops that file system, as a restore needs.
func (h *Host) FillDisk() (release func() error, err error) {
	release = func() error { return errors.Join(h.PowerOff(), syscall.Unmount(h.disk(), syscall.MNT_DETACH)) }
	for _, step := range []func() error{
		h.PowerOff,
		func() error { return runScript("own-disk", h.disk()) },
		h.PowerOn,
		h.Cluster.AwaitReady,
		func() error { return runScript("fill-disk", h.disk()) },
	} {
		if err := step(); err != nil {
			return release, err
		}
	}
	return release, nil
}

// CutOffSystemctl deletes the sockets by which systemctl reaches systemd, until the next boot. systemd runs on,
// and still restarts what ends.
func (h *Host) CutOffSystemctl() error {
	return h.do("rm -f /run/systemd/private /run/dbus/system_bus_socket && ! systemctl show")
}
