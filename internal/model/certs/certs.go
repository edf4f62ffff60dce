// Package certs describes certificates that are out of date.
package certs

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"time"
)

// Lapse is a certificate that has expired, or is not valid yet.
type Lapse struct {
	// Host is empty for a file of the operator's own. File is empty if it could not be found.
	Host string `json:"host,omitempty"`
	File string `json:"file,omitempty"`
	// Use says what the certificate is for, such as "etcd's client certificate".
	Use string `json:"use"`
	// Date is when it expired or, if it is Early, when it becomes valid.
	Date  time.Time `json:"date"`
	Early bool      `json:"early,omitempty"`
	// Authority means that it is a CA's, which no renewal replaces.
	Authority bool `json:"authority,omitempty"`
	// Renewal is how the host's distribution renews its certificates.
	Renewal string `json:"renewal,omitempty"`
}

// Check returns the lapse of a certificate, or nil if it is valid at that time.
func Check(certificate *x509.Certificate, now time.Time) *Lapse {
	switch {
	case now.After(certificate.NotAfter):
		return &Lapse{Date: certificate.NotAfter, Authority: certificate.IsCA}
	case now.Before(certificate.NotBefore):
		return &Lapse{Date: certificate.NotBefore, Authority: certificate.IsCA, Early: true}
	}
	return nil
}

// CheckFile is Check for a file in PEM. Of a bundle of CAs, one that is valid is enough.
func CheckFile(text []byte, now time.Time) (lapse *Lapse) {
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			if lapse = Check(certificate, now); lapse == nil || !certificate.IsCA {
				break
			}
		}
	}
	return lapse
}

// String gives the certificate, its place and its date.
func (l Lapse) String() string {
	text := l.Use
	if l.File != "" {
		text += " in " + l.File
	}
	if l.Host != "" {
		text += " on " + l.Host
	}
	state := "expired on"
	if l.Early {
		state = "is not valid before"
	}
	return fmt.Sprintf("%s %s %s", text, state, l.Date.UTC().Format("2006-01-02 15:04 MST"))
}
