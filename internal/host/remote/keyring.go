package remote

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/unseat/unseat/internal/plumbing/textfile"
)

const maxKeySize = 1 << 20

var defaultIdentities = []string{"~/.ssh/id_ed25519", "~/.ssh/id_ecdsa", "~/.ssh/id_rsa"}

// keyring holds the keys that one login offers.
type keyring struct {
	endpoint Endpoint
	answers  *answers
	agent    *agentConn
	inAgent  []ssh.Signer
	// agentLate means that the agent did not list its keys in time.
	agentLate bool

	signers  []ssh.Signer
	sources  []string
	problems []string  // why a key that was meant to be used is not
	wanted   *question // for a locked key that the host would accept
	untried  *question // for a locked key whose public half is unknown
}

// loadKeyring puts the keys that were named first, since sshd hangs up after
// six wrong ones, and locked default keys last, since they cost a question.
func loadKeyring(e Endpoint, answers *answers, timeout time.Duration) *keyring {
	k, settings := &keyring{endpoint: e, answers: answers}, e.settings()
	k.openAgent(cmp.Or(settings.IdentityAgent, os.Getenv("SSH_AUTH_SOCK")), timeout)
	if e.KeyPath != "" {
		k.addFile(e.KeyPath, true)
	}
	for _, path := range settings.IdentityFiles {
		k.addFile(path, false)
	}
	if !settings.IdentitiesOnly {
		for _, signer := range k.inAgent {
			k.add(signer, "the agent", settings.CertificateFiles)
		}
	}
	if e.KeyPath == "" && len(settings.IdentityFiles) == 0 {
		for _, path := range defaultIdentities {
			k.addFile(ExpandHome(path), false)
		}
	}
	return k
}

func (k *keyring) openAgent(socket string, timeout time.Duration) {
	if socket == "" || socket == "none" {
		return
	}
	conn, err := net.DialTimeout("unix", socket, timeout)
	if err != nil {
		return // a stale SSH_AUTH_SOCK is common, and key files may do
	}
	k.agent = &agentConn{Conn: conn}
	late := time.AfterFunc(timeout, k.close)
	k.inAgent, _ = agent.NewClient(k.agent).Signers()
	if k.agentLate = !late.Stop(); k.agentLate {
		k.inAgent = nil
		k.problems = append(k.problems, fmt.Sprintf("the SSH agent did not list its keys in %s", timeout))
	}
}

// agentConn tells its watcher when the agent is asked something, and when it has answered.
type agentConn struct {
	net.Conn
	watcher atomic.Pointer[func(asked bool)]
}

func (a *agentConn) tell(asked bool) {
	if watcher := a.watcher.Load(); watcher != nil {
		(*watcher)(asked)
	}
}

func (a *agentConn) Write(p []byte) (int, error) {
	a.tell(true)
	return a.Conn.Write(p)
}

func (a *agentConn) Read(p []byte) (int, error) {
	n, err := a.Conn.Read(p)
	if n > 0 {
		a.tell(false)
	}
	return n, err
}

func (k *keyring) watchAgent(watcher func(asked bool)) {
	if k.agent != nil {
		k.agent.watcher.Store(&watcher)
	}
}

func (k *keyring) close() {
	if k.agent != nil {
		_ = k.agent.Close()
	}
}

func (k *keyring) addFile(path string, required bool) {
	signer, err := k.signerFor(path)
	if err != nil && (required || !errors.Is(err, fs.ErrNotExist)) {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		k.problems = append(k.problems, fmt.Sprintf("key %s: %v", path, err))
	}
	if signer != nil {
		certificate := strings.TrimSuffix(path, ".pub") + "-cert.pub"
		k.add(signer, path, append([]string{certificate}, k.endpoint.settings().CertificateFiles...))
	}
}

// add offers signer, after any certificates for it.
func (k *keyring) add(signer ssh.Signer, source string, certificateFiles []string) {
	var offers []ssh.Signer
	for _, path := range certificateFiles {
		if cert, ok := readPublicKey(path).(*ssh.Certificate); ok {
			if certified, err := ssh.NewCertSigner(cert, signer); err == nil {
				offers = append(offers, certified)
			}
		}
	}
	for _, held := range k.inAgent {
		if sameKey(plainKey(held.PublicKey()), signer.PublicKey()) && !sameKey(held.PublicKey(), signer.PublicKey()) {
			offers = append(offers, held)
		}
	}
	for _, offer := range append(offers, signer) {
		if findSigner(k.signers, offer.PublicKey()) == nil {
			k.signers = append(k.signers, offer)
		}
	}
	if !slices.Contains(k.sources, source) {
		k.sources = append(k.sources, source)
	}
}

