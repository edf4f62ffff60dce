package remote

import (
	"cmp"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.uber.org/zap"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/unseat/unseat/internal/model/hostinfo"
)

// knownKeys is what is on record about one host's key.
type knownKeys struct {
	pool     *Pool
	endpoint Endpoint
	name     string // host:port, as known_hosts is searched
	file     string // where a newly trusted key goes
	verify   ssh.HostKeyCallback
	pinned   ssh.PublicKey // from the inventory
	accepted ssh.PublicKey
}

// knownKeys reads the files anew for each login, so that a worker sees a repair without a restart.
func (p *Pool) knownKeys(e Endpoint) (*knownKeys, error) {
	settings := e.settings()
	k := &knownKeys{pool: p, endpoint: e, name: strings.ToLower(e.hostPort())}
	if settings.HostKeyAlias != "" {
		k.name = net.JoinHostPort(strings.ToLower(settings.HostKeyAlias), "22")
	}
	var err error
	if settings.HostKey != "" {
		if k.pinned, _, _, _, err = ssh.ParseAuthorizedKey([]byte(settings.HostKey)); err != nil {
			return nil, e.errorf(UnknownHostKey, "hostKey in the inventory is not a public key")
		}
		return k, nil
	}
	files := p.knownHostsFiles(settings)
	k.file = files[0]
	files = slices.DeleteFunc(files, func(path string) bool {
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	})
	if k.verify, err = knownhosts.New(files...); err != nil {
		return nil, e.errorf(UnknownHostKey, "cannot read the known hosts: %w", err)
	}
	return k, nil
}

func (p *Pool) knownHostsFiles(settings Settings) []string {
	if len(p.options.KnownHosts) > 0 {
		return slices.Clone(p.options.KnownHosts)
	}
	if path := os.Getenv("SSH_KNOWN_HOSTS"); path != "" {
		return []string{ExpandHome(path)}
	}
	user, global := settings.UserKnownHosts, settings.GlobalKnownHosts
	if len(user) == 0 {
		user = []string{ExpandHome("~/.ssh/known_hosts"), ExpandHome("~/.ssh/known_hosts2")}
	}
	if len(global) == 0 {
		global = []string{"/etc/ssh/ssh_known_hosts"}
	}
	return slices.Concat(user, global)
}

// names adds the host without its port, which OpenSSH also accepts when the
// port has no entry of its own.
func (k *knownKeys) names() []string {
	host, port, _ := net.SplitHostPort(k.name)
	if keys, _ := k.recorded(k.name); port == "22" || len(keys) > 0 {
		return []string{k.name}
	}
	return []string{k.name, net.JoinHostPort(host, "22")}
}

// recorded lists the host's own keys and the authorities that may vouch for it.
// The library reveals them only in its complaint about a wrong key, and mixed.
func (k *knownKeys) recorded(name string) (keys, authorities []knownhosts.KnownKey) {
	wrong, _ := ssh.NewPublicKey(make(ed25519.PublicKey, ed25519.PublicKeySize))
	complaint, ok := errors.AsType[*knownhosts.KeyError](k.verify(name, &net.TCPAddr{}, wrong))
	if !ok {
		return nil, nil
	}
	for _, known := range complaint.Want {
		text, _ := os.ReadFile(known.Filename)
		lines := strings.Split(string(text), "\n")
		if known.Line <= len(lines) && strings.HasPrefix(strings.TrimSpace(lines[known.Line-1]), "@cert-authority") {
			authorities = append(authorities, known)
		} else {
			keys = append(keys, known)
		}
	}
	return keys, authorities
}

