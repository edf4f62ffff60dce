package kube

import (
	"fmt"
	"os"

	"github.com/unseat/unseat/internal/plumbing/textfile"
)

// Limits on a kubeconfig. One with a thousand clusters is within them.
const (
	maxKubeconfigBytes   = 16 << 20
	maxKubeconfigEntries = 500_000
)

// checkSize refuses a kubeconfig that would take client-go's parser too much time or memory.
func checkSize(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil // the loader says what is wrong, and a pipe can be read only once
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := textfile.Read(file, maxKubeconfigBytes)
	if err != nil {
		return err
	}
	if textfile.Entries(text) > maxKubeconfigEntries {
		return fmt.Errorf("more than the limit of %d keys and list entries", maxKubeconfigEntries)
	}
	if err := textfile.CheckDirectives(text); err != nil {
		return err
	}
	return textfile.CheckAliases(text, 2*maxKubeconfigBytes)
}
