//go:build linux

package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"net/netip"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// authorities are the secrets that make hosts one cluster.
type authorities struct {
	etcd, kubernetes, serviceAccounts keyPair
	admin, etcdClient                 keyPair
	// token makes the cluster's and its members' IDs differ from those of every other lab.
	token string
}

// keyPair is a certificate with its key. ECDSA keys take microseconds to make, where RSA takes seconds.
type keyPair struct {
	certificate     *x509.Certificate
	key             *ecdsa.PrivateKey
	certPEM, keyPEM string
}

// infallible is for making and encoding values that the lab itself chose.
func infallible[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newAuthorities() *authorities {
	a := &authorities{
		etcd:            newAuthority("etcd-ca"),
		kubernetes:      newAuthority("kubernetes-ca"),
		serviceAccounts: newAuthority("service-accounts"),
		token:           rand.Text(),
	}
	a.admin = a.kubernetes.issue("admin", "system:masters")
	a.etcdClient = a.etcd.issue("apiserver-etcd-client", "apiserver-etcd-client", "localhost", "127.0.0.1")
	return a
}

func newAuthority(name string) keyPair {
	return sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: name}, KeyUsage: x509.KeyUsageCertSign, IsCA: true, BasicConstraintsValid: true,
	}, nil)
}

// issue makes a certificate for a server or a client, valid for the given names and addresses.
func (p keyPair) issue(name, organization string, hosts ...string) keyPair {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: name, Organization: []string{organization}},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range hosts {
		if address, err := netip.ParseAddr(host); err == nil {
			template.IPAddresses = append(template.IPAddresses, address.AsSlice())
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return sign(template, &p)
}

func sign(template *x509.Certificate, issuer *keyPair) keyPair {
	key := infallible(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	if issuer == nil {
		issuer = &keyPair{certificate: template, key: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	der := infallible(x509.CreateCertificate(rand.Reader, template, issuer.certificate, key.Public(), issuer.key))
	return keyPair{
		certificate: infallible(x509.ParseCertificate(der)),
		key:         key,
		certPEM:     string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})),
		keyPEM:      string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: infallible(x509.MarshalECPrivateKey(key))})),
	}
}

func (p keyPair) publicKeyPEM() string {
	der := infallible(x509.MarshalPKIXPublicKey(p.key.Public()))
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))
}

func (a *authorities) etcdTLS() *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(a.etcd.certificate)
	return &tls.Config{
		RootCAs:      roots,
		Certificates: []tls.Certificate{{Certificate: [][]byte{a.etcdClient.certificate.Raw}, PrivateKey: a.etcdClient.key}},
	}
}

// endpoint is one context of a kubeconfig.
type endpoint struct {
	name, host string
}

func (e endpoint) url() string {
	return "https://" + net.JoinHostPort(e.host, apiPort)
}

func (a *authorities) kubeconfig(user keyPair, endpoints ...endpoint) string {
	login := clientcmdapi.AuthInfo{ClientCertificateData: []byte(user.certPEM), ClientKeyData: []byte(user.keyPEM)}
	return a.kubeconfigWith(login, endpoints...)
}

// kubeconfigNaming returns a kubeconfig that names the files of its user's pair.
func (a *authorities) kubeconfigNaming(certificate, key string, server endpoint) string {
	return a.kubeconfigWith(clientcmdapi.AuthInfo{ClientCertificate: certificate, ClientKey: key}, server)
}

func (a *authorities) kubeconfigWith(login clientcmdapi.AuthInfo, endpoints ...endpoint) string {
	config := clientcmdapi.NewConfig()
	config.AuthInfos["user"] = &login
	for i, e := range endpoints {
		config.Clusters[e.name] = &clientcmdapi.Cluster{Server: e.url(), CertificateAuthorityData: []byte(a.kubernetes.certPEM)}
		config.Contexts[e.name] = &clientcmdapi.Context{Cluster: e.name, AuthInfo: "user"}
		if i == 0 {
			config.CurrentContext = e.name
		}
	}
	return string(infallible(clientcmd.Write(*config)))
}

func (h *Host) authorities() *authorities {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.cluster
}