// algorithms asks first for the kinds of key that we can check. Otherwise a
// host known by its RSA key would show another, and look changed.
func (k *knownKeys) algorithms() []string {
	var types []string
	certified := false
	if k.pinned != nil {
		types = append(types, k.pinned.Type())
	} else {
		for _, name := range k.names() {
			keys, authorities := k.recorded(name)
			certified = certified || len(authorities) > 0
			for _, known := range keys {
				types = append(types, known.Key.Type())
			}
		}
	}
	if slices.Contains(types, ssh.KeyAlgoRSA) {
		types = append(types, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSASHA512)
	}
	rank := func(algorithm string) int {
		plain, isCert := strings.CutSuffix(algorithm, "-cert-v01@openssh.com")
		switch known := slices.Contains(types, plain); {
		case isCert && !certified:
			return 5
		case isCert && known:
			return 0
		case known:
			return 1
		case isCert:
			return 2
		case plain == ssh.KeyAlgoED25519: // the fingerprint that people see from ssh
			return 3
		}
		return 4
	}
	algorithms := append(ssh.SupportedAlgorithms().HostKeys, ssh.KeyAlgoRSA)
	slices.SortStableFunc(algorithms, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	return algorithms
}

// check is the ssh.HostKeyCallback. It runs again at each key exchange.
func (k *knownKeys) check(_ string, _ net.Addr, shown ssh.PublicKey) error {
	if k.accepted != nil {
		if !sameKey(k.accepted, plainKey(shown)) {
			return k.endpoint.errorf(ChangedHostKey, "the host key changed during the connection")
		}
		return nil
	}
	err := k.judge(shown)
	if err == nil {
		k.accepted = plainKey(shown)
	}
	return err
}

func (k *knownKeys) judge(shown ssh.PublicKey) error {
	e, key := k.endpoint, plainKey(shown)
	fingerprint := ssh.FingerprintSHA256(key)
	if k.pinned != nil {
		if sameKey(k.pinned, key) {
			return nil
		}
		return e.errorf(ChangedHostKey,
			"host key %s is not the one expected, %s; find out which machine answers at this address",
			fingerprint, ssh.FingerprintSHA256(k.pinned)).after(hostinfo.OtherKey)
	}
	var badCertificate error
	for _, name := range k.names() {
		err := k.verify(name, &net.TCPAddr{}, key)
		if revoked, ok := errors.AsType[*knownhosts.RevokedError](err); ok {
			return e.errorf(ChangedHostKey, "host key %s is revoked at %s:%d",
				fingerprint, revoked.Revoked.Filename, revoked.Revoked.Line)
		}
		if cert, ok := shown.(*ssh.Certificate); ok && err != nil {
			err = k.verify(name, &net.TCPAddr{}, cert)
			_, authorities := k.recorded(name)
			if slices.ContainsFunc(authorities, func(a knownhosts.KnownKey) bool { return sameKey(a.Key, cert.SignatureKey) }) {
				badCertificate = err
			}
		}
		if err == nil {
			return nil
		}
	}
	if badCertificate != nil {
		return e.errorf(ChangedHostKey, "the host's certificate is not valid (%w); have it signed again", badCertificate)
	}
	if keys, _ := k.recorded(k.name); len(keys) > 0 {
		return e.errorf(ChangedHostKey,
			"the host key has changed: %s is not the key at %s:%d; if the machine was rebuilt, run: ssh-keygen -f %s -R %s",
			fingerprint, keys[0].Filename, keys[0].Line, quote(keys[0].Filename), quote(knownhosts.Normalize(k.name))).
			after(hostinfo.OtherKey)
	}
	return k.unknown(key)
}

func (k *knownKeys) unknown(key ssh.PublicKey) error {
	answers, host, fingerprint := &k.pool.answers, knownhosts.Normalize(k.name), ssh.FingerprintSHA256(key)
	if answers.prompter == nil {
		return k.endpoint.errorf(UnknownHostKey,
			"host key %s is not in %s; check it and accept it once at a terminal, with unseat or with ssh",
			fingerprint, k.file).after(hostinfo.UnknownKey)
	}
	// The answer is filed under the host, so that a second key for it is a change and not a second question.
	answer, answered := answers.hostKeys.get(k.file + " " + host)
	switch {
	case !answered:
		return answers.hostKeys.question(&answers.asking, k.file+" "+host, func() hostKeyAnswer {
			trusted, err := answers.prompter.TrustHostKey(host, fingerprint)
			if err == nil && !trusted {
				err = errors.New("the answer was no")
			}
			if err == nil {
				if err := k.record(host, key); err != nil {
					k.pool.options.Logger.Warn("Host key trusted for this run only", zap.String("host", host), zap.Error(err))
				}
			}
			return hostKeyAnswer{key: key, err: err}
		})
	case answer.err != nil:
		return k.endpoint.errorf(UnknownHostKey, "host key %s was not trusted: %w", fingerprint, answer.err).
			after(hostinfo.UnknownKey)
	case !sameKey(answer.key, key):
		return k.endpoint.errorf(ChangedHostKey, "the host key has changed: %s is not the key that was just trusted, %s",
			fingerprint, ssh.FingerprintSHA256(answer.key)).after(hostinfo.OtherKey)
	}
	return nil
}

func (k *knownKeys) record(host string, key ssh.PublicKey) error {
	if k.endpoint.settings().HashKnownHosts {
		host = knownhosts.HashHostname(host)
	}
	line := fmt.Sprintf("%s %s", host, ssh.MarshalAuthorizedKey(key))
	if old, _ := os.ReadFile(k.file); len(old) > 0 && old[len(old)-1] != '\n' {
		line = "\n" + line
	}
	if err := os.MkdirAll(filepath.Dir(k.file), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(k.file, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line)
	return errors.Join(err, file.Close())
}
