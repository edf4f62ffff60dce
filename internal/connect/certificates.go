package connect

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"net"
	"path"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/catalog"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/model/certs"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/plumbing/background"
)

// The dates of a host's certificates are looked at only to explain a failure. A server goes by its own clock, and a
// connection outlives its certificates.

// handshakeTime is how long a server has to show its certificate.
const handshakeTime = time.Second

// audit gathers the lapsed certificates of one host.
type audit struct {
	conn    *remote.Conn
	reading distro.Reading
	found   []certs.Lapse
}

func (l *link) audit() *audit {
	l.mu.Lock()
	defer l.mu.Unlock()
	a := &audit{conn: l.conn}
	if l.reading != nil {
		a.reading = *l.reading
	}
	return a
}

func (a *audit) note(lapse *certs.Lapse, use, file string) {
	if lapse == nil {
		return
	}
	distribution, _ := distro.Find(catalog.All, a.reading.Host.Distribution) // a reading has a known one
	lapse.Use, lapse.File, lapse.Renewal = use, file, distribution.Renewal
	a.found = append(a.found, *lapse)
}

// noteServed notes a server's certificate, and looks for its file beside the ones that were read.
func (a *audit) noteServed(ctx context.Context, certificate *x509.Certificate, use string) {
	lapse := certs.Check(certificate, time.Now())
	if lapse == nil {
		return
	}
	// One line of PEM is 48 bytes. The last whole one is from the signature, which no other certificate shares.
	const line = 48
	end := len(certificate.Raw) / line * line
	files := a.reading.CredentialFiles
	output, _ := a.conn.Run(ctx, remote.Script{Text: distro.CertificateScript, Timeout: QuestionTime, Args: []string{
		base64.StdEncoding.EncodeToString(certificate.Raw[max(0, end-line):end]),
		path.Dir(files.EtcdCert), path.Dir(files.EtcdCA), path.Dir(path.Dir(files.EtcdCA)),
	}})
	file, _, _ := strings.Cut(string(output), "\n")
	a.note(lapse, use, file)
}

// checkPort notes the certificate that is shown at an address. It breaks the handshake off, and sends none of ours.
func (a *audit) checkPort(ctx context.Context, address, use string) {
	shaking, cancel := context.WithTimeout(ctx, handshakeTime+a.conn.Lag())
	defer cancel()
	conn, err := a.conn.Dial(shaking, address)
	if err != nil {
		return
	}
	defer conn.Close()
	trustNone := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "localhost", MinVersion: tls.VersionTLS12}
	if shown := shownIn(tls.Client(conn, trustNone).HandshakeContext(shaking)); shown != nil {
		a.noteServed(ctx, shown, use)
	}
}

// shownIn returns the server's certificate that an error is about, if it is about one.
func shownIn(err error) *x509.Certificate {
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return untrusted.UnverifiedCertificates[0]
	}
	return nil
}

// etcdLapses returns the lapsed certificates that keep us from a host's etcd.
func (l *link) etcdLapses(ctx context.Context) []certs.Lapse {
	a, now := l.audit(), time.Now()
	secrets, files := a.reading.Credentials, a.reading.CredentialFiles
	a.note(certs.CheckFile([]byte(secrets.EtcdCA), now), "etcd's CA", files.EtcdCA)
	a.note(certs.CheckFile([]byte(secrets.EtcdCert), now), "etcd's client certificate", files.EtcdCert)
	a.checkPort(ctx, a.reading.Member.Address, "etcd's server certificate")
	return a.found
}

// peerLapses returns the lapsed certificate, if any, that keeps a host's member from the others. It is for running
// beside a probe, and asks nothing unless that is slow.
func (l *link) peerLapses(ctx context.Context) []certs.Lapse {
	const slowProbe, peerPort = time.Second, "2380"
	if background.Pause(ctx, slowProbe+l.conn.Lag()) != nil {
		return nil
	}
	a := l.audit()
	if address := a.reading.Host.PeerAddress; address != "" && a.reading.Dqlite == nil {
		a.checkPort(ctx, net.JoinHostPort(address, peerPort), "etcd's peer certificate")
	}
	return a.found
}

// on names the host of lapses.
func on(host hostinfo.Host, lapses []certs.Lapse) []certs.Lapse {
	for i := range lapses {
		lapses[i].Host = host.String()
	}
	return lapses
}

// apiLapses returns the lapsed certificates that explain an error of a host's API server.
func (c *Cluster) apiLapses(
	ctx context.Context, l *link, host hostinfo.Host, client *kube.Client, err error,
) []certs.Lapse {
	shown := shownIn(err)
	if shown == nil && !apierrors.IsUnauthorized(err) && !apierrors.IsForbidden(err) {
		return nil
	}
	a := l.audit()
	if shown != nil {
		a.noteServed(ctx, shown, "the API server's certificate")
	}
	if c.HasKubeconfig() {
		return slices.Concat(on(host, a.found), c.ownLapses(client.Config()))
	}
	for _, lapse := range kube.Lapses(client.Config(), time.Now()) {
		a.note(&lapse, lapse.Use, a.reading.CredentialFiles.Kubeconfig)
	}
	return on(host, a.found)
}

// ownLapses returns those in the operator's kubeconfig.
func (c *Cluster) ownLapses(config *rest.Config) []certs.Lapse {
	lapses := kube.Lapses(config, time.Now())
	for i := range lapses {
		lapses[i].File = c.inventory.Kubeconfig
	}
	return lapses
}
