//go:build lab

package e2e

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/testing/lab"
)

// wantInWebUI lists the runs through `unseat ui`, as the browser that opened its link would.
func (s scene) wantInWebUI(mentions ...string) {
	s.t.Helper()
	ui := s.start("ui").says("}\n")
	link, err := url.Parse(cliDocument[struct{ URL string }](ui).URL)
	s.must(err)
	jar, err := cookiejar.New(nil)
	s.must(err)
	var page []byte
	for _, path := range []string{link.RequestURI(), "/api/v1/namespaces/default/workflows"} {
		response, err := (&http.Client{Jar: jar}).Get("http://" + link.Host + path)
		s.must(err)
		page, err = io.ReadAll(response.Body)
		s.must(errors.Join(err, response.Body.Close()))
	}
	s.wantText(string(page), mentions...)
	ui.signal(os.Interrupt).exits(0)
}

func TestCLIServesTheUIOfOneStore(t *testing.T) {
	t.Parallel()
	unseat, state := cliAlone(t, map[string]string{"admin.conf": ""}), t.TempDir()
	emptyStore(t, filepath.Join(state, "one"))
	// Below the range from which the kernel deals, so that no other test gets the port once it is free.
	var taken net.Listener
	for port := 20000 + os.Getpid()%10000; taken == nil && port < 32768; port++ {
		taken, _ = net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	}
	_, port, _ := strings.Cut(taken.Addr().String(), ":")
	cliWantRefusal(unseat("ui", "--state-dir", state, "--port", port, "-o", "json").
		says("address already in use"), codes.Failed)
	lab.Must(t, taken.Close())
	unseat("ui", "--state-dir", state, "--port", port).says("http://127.0.0.1:" + port + "/?token=").
		signal(os.Interrupt).exits(0)

	// A removal that needs no inventory leaves a store too, which its kubeconfig names.
	unseat("remove", "--machine", "ns/m", "--yes", "--kubeconfig", "admin.conf", "--state-dir", state).
		until("its store", func() bool {
			stores, _ := filepath.Glob(filepath.Join(state, "*", "temporal.db"))
			return len(stores) == 2
		}).kill()
	unseat("ui", "--state-dir", state).exits(2).says("the stores of 2 clusters")
	unseat("ui", "--state-dir", state, "--kubeconfig", "admin.conf").says("/?token=").signal(os.Interrupt).exits(0)
}
