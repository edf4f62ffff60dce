//go:build lab && tools && linux

package remote

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
)

const secret = `pa ss'"$word`

// startAskingSSHD starts a server at which the user plain has a password, and sudo these defaults. PAM notes each
// failure in the file failures, after the usual delay if the defaults are slow.
func startAskingSSHD(t *testing.T, defaults string, lines ...string) *sshd {
	t.Helper()
	if !realRoot {
		t.Skip("a real sudo needs root")
	}
	s := startSSHD(t, append(lines, `$ cp -a /etc etc; mount --bind "$PWD/etc" /etc; : >failures`,
		"$ echo Defaults "+defaults+" >>/etc/sudoers",
		"$ : >/etc/shadow; sed -i 's/^plain:[*]/plain:x/' /etc/passwd; echo plain:*:20000:::::: >/etc/shadow",
		"$ printf '%s\\n' "+quote("plain:"+secret)+" | /usr/sbin/chpasswd -c SHA512",
		`$ printf '%s\n' 'auth [success=2 default=ignore] pam_unix.so' `+
			`"auth optional pam_exec.so quiet log=$PWD/failures /bin/echo failed" 'auth requisite pam_deny.so' `+
			`'auth required pam_permit.so' 'account required pam_permit.so' 'session required pam_permit.so' `+
			`>/etc/pam.d/sudo`)...)
	s.write("password", secret)
	return s
}

func (s *sshd) withPassword(user string) Endpoint {
	e := s.endpoint(user)
	e.Sudo.PasswordFile = s.path("password")
	return e
}

func (s *sshd) failures() int { return strings.Count(s.read("failures"), "failed") }

func TestScriptsRunAlikeUnderEveryDemandOfSudo(t *testing.T) {
	for name, c := range map[string]struct{ user, defaults, sshd string }{
		"a password":                 {"plain", "!use_pty", ""},
		"a password, with use_pty":   {"plain", "use_pty", ""},
		"a terminal":                 {"bash", "requiretty,!use_pty", ""},
		"a terminal, and a banner":   {"noisy", "requiretty", ""},
		"both":                       {"plain", "requiretty,lecture=always", ""},
		"both, with one session":     {"plain", "requiretty", "MaxSessions 1"},
		"both, with a log of output": {"plain", "requiretty,log_output,iolog_dir=/run/tmp/io", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s := startAskingSSHD(t, c.defaults, c.sshd)
			conn := mustConnect(t, s.pool(Options{}), s.withPassword(c.user))
			// The first script finds out what sudo wants, and must not lose its input over that.
			wantOutput(t, conn, Script{Text: "wc -c", Stdin: noise(8 << 20)}, fmt.Sprintln(8<<20))
			checkScripts(t, conn)
			var scripts sync.WaitGroup
			for range 3 {
				scripts.Go(func() { wantOutput(t, conn, Script{Text: "cat; echo end"}, "end\n") })
			}
			scripts.Wait()
		})
	}
}

func TestThePasswordIsNotSentToASudoThatHasStoppedAsking(t *testing.T) {
	s := startAskingSSHD(t, "use_pty")
	conn := mustConnect(t, s.pool(Options{}), s.withPassword("plain"))
	wantOutput(t, conn, Script{Text: "echo 'plain ALL=(root) NOPASSWD: ALL' >>/etc/sudoers"}, "")
	wantOutput(t, conn, Script{Text: "cat", Stdin: strings.NewReader("only this")}, "only this")
}

func TestAPasswordThatSudoLeavesUnreadReachesNothing(t *testing.T) {
	out, err := runStage(rootShell("MARK") + "\necho ran as a command\nMARK\n" + scriptStage("", "cat", nil) + "input")
	if out != "input" || err != nil {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestAWrongPasswordCostsOneFailureWhateverTheCallersDo(t *testing.T) {
	for _, defaults := range []string{"use_pty", "requiretty", "passwd_tries=1"} {
		t.Run(defaults, func(t *testing.T) {
			t.Parallel()
			s := startAskingSSHD(t, defaults)
			s.write("password", "wrong")
			conn := mustConnect(t, s.pool(Options{}), s.withPassword("plain"))
			var err error
			eventually(t, "a caller who gives up before PAM's delay ends hears the verdict", func() bool {
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()
				_, err = conn.Run(ctx, Script{Text: "true"})
				return !errors.Is(err, context.DeadlineExceeded)
			})
			wantKind(t, err, NoRoot, "sudo refused the password")
			s.write("password", secret)
			wantOutput(t, conn, Script{Text: "id -u"}, "0\n")
			if s.failures() != 1 {
				t.Errorf("PAM counted %d failures", s.failures())
			}
		})
	}
}

func TestAHostWithAnotherPasswordDoesNotStopTheOthers(t *testing.T) {
	s, odd := startAskingSSHD(t, "use_pty"), startAskingSSHD(t, "use_pty")
	person := &operator{password: secret}
	pool := s.pool(Options{Prompter: person, KnownHosts: []string{odd.knownHosts}})
	conn := mustConnect(t, pool, s.endpoint("plain"))
	wantOutput(t, conn, Script{Text: "id -u"}, "0\n")
	wantOutput(t, odd.connect("deploy"), Script{Text: "echo plain:other | chpasswd -c SHA512"}, "")
	for range 2 {
		_, err := mustConnect(t, pool, odd.endpoint("plain")).Run(t.Context(), Script{Text: "true"})
		wantKind(t, err, NoRoot, "refused the password that was typed")
	}
	wantOutput(t, conn, Script{Text: "id -u"}, "0\n")
	if len(person.asked) != 1 || odd.failures() != 1 {
		t.Errorf("asked %q, with %d failures", person.asked, odd.failures())
	}
}

func TestATerminalDoesNotChangeHowAScriptEnds(t *testing.T) {
	for _, defaults := range []string{"requiretty,use_pty", "requiretty,!use_pty"} {
		s := startAskingSSHD(t, defaults)
		ctx, cancel := context.WithCancel(t.Context())
		running, result := startSleeper(ctx, t, s.connect("deploy"), time.Hour)
		cancel()
		<-result
		eventually(t, "a cancelled script has ended", func() bool { return !running() })

		conn := s.connect("deploy")
		go func() {
			_, _ = conn.Run(t.Context(), Script{Text: `cd "$1"; : >begun; sleep 1; : >finished`, Args: []string{s.dir}})
		}()
		exists := func(name string) func() bool {
			return func() bool { _, err := os.Stat(s.path(name)); return err == nil }
		}
		eventually(t, "the script has begun", exists("begun"))
		_ = conn.wire.Close()
		eventually(t, "a script whose connection is lost has finished", exists("finished"))
	}
}

func TestALocalProcessGetsATerminalToo(t *testing.T) {
	conn := mustConnect(t, NewPool(Options{}), Endpoint{Local: true})
	conn.sudo.Store(&demands{terminal: true})
	wantOutput(t, conn, Script{Text: ": </dev/tty && echo present"}, "present\n")
	checkScripts(t, conn)
}
