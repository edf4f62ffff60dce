//go:build linux

package lab

import (
	"crypto/ed25519"
	"encoding/pem"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// sshKey is a key pair in OpenSSH's file formats.
type sshKey struct {
	private, public string
}

func newSSHKey() sshKey {
	public, private, err := ed25519.GenerateKey(nil)
	public = infallible(public, err)
	return sshKey{
		private: string(pem.EncodeToMemory(infallible(ssh.MarshalPrivateKey(private, "")))),
		public:  string(ssh.MarshalAuthorizedKey(infallible(ssh.NewPublicKey(public)))),
	}
}

func (h *Host) publicKey() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.hostKey.public
}

// ReplaceHostKey gives the host a key that known_hosts lacks. Live connections stay.
func (h *Host) ReplaceHostKey() error {
	key := newSSHKey()
	h.mu.Lock()
	h.hostKey = key
	h.mu.Unlock()
	f := h.files()
	f.write(guest.HostKeyFile, 0o600, key.private)
	return f.err
}

// TrustHostKey makes the host's present key the one that known_hosts has for its address.
func (h *Host) TrustHostKey() error {
	return h.lab.trust(h.Address(), h.publicKey())
}

// CutSSH drops the host's SSH connections and refuses new ones, until RestoreSSH or the next boot.
// Commands that were started go on, and so does everything else on the host.
func (h *Host) CutSSH() error {
	return h.changeSSHPath(func(path *guest.SSHPath) { path.Cut = true })
}

// RestoreSSH undoes CutSSH.
func (h *Host) RestoreSSH() error {
	return h.changeSSHPath(func(path *guest.SSHPath) { path.Cut = false })
}

// DelaySSH adds a round-trip time to new SSH connections to every host, until that host's next boot.
// The TCP handshake itself is not delayed.
func (l *Lab) DelaySSH(roundTrip time.Duration) error {
	return each(l.Hosts(), func(h *Host) error {
		return h.changeSSHPath(func(path *guest.SSHPath) { path.RoundTrip = roundTrip })
	})
}

func (h *Host) changeSSHPath(change func(*guest.SSHPath)) error {
	b, err := h.running()
	if err != nil {
		return err
	}
	h.mu.Lock()
	change(&b.sshPath)
	path := b.sshPath
	h.mu.Unlock()
	return guest.SetSSHPath(h.Path(guest.ManagerSocket), path)
}
