package distro

import (
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"encoding/pem"
	"strings"
)

// firstCertificate returns the first certificate in a file, or nil.
func firstCertificate(file string) *x509.Certificate {
	block, _ := pem.Decode([]byte(file))
	if block == nil {
		return nil
	}
	certificate, _ := x509.ParseCertificate(block.Bytes)
	return certificate
}

// Fingerprint identifies a CA by its key, which outlives a renewal of its certificate.
func Fingerprint(file string) string {
	certificate := firstCertificate(file)
	if certificate == nil {
		return ""
	}
	sum := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return hex.EncodeToString(sum[:8])
}

// KubeletName returns the Node that a kubelet's client certificate is for. Whichever setting chose
// the name, the API lets the kubelet have no other.
func KubeletName(file string) string {
	if certificate := firstCertificate(file); certificate != nil {
		if name, ofNode := strings.CutPrefix(certificate.Subject.CommonName, "system:node:"); ofNode {
			return name
		}
	}
	return ""
}