func (k *keyring) signerFor(path string) (ssh.Signer, error) {
	pem, err := readText(path, maxKeySize)
	if err != nil {
		return nil, err
	}
	signer, err := ssh.ParsePrivateKey(pem)
	if err == nil {
		return signer, nil
	}
	// The agent may hold a key that is locked, lives in hardware, or is named by its public half.
	public := cmp.Or(readPublicKey(path), readPublicKey(path+".pub"))
	locked, isLocked := errors.AsType[*ssh.PassphraseMissingError](err)
	if isLocked && locked.PublicKey != nil {
		public = locked.PublicKey
	}
	if held := findSigner(k.inAgent, public); held != nil {
		return held, nil
	}
	switch {
	case isLocked:
		return k.unlock(path, pem, public)
	case public != nil:
		return nil, errors.New("holds no private key that can be used, and the agent lacks it; " +
			"name the private key, or load it with ssh-add")
	}
	return nil, fmt.Errorf("not an OpenSSH or PEM private key (%w)", err)
}

func (k *keyring) unlock(path string, pem []byte, public ssh.PublicKey) (ssh.Signer, error) {
	if known, ok := k.answers.keys.get(string(pem)); ok {
		return known.signer, known.err
	}
	if k.answers.prompter == nil {
		return nil, errors.New("needs a passphrase and there is no terminal to ask at; load it with ssh-add")
	}
	q := k.answers.keys.question(&k.answers.asking, string(pem), func() unlockedKey {
		passphrase, err := k.answers.prompter.Passphrase(path)
		if err != nil {
			return unlockedKey{err: fmt.Errorf("no passphrase: %w", err)}
		}
		signer, err := ssh.ParsePrivateKeyWithPassphrase(pem, passphrase)
		if err != nil {
			return unlockedKey{err: errors.New("wrong passphrase")}
		}
		return unlockedKey{signer: signer}
	})
	if public == nil {
		k.untried = q
		return nil, nil
	}
	return lockedKey{public: public, onUse: func() { k.wanted = q }}, nil
}

// refused explains a login for which no key worked.
func (k *keyring) refused() error {
	e, tried := k.endpoint, strings.Join(k.sources, ", ")
	switch {
	case k.untried != nil:
		return k.untried
	case len(k.problems) > 0 && tried != "":
		return e.errorf(BadKey, "%s (the host refused %s)", strings.Join(k.problems, "; "), tried)
	case len(k.problems) > 0:
		return e.errorf(BadKey, "%s", strings.Join(k.problems, "; "))
	case tried == "":
		return e.errorf(BadKey, "no SSH key to log in with; set keyPath in the inventory, or load a key with ssh-add")
	}
	return e.errorf(AuthFailed, "the host refused to log %s in with %s; check user and keyPath in the inventory",
		e.user(), tried)
}

// lockedKey is offered by its public half, so that a passphrase is asked for
// only when the host would accept the key.
type lockedKey struct {
	public ssh.PublicKey
	onUse  func()
}

func (l lockedKey) PublicKey() ssh.PublicKey { return l.public }

func (l lockedKey) Sign(io.Reader, []byte) (*ssh.Signature, error) {
	l.onUse()
	return nil, errors.New("the key is locked")
}

// SignWithAlgorithm lets an RSA key be offered with SHA-2.
func (l lockedKey) SignWithAlgorithm(rand io.Reader, data []byte, _ string) (*ssh.Signature, error) {
	return l.Sign(rand, data)
}

func readText(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return textfile.Read(file, limit)
}

// readPublicKey returns nil if path holds no public key.
func readPublicKey(path string) ssh.PublicKey {
	text, _ := readText(path, maxKeySize)
	key, _, _, _, _ := ssh.ParseAuthorizedKey(text)
	return key
}

func findSigner(signers []ssh.Signer, key ssh.PublicKey) ssh.Signer {
	for _, signer := range signers {
		if key != nil && sameKey(signer.PublicKey(), key) {
			return signer
		}
	}
	return nil
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

// plainKey returns the key inside a certificate, and any other key as it is.
func plainKey(key ssh.PublicKey) ssh.PublicKey {
	parsed, _ := ssh.ParsePublicKey(key.Marshal()) // the agent's keys are opaque
	if cert, ok := parsed.(*ssh.Certificate); ok {
		return cert.Key
	}
	return key
}
