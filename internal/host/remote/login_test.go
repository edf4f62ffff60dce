//go:build lab && tools && linux

package remote

import (
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestKeys(t *testing.T) {
	s := startSSHD(t, "TrustedUserCAKeys DIR/ca.pub", "$ keygen ca")
	s.sh(`keygen rsa -t rsa -b 2048; keygen pem -t ecdsa -m PEM; keygen stranger
		keygen locked -t rsa -b 2048 -a 1 -N open-sesame; keygen locked-pem -t ecdsa -m PEM -N open-sesame
		keygen locked-stranger -a 1 -N open-sesame
		cat rsa.pub pem.pub locked.pub locked-pem.pub >>authorized; rm locked.pub locked-pem.pub
		keygen certified; ssh-keygen -q -s ca -I test -n deploy certified.pub
		keygen expired; ssh-keygen -q -s ca -I test -n deploy -V -2d:-1d expired.pub
		sed 's/$/\r/' key >crlf; echo MARKER-not-a-key >garbage`)
	for _, c := range []struct {
		name, key, passphrase string
		questions             int
		kind                  Kind
		words                 string
	}{
		{name: "ed25519", key: "key"},
		{name: "RSA with SHA-2", key: "rsa"},
		{name: "PEM", key: "pem"},
		{name: "saved with CRLF", key: "crlf"},
		{name: "certificate beside the key", key: "certified"},
		{name: "encrypted", key: "locked", passphrase: "open-sesame", questions: 1},
		{name: "encrypted PEM", key: "locked-pem", passphrase: "open-sesame", questions: 1},
		{
			name:       "wrong passphrase",
			key:        "locked",
			passphrase: "MARKER",
			questions:  1,
			kind:       BadKey,
			words:      "wrong passphrase",
		},
		{name: "encrypted with nobody to ask", key: "locked", kind: BadKey, words: "ssh-add"},
		{
			name:       "no question for a key that the host refuses",
			key:        "locked-stranger",
			passphrase: "open-sesame",
			kind:       AuthFailed,
		},
		{name: "not authorized", key: "stranger", kind: AuthFailed, words: "stranger"},
		{name: "expired certificate", key: "expired", kind: AuthFailed},
		{name: "missing", key: "absent", kind: BadKey, words: "no such file"},
		{name: "not a key", key: "garbage", kind: BadKey, words: "garbage"},
		{name: "public half without an agent", key: "key.pub", kind: BadKey, words: "ssh-add"},
	} {
		t.Run(c.name, func(t *testing.T) {
			var options Options
			person := &operator{passphrase: c.passphrase}
			if c.passphrase != "" {
				options.Prompter = person
			}
			pool, e := s.pool(options), s.endpoint("deploy")
			e.KeyPath = s.path(c.key)
			for range 2 {
				conn, err := pool.Connect(t.Context(), e)
				switch {
				case c.kind != 0:
					wantKind(t, err, c.kind, c.words)
					if strings.Contains(err.Error(), "MARKER") {
						t.Errorf("a secret in %q", err)
					}
				case err != nil:
					t.Fatal(err)
				default:
					_ = conn.Close()
				}
			}
			if len(person.asked) != c.questions {
				t.Errorf("asked %q, want %d questions", person.asked, c.questions)
			}
		})
	}
}

func TestAgent(t *testing.T) {
	s := startSSHD(t, "MaxAuthTries 3", "TrustedUserCAKeys DIR/ca.pub", "$ keygen ca")
	s.sh(`for i in 1 2 3 4; do keygen decoy$i; done; keygen certified; ` +
		`ssh-keygen -q -s ca -I test -n deploy certified.pub`)
	t.Setenv("SSH_AUTH_SOCK", s.agent("decoy1 decoy2 decoy3 decoy4 key certified"))
	s.sh(`ssh-keygen -q -p -a 1 -N open-sesame -f key; rm certified certified-cert.pub`)
	connect := func(key string) error {
		e := s.endpoint("deploy")
		e.KeyPath = key
		_, err := s.pool(Options{}).Connect(t.Context(), e)
		return err
	}
	for _, key := range []string{"key", "key.pub", "certified.pub"} {
		if err := connect(s.path(key)); err != nil {
			t.Errorf("%s, held by the agent behind other keys: %v", key, err)
		}
	}
	wantKind(t, connect(""), AuthFailed, "the agent", "keyPath")
	s.sh(`ssh-add -d decoy1 decoy2 decoy3 decoy4`)
	if err := connect(""); err != nil {
		t.Error(err)
	}
}

func TestDefaultFiles(t *testing.T) {
	s := startSSHD(t)
	s.sh(`mkdir .ssh; cp key .ssh/id_ed25519; cp known_hosts .ssh/`)
	t.Setenv("HOME", s.dir)
	t.Setenv("SSH_AUTH_SOCK", s.path("stale"))
	pool, e := NewPool(Options{ConnectTimeout: patience}), Endpoint{Address: "127.0.0.1", Port: s.port, User: "deploy"}
	defer pool.Close()
	_ = mustConnect(t, pool, e).Close()

	t.Setenv("SSH_KNOWN_HOSTS", s.path("other"))
	_, err := pool.Connect(t.Context(), e)
	wantKind(t, err, UnknownHostKey, s.path("other"))
}

func TestHostKeys(t *testing.T) {
	s := startSSHD(t, "HostKey DIR/rsa", "HostCertificate DIR/host-cert.pub",
		"$ keygen rsa -t rsa -b 2048; keygen ca; keygen other; ssh-keygen -q -s ca -I test -h -n 127.0.0.1 host.pub")
	for _, c := range []struct {
		name, knownHosts, address, words string
		kind                             Kind
	}{
		{name: "plain, though the host has a certificate", knownHosts: `echo "$NAME $(cat host.pub)"`},
		{name: "hashed", knownHosts: `echo "$NAME $(cat host.pub)" >h; ssh-keygen -q -H -f h >/dev/null 2>&1; grep '^|1|' h`},
		{name: "RSA only", knownHosts: `echo "$NAME $(cat rsa.pub)"`},
		{name: "without the port", knownHosts: `echo "127.0.0.1 $(cat host.pub)"`},
		{name: "IPv6", address: "::1", knownHosts: `echo "[::1]:${NAME##*:} $(cat host.pub)"`},
		{name: "among broken lines", knownHosts: `echo junk; printf '%s\r\n' "$NAME $(cat host.pub)"`},
		{name: "authority", knownHosts: `echo "@cert-authority $NAME $(cat ca.pub)"`},
		{name: "authority for all hosts", knownHosts: `echo "@cert-authority * $(cat ca.pub)"`},
		{
			name:       "plain, beside another authority",
			knownHosts: `echo "@cert-authority * $(cat other.pub)"; echo "$NAME $(cat host.pub)"`,
		},
		{
			name:       "RSA only, beside another authority",
			knownHosts: `echo "@cert-authority $NAME $(cat other.pub)"; echo "$NAME $(cat rsa.pub)"`,
		},
		{
			name:       "authority, beside a stale key",
			knownHosts: `echo "@cert-authority $NAME $(cat ca.pub)"; echo "$NAME $(cat other.pub)"`,
		},
		{name: "unknown", knownHosts: `:`, kind: UnknownHostKey, words: "SHA256:"},
		{name: "another authority", knownHosts: `echo "@cert-authority * $(cat other.pub)"`, kind: UnknownHostKey},
		{name: "another key on port 22", knownHosts: `echo "127.0.0.1 $(cat other.pub)"`, kind: UnknownHostKey},
		{name: "changed", knownHosts: `echo; echo "$NAME $(cat other.pub)"`, kind: ChangedHostKey, words: "known_hosts:2"},
		{
			name:       "revoked",
			knownHosts: `echo "$NAME $(cat host.pub)"; echo "@revoked * $(cat host.pub)"`,
			kind:       ChangedHostKey,
			words:      "revoked",
		},
		{
			name:       "revoked authority",
			knownHosts: `echo "@cert-authority * $(cat ca.pub)"; echo "@revoked * $(cat ca.pub)"`,
			kind:       ChangedHostKey,
		},
		{
			name:       "certificate for another name",
			address:    "127.0.0.2",
			knownHosts: `echo "@cert-authority * $(cat ca.pub)"`,
			kind:       ChangedHostKey,
			words:      "certificate",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			s.sh("{ " + c.knownHosts + "; } >known_hosts")
			e := s.endpoint("deploy")
			if c.address != "" {
				e = e.At(c.address)
			}
			var options Options
			if c.kind == ChangedHostKey {
				options.Prompter = &operator{trusts: true}
			}
			_, err := s.pool(options).Connect(t.Context(), e)
			if c.kind != 0 {
				wantKind(t, err, c.kind, c.words)
			} else if err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestUnknownHostKeyIsAskedAboutOnce(t *testing.T) {
	s := startSSHD(t)
	fingerprint := strings.Fields(s.sh("ssh-keygen -l -f host.pub"))[1]
	question := []string{fmt.Sprintf("[127.0.0.1]:%d %s", s.port, fingerprint)}
	s.write("known_hosts", "# no line end")

	person := &operator{}
	pool := s.pool(Options{Prompter: person})
	for range 2 {
		_, err := pool.Connect(t.Context(), s.endpoint("deploy"))
		wantKind(t, err, UnknownHostKey)
	}
	if !slices.Equal(person.asked, question) || s.logins() > 0 {
		t.Fatalf("after a no: asked %q, %d logins", person.asked, s.logins())
	}

	person = &operator{trusts: true}
	pool = s.pool(Options{Prompter: person})
	var logins sync.WaitGroup
	for user := range loginShells {
		logins.Go(func() {
			if conn, err := pool.Connect(t.Context(), s.endpoint(user)); err != nil || conn.HostKey() != fingerprint {
				t.Errorf("%s: %v", user, err)
			}
		})
	}
	logins.Wait()
	if !slices.Equal(person.asked, question) {
		t.Errorf("asked %q, want %q", person.asked, question)
	}
	s.sh(fmt.Sprintf("ssh -F none -o BatchMode=yes -o UserKnownHostsFile=known_hosts -i key -p %d deploy@127.0.0.1 true",
		s.port))
}

func TestSlowAnswerOutlastsTimeouts(t *testing.T) {
	t.Parallel()
	s := startSSHD(t, "LoginGraceTime 5")
	s.write("known_hosts", "")
	mustConnect(t, s.pool(Options{
		Prompter: &operator{trusts: true, delay: 6 * time.Second}, ConnectTimeout: 5 * time.Second,
	}), s.endpoint("deploy"))
}

func TestUnreachable(t *testing.T) {
	s := startSSHD(t)
	for name, port := range map[string]int{
		"closed port": 1,
		"silent":      serve(t, "127.0.0.1", func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) }).Port,
		"not SSH": serve(t, "127.0.0.1", func(conn net.Conn) {
			_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n")
		}).Port,
	} {
		t.Run(name, func(t *testing.T) {
			e := s.endpoint("deploy")
			e.Port = port
			_, err := s.pool(Options{ConnectTimeout: 200 * time.Millisecond}).Connect(t.Context(), e)
			wantKind(t, err, Unreachable)
			if errors.Is(err, ErrRefused) {
				t.Error("an unreachable host reads as a live one with a closed port")
			}
		})
	}
}

func TestBastions(t *testing.T) {
	outer, inner, s := startSSHD(t), startSSHD(t, "AllowTcpForwarding no"), startSSHD(t)
	s.write("ssh_config", fmt.Sprintf(`
		Host cp1
			Port %d
			IdentityFile %s
			ProxyJump outer,deploy@inner:%d
		Host cp2
			Port %[1]d
			IdentityFile %[2]s
			ProxyCommand nc %%h %%p
		Host cp3
			IdentityFile %[2]s
			ProxyCommand sh -c 'echo token expired >&2; exit 7'
		Host inner
			IdentityFile %[4]s
		Host outer
			Port %d
			IdentityFile %s
		Host *
			HostName 127.0.0.1
			User deploy`, s.port, s.key, inner.port, inner.key, outer.port, outer.key))
	config, err := LoadSSHConfig(s.path("ssh_config"))
	if err != nil {
		t.Fatal(err)
	}
	resolve := func(alias string) Endpoint {
		e, err := config.Resolve(Endpoint{Address: alias}, "root", nil)
		if err != nil {
			t.Fatal(err)
		}
		return e
	}
	pool := s.pool(Options{KnownHosts: []string{outer.knownHosts, inner.knownHosts}})
	for _, alias := range []string{"cp1", "cp2"} {
		wantOutput(t, mustConnect(t, pool, resolve(alias)), Script{Text: "id -u"}, "0\n")
	}
	if outer.logins() == 0 || inner.logins() == 0 {
		t.Error("a bastion was passed by")
	}
	_, err = pool.Connect(t.Context(), resolve("cp3"))
	wantKind(t, err, Unreachable, "token expired")

	_, err = pool.Connect(t.Context(), resolve("cp1").At("127.0.0.2"))
	wantKind(t, err, UnknownHostKey, "127.0.0.2")

	closed := resolve("cp1")
	closed.Port = 1
	_, err = pool.Connect(t.Context(), closed)
	if wantKind(t, err, Unreachable, "bastion"); errors.Is(err, ErrRefused) {
		t.Error("an unreachable host reads as a live one with a closed port")
	}

	_, err = s.pool(Options{}).Connect(t.Context(), resolve("cp1"))
	wantKind(t, err, UnknownHostKey, "bastion", fmt.Sprint(outer.port))
}

func TestResolveAgreesWithOpenSSH(t *testing.T) {
	s := startSSHD(t)
	s.write("included", sampleIncluded)
	s.write("ssh_config", strings.ReplaceAll(sampleConfig, "DIR", s.dir))
	config, err := LoadSSHConfig(s.path("ssh_config"))
	if err != nil {
		t.Fatal(err)
	}
	for _, alias := range []string{"cp1", "cp2", "cp3", "db.prod", "old.prod", "late", "192.0.2.7", "other"} {
		e, err := config.Resolve(Endpoint{Address: alias}, "root", nil)
		if err != nil {
			t.Fatal(err)
		}
		theirs := strings.Split(s.sh("ssh -T -G -F ssh_config "+alias), "\n")
		for _, ours := range []string{"hostname " + e.Address, "user " + e.User, "port " + e.port()} {
			if !slices.Contains(theirs, ours) {
				t.Errorf("%s: ssh -G does not say %q: %q", alias, ours, theirs[:4])
			}
		}
	}
}
