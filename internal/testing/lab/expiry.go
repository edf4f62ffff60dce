//go:build linux

package lab

import (
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"time"

	"k8s.io/client-go/tools/clientcmd"
)

// ExpireCertificate has the certificate in one of the host's files, or in a kubeconfig there, end at that time.
// It returns what renews it.
func (h *Host) ExpireCertificate(path string, at time.Time) (renew func() error, err error) {
	valid, err := os.ReadFile(h.Path(path))
	if err != nil {
		return nil, err
	}
	write := func(text []byte) error {
		f := h.files()
		f.write(path, 0o600, string(text))
		return f.err
	}
	expired, err := h.authorities().expire(valid, at)
	if err != nil {
		return nil, fmt.Errorf("%s on %s: %w", path, h.Name(), err)
	}
	return func() error { return write(valid) }, write(expired)
}

func (a *authorities) expire(text []byte, at time.Time) ([]byte, error) {
	block, _ := pem.Decode(text)
	if block == nil {
		config, err := clientcmd.Load(text)
		if err != nil {
			return nil, err
		}
		for _, user := range config.AuthInfos {
			if user.ClientCertificateData, err = a.expire(user.ClientCertificateData, at); err != nil {
				return nil, err
			}
		}
		return clientcmd.Write(*config)
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil, err
	}
	issuer := a.kubernetes
	if certificate.CheckSignatureFrom(a.etcd.certificate) == nil {
		issuer = a.etcd
	}
	certificate.NotBefore, certificate.NotAfter = at.AddDate(-1, 0, 0), at
	block.Bytes, err = x509.CreateCertificate(rand.Reader, certificate,
		issuer.certificate, certificate.PublicKey, issuer.key)
	return pem.EncodeToMemory(block), err
}
