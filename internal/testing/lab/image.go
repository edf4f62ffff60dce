//go:build linux

package lab

import (
	"fmt"
	"os"
	"strings"

	"github.com/google/uuid"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// Reimage reboots the host with a blank disk and a new machine ID. Its name, address, login and
// host key stay, and so does its member in the cluster.
func (h *Host) Reimage() error {
	return h.whileOff(h.writeImage)
}

// writeImage gives the host a bare operating system, in place of whatever it had.
func (h *Host) writeImage() error {
	h.closeEtcd()
	h.mu.Lock()
	h.cluster, h.memberName = nil, h.spec.MemberName
	if h.lab.spec.Flavour.suffixed {
		h.memberName += "-" + uuid.NewString()[:8]
	}
	spec, hostKey := h.spec, h.hostKey
	h.mu.Unlock()

	f := h.files()
	h.unmountOwn("/run")
	f.mkdir(0o755, "/")
	old, err := os.ReadDir(h.root)
	f.note(err)
	for _, entry := range old {
		if name := "/" + entry.Name(); name != guest.Dir {
			f.remove(name)
		}
	}
	if _, err := os.Stat(h.Path(guest.CommandLog)); err != nil {
		f.mkdir(0o755, guest.BinDir, guest.LogDir)
		f.mkdir(0o777, guest.HoldDir)
		f.write(guest.CommandLog, 0o666, "")
	}

	f.mkdir(0o755, "/usr/local/bin", "/usr/local/sbin", "/var/lib", "/var/log", "/var/empty/sshd",
		"/opt", "/mnt", "/srv", guest.WantsDir)
	f.mkdir(0o777|os.ModeSticky, "/var/tmp")
	f.link("/var/run", "../run")
	f.link("/var/lock", "../run/lock")
	f.link("/etc/mtab", "../proc/self/mounts")
	f.link("/etc/os-release", "../usr/lib/os-release")
	f.link("/usr/local/bin/systemctl", guest.BinDir+"/lab-host")
	f.write("/etc/hostname", 0o644, spec.Hostname+"\n")
	f.write("/etc/machine-id", 0o444, strings.ReplaceAll(uuid.NewString(), "-", "")+"\n")
	f.write("/etc/nsswitch.conf", 0o644, "passwd: files\ngroup: files\nshadow: files\nhosts: files\n")
	f.write(guest.HostKeyFile, 0o600, hostKey.private)
	// sshd takes the first value of each option, so the host's own come first.
	f.write(guest.SSHDConfigFile, 0o644, strings.Join(spec.SSHDOptions, "\n")+`
HostKey `+guest.HostKeyFile+`
PasswordAuthentication no
KbdInteractiveAuthentication no
UsePAM no
StrictModes no
PrintMotd no
`)
	writeUsers(f, spec, h.lab.key.public)
	return f.err
}

func writeUsers(f *files, spec HostSpec, authorizedKey string) {
	passwd := "root:x:0:0::/root:/bin/sh\nsshd:x:100:65534::/run/sshd:/usr/sbin/nologin\n" +
		"nobody:x:65534:65534::/:/usr/sbin/nologin\n"
	group := "root:x:0:\ntty:x:5:\nnogroup:x:65534:\n"
	shadow := "root:*:1::::::\n"
	sudoers := "Defaults secure_path=\"" + strings.TrimPrefix(guest.PathVariable, "PATH=") + "\"\nroot ALL=(ALL:ALL) ALL\n"
	f.mkdir(0o700, "/root")
	f.write("/root/.ssh/authorized_keys", 0o600, authorizedKey)

	if user := spec.User; user != "root" {
		home := "/home/" + user
		passwd += fmt.Sprintf("%s:x:1000:1000::%s:/bin/sh\n", user, home)
		group += user + ":x:1000:\n"
		shadow += user + ":*:1::::::\n"
		f.write(home+"/.ssh/authorized_keys", 0o644, authorizedKey)
		f.note(os.Chown(f.path(home), 1000, 1000))
	}
	f.write("/etc/passwd", 0o644, passwd)
	f.write("/etc/group", 0o644, group)
	f.write("/etc/shadow", 0o600, shadow)
	f.write("/etc/sudoers", 0o440, sudoers)
	f.write("/etc/doas.conf", 0o400, "permit nopass root\n")
	// No password is right, and whoever needs none is let in.
	f.write("/etc/pam.d/other", 0o644,
		"auth required pam_unix.so nodelay\naccount required pam_permit.so\nsession required pam_permit.so\n")
}
