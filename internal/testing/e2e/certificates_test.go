//go:build lab

package e2e

import (
	"testing"
	"time"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

const (
	k0sPKI    = "/var/lib/k0s/pki/"
	expiredOn = "expired on 2024-02-29 13:45 UTC"
)

// expire ends the certificate in a file of each of these hosts, until the test or subtest is over.
func (s scene) expire(file string, hosts ...string) {
	s.t.Helper()
	for _, host := range hosts {
		renew, err := s.Host(host).ExpireCertificate(file, time.Date(2024, 2, 29, 13, 45, 0, 0, time.UTC))
		s.must(err)
		s.t.Cleanup(func() { s.must(renew()) })
	}
}

func TestAnExpiredCertificateIsNamedWithItsHostDateAndRemedy(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{})
	all := []string{"cp1", "cp2", "cp3"}
	for name, c := range map[string]struct {
		file  string
		hosts []string
	}{
		"every admin.conf":                {"admin.conf", all},
		"every etcd client certificate":   {"apiserver-etcd-client.crt", all},
		"every etcd server certificate":   {"etcd/server.crt", all},
		"one survivor's etcd certificate": {"etcd/server.crt", []string{"cp2"}},
		"every copy of etcd's CA":         {"etcd/ca.crt", all},
	} {
		t.Run(name, func(t *testing.T) {
			s, remedy := scene{s.Lab, t}, "restart the service k0scontroller"
			if c.file == "etcd/ca.crt" {
				remedy = "rotating a CA"
			}
			s.expire(k0sPKI+c.file, c.hosts...)
			s.remove("cp3").refused(codes.AccessDenied, k0sPKI+c.file+" on "+c.hosts[0], expiredOn, remedy)
			s.wantText(s.unseat("doctor").transcript, k0sPKI+c.file, expiredOn)
		})
	}
	t.Run("the operator's kubeconfig", func(t *testing.T) {
		s := scene{s.Lab, t}
		s.sh("cp1", "sed s/localhost/"+s.Host("cp1").Address().String()+"/ "+k0sPKI+"admin.conf >/root/own")
		s.expire("/root/own", "cp1")
		own := s.Host("cp1").Path("/root/own")
		s.remove("cp3", "--kubeconfig", own).refused(codes.AccessDenied, own, expiredOn, "new kubeconfig")
		s.launch("hosts", "--kubeconfig", own).wait().refused(codes.AccessDenied, own, expiredOn)
	})
	s.wantUntouched(all...)

	s.run("the target's own keep nothing from its removal", func(s scene) {
		for _, file := range []string{"admin.conf", "apiserver-etcd-client.crt", "etcd/server.crt"} {
			s.expire(k0sPKI+file, "cp3")
		}
		s.remove("cp3").is(op.Removed, s.id("cp3"))
		s.wantRemoved("cp3")
	})
	s.run("a peer certificate, after a restart", func(s scene) {
		s.expire(k0sPKI+"etcd/peer.crt", "cp1", "cp2")
		s.sh("cp2", "systemctl restart k0scontroller")
		s.unseat("plan", "cp2").refused(codes.AccessDenied, k0sPKI+"etcd/peer.crt on cp1", expiredOn)
	})
}
