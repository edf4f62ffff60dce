//go:build linux

package lab

import (
	"os"
	"testing"

	"github.com/unseat/unseat/internal/testing/lab/sandbox"
)

// Main runs a package's tests in a sandbox with no route out, and exits. Where the machine allows
// no namespaces it prints the remedy and fails.
func Main(m *testing.M) {
	os.Exit(sandbox.Run(m.Run))
}

// New starts a lab that ends with the test, and shows its logs if the test fails.
// For a lab that several tests share, use [Start].
func New(t testing.TB, spec Spec) *Lab {
	t.Helper()
	l, err := Start(spec)
	Must(t, err)
	t.Cleanup(func() { Must(t, l.Close()) })
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(l.Logs())
		}
	})
	return l
}

// Must ends the test if a control failed.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
