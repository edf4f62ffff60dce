//go:build real

package realhost_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/unseat/unseat/internal/testing/lab"
	"github.com/unseat/unseat/internal/testing/realhost"
)

// slowLogins has PAM take six seconds over each login, as it does with a slow directory of accounts.
func (c cluster) slowLogins(hosts ...*realhost.Host) {
	for _, h := range hosts {
		c.on(h, `sed -i '1i account required pam_exec.so quiet /bin/sleep 6' /etc/pam.d/sshd`)
	}
}

func TestAHostWithSlowLoginsIsNotGone(t *testing.T) {
	slowOnKubeadm(t)
	c := newCluster(t)
	target := c.follower()
	c.slowLogins(target)
	asGone := c.start("plan", target.Address(), "--gone")
	c.unseat("plan", target.Address()).succeeded()
	asGone.wait().refused("HostAlive", "answers over SSH")
	c.on(target, "sed -i 1d /etc/pam.d/sshd")
	c.handOn()
}

const (
	sudoSecret   = "hunter2Zq"
	sudoPassword = `it's "$(` + sudoSecret + `)" é`
	// faillockPAM is Debian's stack, with the lock that hardened hosts add: three failures close the account.
	faillockPAM = `auth requisite pam_faillock.so preauth
auth [success=1 default=ignore] pam_unix.so
auth [default=die] pam_faillock.so authfail
auth sufficient pam_faillock.so authsucc
`
)

func TestRemoveWithASudoPasswordAndSlowLogins(t *testing.T) {
	slowOnKubeadm(t)
	c := newCluster(t)
	target := c.follower()
	for _, h := range c.Hosts {
		rules := "ops ALL=(ALL) ALL\n"
		if h != c.otherThan(target) {
			rules += "Defaults requiretty\n"
		}
		c.must(h.WriteFile("/etc/sudoers.d/ops", rules))
		c.must(h.WriteFile("/etc/pam.d/common-auth", faillockPAM))
		c.on(h, `printf '%s\n' "ops:$1" | chpasswd`, sudoPassword)
	}
	shown := map[string]string{"the terminal": c.atTerminal("Password of ops", sudoPassword, "plan", target.Address())}

	file := filepath.Join(t.TempDir(), "password")
	c.must(os.WriteFile(file, []byte(sudoSecret+"\n"), 0o600))
	shown["a refusal"] = c.remove(target, "--sudo-password-file", file, "--verbose").
		refused("AccessDenied", "sudo refused the password").String()
	failures := 0
	for _, h := range c.Hosts {
		failures += strings.Count(c.on(h, "faillock --user ops")+"\n", " V\n") // V stands for valid
	}
	if failures != 1 {
		t.Errorf("a wrong password has cost %d failures, want 1", failures)
	}

	c.slowLogins(c.Hosts...)
	c.must(os.WriteFile(file, []byte(sudoPassword+"\n"), 0o600))
	shown["the removal"] = c.remove(target, "--reset", "--sudo-password-file", file, "--verbose").removed().String()
	c.isGone(target)
	c.isWiped(target)

	for _, h := range c.Hosts {
		shown["the journal of "+h.Name] = c.on(h, "journalctl --no-pager --all")
	}
	state, err := c.Command("sh", "-c", `find "$XDG_STATE_HOME" -type f -exec cat {} +`).Output()
	c.must(err)
	shown["the state folder"] = string(state)
	for where, text := range shown {
		if text == "" || strings.Contains(text, sudoSecret) {
			t.Errorf("%s is empty, or has the password", where)
		}
	}
}

// atTerminal runs a command that must ask one question and succeed, and returns what the terminal showed.
func (c cluster) atTerminal(question, answer string, args ...string) string {
	c.t.Helper()
	cmd := c.Command(unseatBinary, append(args, "-c", c.Inventory())...)
	terminal, err := pty.Start(cmd)
	c.must(err)
	defer terminal.Close()
	defer time.AfterFunc(lab.Patience, func() { _ = cmd.Process.Kill() }).Stop()
	var screen strings.Builder
	for err == nil && !strings.Contains(screen.String(), question) {
		_, err = io.CopyN(&screen, terminal, 1)
	}
	_, _ = io.WriteString(terminal, answer+"\n") // it may have exited
	_, _ = io.Copy(&screen, terminal)            // it ends with EIO
	if err := cmd.Wait(); err != nil || strings.Count(screen.String(), question) != 1 {
		c.t.Fatalf("want one question and success, got the error %v:\n%s", err, &screen)
	}
	return screen.String()
}
