//go:build lab

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/plumbing/shellword"
	"github.com/unseat/unseat/internal/testing/lab"
)

const (
	sudoSecret   = "hunter2Zq"
	sudoPassword = ` it's "$(` + sudoSecret + `)" \ é `
	// countingPAM notes each failure where pam_faillock would.
	countingPAM = `auth [success=2 default=ignore] pam_unix.so nodelay
auth optional pam_exec.so quiet log=/var/log/failures /bin/echo failed
auth requisite pam_deny.so
auth required pam_permit.so
`
)

// newPasswordScene starts a lab whose hosts are entered as ops, under each mix of sudo's and sshd's demands.
func newPasswordScene(t *testing.T) scene {
	t.Helper()
	if !lab.CanElevate("sudo") {
		t.Skip("this needs root, OpenSSH and sudo")
	}
	const asks, asksNot = "ops ALL=(root) /bin/sh\n", "ops ALL=(root) NOPASSWD: /bin/sh\n"
	kinds := []struct{ sudoers, sshd string }{
		{"Defaults requiretty, use_pty\n" + asks, ""}, // it leads, and so takes the backups
		{asks, "AllowTcpForwarding no"},
		{"Defaults requiretty, passwd_tries=1\n" + asks, "MaxSessions 1"},
		{"Defaults requiretty\n" + asksNot, ""},
		{"Defaults lecture=always, timestamp_type=global\n" + asks, ""},
	}
	hosts := lab.Hosts(len(kinds))
	for i, kind := range kinds {
		hosts[i].User, hosts[i].SSHDOptions = "ops", []string{kind.sshd}
	}
	s := newScene(t, lab.Spec{Hosts: hosts})
	for i, kind := range kinds {
		s.sh(hosts[i].Name, fmt.Sprintf(
			"printf %%s %s >>/etc/sudoers; printf %%s %s >/etc/pam.d/sudo; printf '%%s\\n' %s | chpasswd -c SHA512; "+
				": >/var/log/failures",
			shellword.Quote("Defaults logfile=/var/log/sudo, loglinelen=0\n"+kind.sudoers), shellword.Quote(countingPAM),
			shellword.Quote("ops:"+sudoPassword)))
	}
	return s
}

// wantFailedPasswords checks how many failures PAM has counted on all hosts since the last check.
func (s scene) wantFailedPasswords(want int) {
	s.t.Helper()
	got := 0
	for _, host := range s.Hosts() {
		got += strings.Count(s.sh(host.Name(), "cat /var/log/failures; : >/var/log/failures"), "failed")
	}
	if got != want {
		s.t.Fatalf("PAM counted %d failures, want %d", got, want)
	}
}

func TestSudoWithAPasswordAndRequiretty(t *testing.T) {
	s := newPasswordScene(t)
	file := filepath.Join(s.Home(), "password")
	save := func(text string) { s.must(os.WriteFile(file, []byte(text), 0o600)) }
	shown := map[string]string{}

	t.Run("with none to give", func(t *testing.T) {
		s := scene{s.Lab, t}
		s.remove("cp5").refused(codes.AccessDenied, "a password is required", "--sudo-password-file")
		s.remove("cp5", "--sudo-password-file", file).refused(codes.BadRequest, file, "no such file")
		save("\n")
		s.remove("cp5", "--sudo-password-file", file).refused(codes.BadRequest, file, "empty")
		s.wantFailedPasswords(0)
	})
	t.Run("a wrong one is tried once", func(t *testing.T) {
		s := scene{s.Lab, t}
		save(sudoSecret + "\n")
		wrong := s.remove("cp5", "--sudo-password-file", file, "--verbose")
		wrong.refused(codes.AccessDenied, "sudo refused the password in "+file)
		shown["a refusal"] = wrong.transcript
		s.wantFailedPasswords(1)
	})
	t.Run("at a terminal", func(t *testing.T) {
		s := scene{s.Lab, t}
		p := startAtTerminal(t, s.Command("unseat", "remove", "cp5", "-c", s.Inventory()))
		p.says("Password of ops").types(sudoPassword + "\n").says("[y/N]").types("y\n").exits(0)
		if shown["the terminal"] = p.output(); strings.Count(p.output(), "Password of") != 1 {
			t.Fatalf("want one question: %s", p)
		}
		s.wantRemoved("cp5")
	})
	t.Run("from a pipe, as Windows saves it", func(t *testing.T) {
		s := scene{s.Lab, t}
		refused := s.Command("unseat", "plan", "cp3", "--gone", "-c", s.Inventory(), "-o", "json",
			"--sudo-password-file", "/dev/stdin")
		refused.Stdin = strings.NewReader(sudoPassword)
		if next := startPiped(t, refused).wait().refused(codes.HostAlive).Next; strings.Contains(next, "/dev/stdin") {
			t.Errorf("the next command would read a pipe that is gone: %s", next)
		}
		cmd := s.Command("unseat", "remove", "cp3", "-c", s.Inventory(), "--yes", "--reset", "--verbose", "-o", "json",
			"--sudo-password-file", "/dev/stdin")
		cmd.Stdin = strings.NewReader("\ufeff" + sudoPassword + "\r\n")
		shown["a removal"] = startPiped(t, cmd).wait().is(op.Removed, s.id("cp3")).transcript
		s.wantRemoved("cp3")
	})
	t.Run("on a worker", func(t *testing.T) {
		s, temporal, clusters := scene{s.Lab, t}, startServer(t), t.TempDir()
		inventory, err := os.ReadFile(s.Inventory())
		s.must(err)
		s.must(os.WriteFile(filepath.Join(clusters, "flag.yaml"), inventory, 0o600))
		s.must(os.WriteFile(filepath.Join(clusters, "own.yaml"),
			append(inventory, "unseat: {sudoPasswordFile: own.password}\n"...), 0o600))
		s.must(os.WriteFile(filepath.Join(clusters, "own.password"), []byte(sudoPassword), 0o600))
		cmd := s.Command("unseat-worker", "--clusters", clusters, "--sudo-password-file", file)
		cmd.Env = append(cmd.Env, "TEMPORAL_ADDRESS="+temporal.address())
		worker := startDaemon(t, cmd).says("Started Worker")
		plan := func(cluster string) ending {
			return s.unseat("plan", "cp4", "--cluster", cluster, "--address", temporal.address())
		}

		for range 2 {
			plan("flag").refused(codes.AccessDenied, "sudo refused the password in "+file)
		}
		s.wantFailedPasswords(1)
		save(sudoPassword + "\n")
		plan("flag").succeeded()
		save("another\n")
		s.remove("cp4", "--cluster", "own", "--address", temporal.address()).is(op.Removed, s.id("cp4"))
		shown["the worker's log"] = worker.output()
		s.readFilesInto(shown, temporal.stateDir)
	})
	s.wantFailedPasswords(0)
	s.wantMembers("cp1", "cp2")

	s.readFilesInto(shown, filepath.Join(s.Home(), "state"))
	for _, host := range s.Hosts() {
		s.readFilesInto(shown, host.Path("/var/log"))
	}
	s.wantText(shown[s.Host("cp1").Path("/var/log/sudo")], "TTY=pts/", "COMMAND=/bin/sh")
	for where, text := range shown {
		if strings.Contains(text, sudoSecret) {
			t.Errorf("the password is in %s", where)
		}
	}
}

// readFilesInto adds each file below a folder, by its path.
func (s scene) readFilesInto(texts map[string]string, dir string) {
	s.t.Helper()
	s.must(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		text, err := os.ReadFile(path)
		texts[path] = string(text)
		return err
	}))
}
