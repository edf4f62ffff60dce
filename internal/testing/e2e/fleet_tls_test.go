//go:build lab

package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/unseat/unseat/internal/testing/lab"
)

// The server only says whether it got a client certificate and the key, so the worker ends with that.
func TestAWorkerLogsInWithACertificateAndAnAPIKey(t *testing.T) {
	const apiKey = "key-that-must-not-be-logged"
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	pair, dir := issuer.TLS.Certificates[0], t.TempDir()
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	lab.Must(t, err)
	for kind, der := range map[string][]byte{"CERTIFICATE": pair.Certificate[0], "PRIVATE KEY": key} {
		lab.Must(t, os.WriteFile(filepath.Join(dir, kind), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	}

	server := grpc.NewServer(
		grpc.Creds(credentials.NewTLS(&tls.Config{
			Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert,
		})),
		grpc.UnknownServiceHandler(func(_ any, call grpc.ServerStream) error {
			sent := metadata.ValueFromIncomingContext(call.Context(), "authorization")
			return status.Errorf(codes.PermissionDenied, "got the key: %t", len(sent) == 1 && sent[0] == "Bearer "+apiKey)
		}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	lab.Must(t, err)
	go func() { _ = server.Serve(listener) }() // it ends with the test
	defer server.Stop()

	worker := exec.Command("unseat-worker", "--clusters", dir)
	worker.Env = []string{
		"HOME=" + dir, "TEMPORAL_ADDRESS=" + listener.Addr().String(), "TEMPORAL_API_KEY=" + apiKey,
		"TEMPORAL_TLS_SERVER_CA_CERT_PATH=" + dir + "/CERTIFICATE",
		"TEMPORAL_TLS_CLIENT_CERT_PATH=" + dir + "/CERTIFICATE", "TEMPORAL_TLS_CLIENT_KEY_PATH=" + dir + "/PRIVATE KEY",
	}
	output, err := worker.CombinedOutput()
	if log := string(output); err == nil || !strings.Contains(log, "got the key: true") || strings.Contains(log, apiKey) {
		t.Errorf("the worker ended with %v:\n%s", err, log)
	}
}
