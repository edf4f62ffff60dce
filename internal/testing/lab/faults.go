//go:build linux

package lab

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// Repair ends a fault. It may be called after a reboot or a new installation, too.
type Repair func() error

// filler is the folder with all that a fault has filled a disk with.
const filler = "/var/tmp/filler"

// mountOwnDisk gives a host a file system to itself, without the lab's files and /run, unless it has one already.
func (h *Host) mountOwnDisk() error {
	if !h.Spec().OwnDisk || h.hasDisk.Swap(true) {
		return nil
	}
	return errors.Join(mountMemory(h.root), mountMemory(h.Path(guest.Dir)))
}

// mountOwnRun gives such a host an empty /run that does not fill up with its disk.
func (h *Host) mountOwnRun() error {
	if !h.hasDisk.Load() {
		return nil
	}
	return mountMemory(h.Path("/run"))
}

func mountMemory(dir string) error {
	return errors.Join(os.MkdirAll(dir, 0o755), syscall.Mount("tmpfs", dir, "tmpfs", 0, "mode=755"))
}

// unmountOwn takes one of those file systems away, if it is there.
func (h *Host) unmountOwn(path string) {
	if h.hasDisk.Load() {
		_ = syscall.Unmount(h.Path(path), syscall.MNT_DETACH) // it is not mounted before the first boot
	}
}

// FillDisk leaves no free block on a host with [HostSpec.OwnDisk]. Its member ends as soon as it needs one.
func (h *Host) FillDisk() (Repair, error) {
	return h.exhaust(func(disk syscall.Statfs_t) string {
		return fmt.Sprintf("nr_blocks=%d", disk.Blocks-disk.Bfree+256)
	}, make([]byte, 4096))
}

// UseUpInodes leaves no free inode on a host with [HostSpec.OwnDisk]. Files that exist can still grow.
func (h *Host) UseUpInodes() (Repair, error) {
	return h.exhaust(func(disk syscall.Statfs_t) string {
		return fmt.Sprintf("nr_inodes=%d", disk.Files-disk.Ffree+16)
	}, nil)
}

// exhaust shrinks the disk to little more than is in use, and writes files until no more fit.
func (h *Host) exhaust(limit func(syscall.Statfs_t) string, content []byte) (Repair, error) {
	if !h.hasDisk.Load() {
		return nil, fmt.Errorf("host %s needs OwnDisk in its spec", h.Name())
	}
	resize := func(options string) error { return syscall.Mount("", h.root, "", syscall.MS_REMOUNT, options) }
	var disk syscall.Statfs_t
	if err := errors.Join(os.MkdirAll(h.Path(filler), 0o755), syscall.Statfs(h.root, &disk)); err != nil {
		return nil, err
	}
	repair := func() error {
		return errors.Join(resize(fmt.Sprintf("nr_blocks=%d,nr_inodes=%d", disk.Blocks, disk.Files)),
			os.RemoveAll(h.Path(filler)))
	}
	err := resize(limit(disk))
	for n := 0; err == nil; n++ {
		err = os.WriteFile(h.Path(filler+"/"+strconv.Itoa(n)), content, 0o644)
	}
	if errors.Is(err, syscall.ENOSPC) {
		err = nil
	}
	return repair, err
}

// Disk holds the folders of a host that are on its disk.
var Disk = []string{"/etc", "/var", "/opt", "/usr/local"}

// MakeReadOnly fails every change below the folders until the next boot, as after an error of the disk.
// Files that are open stay writable, so the host's member runs on.
func (h *Host) MakeReadOnly(folders ...string) (Repair, error) {
	each := "for dir in " + strings.Join(folders, " ") + "; do "
	b, _ := h.running() // the command below fails if it is off
	// The mount is made aside, since it cannot turn read-only once a file is open through it.
	_, err := h.Run(each +
		`mount -n --rbind "$dir" /mnt && mount -n -o remount,bind,ro /mnt && mount -n --move /mnt "$dir" || exit; done`)
	return func() error {
		if now, _ := h.running(); now != b {
			return nil
		}
		_, err := h.Run(each + `mount -n -o remount,bind,rw "$dir" && umount -n -l "$dir" || exit; done`)
		return err
	}, err
}

// FailSystemctl fails each systemctl command that has these verbs, or with none every one, until the next boot.
// The services run on, and the manager still restarts them.
func (h *Host) FailSystemctl(verbs ...string) (Repair, error) {
	return h.breakManager(guest.ManagerFault{Verbs: verbs})
}

// HangSystemctl is [Host.FailSystemctl] with commands that never return.
func (h *Host) HangSystemctl(verbs ...string) (Repair, error) {
	return h.breakManager(guest.ManagerFault{Verbs: verbs, Hangs: true})
}

func (h *Host) breakManager(fault guest.ManagerFault) (Repair, error) {
	f := h.files()
	f.writeJSON(guest.ManagerFaultFile, fault)
	return func() error { return os.RemoveAll(h.Path(guest.ManagerFaultFile)) }, f.err
}

// ConfigurationFile returns the file that [Host.BreakConfiguration] breaks.
func (h *Host) ConfigurationFile() string {
	switch name := h.lab.spec.Flavour.Name; name {
	case "k0s":
		return k0sConfig
	case "rke2", "k3s":
		return "/etc/rancher/" + name + "/config.yaml"
	}
	return "/etc/kubernetes/manifests/etcd.yaml"
}

// BreakConfiguration adds a typing error to the configuration of a k0s, RKE2, k3s or kubeadm controller.
func (h *Host) BreakConfiguration() (Repair, error) {
	const typo = "\n\tdebug: [true\n"
	path := h.Path(h.ConfigurationFile())
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return func() error {
		if now, _ := os.ReadFile(path); !strings.HasSuffix(string(now), typo) {
			return nil // it was wiped, or written anew
		}
		return os.WriteFile(path, text, 0o600)
	}, os.WriteFile(path, append(text, typo...), 0o600)
}

// ShiftCertificates moves the dates of the certificates that etcd's CA has issued to the host. Peers then see
// what they would after their expiry, or if a wrong clock had issued them. Connections that are open stay.
func (h *Host) ShiftCertificates(by time.Duration) error {
	issuer, f := h.authorities().etcd, h.files()
	for _, dir := range []string{"/etc/kubernetes", h.Spec().DataDir} {
		_ = filepath.WalkDir(h.Path(dir), func(path string, _ fs.DirEntry, _ error) error { // a folder may be missing
			if filepath.Ext(path) != ".crt" {
				return nil
			}
			text, _ := os.ReadFile(path)
			block, _ := pem.Decode(text)
			if block == nil {
				return nil
			}
			old := infallible(x509.ParseCertificate(block.Bytes))
			if !old.IsCA && old.CheckSignatureFrom(issuer.certificate) == nil {
				old.NotBefore, old.NotAfter = old.NotBefore.Add(by), old.NotAfter.Add(by)
				block.Bytes = infallible(x509.CreateCertificate(rand.Reader, old, issuer.certificate, old.PublicKey, issuer.key))
				f.write(strings.TrimPrefix(path, h.root), 0o644, string(pem.EncodeToMemory(block)))
			}
			return nil
		})
	}
	return f.err
}
