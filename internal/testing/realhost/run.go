//go:build linux

package realhost

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/unseat/unseat/internal/testing/lab/sandbox"
)

// Run executes this program again in a sandbox where hosts can boot, calls main there, and returns
// its exit status.
func Run(main func() int) int {
	return sandbox.Run(func() int {
		release, err := prepareSandbox()
		if err != nil {
			fmt.Fprintf(os.Stderr, "Real hosts cannot start: %v.\n", err)
			return 1
		}
		defer release()
		return main()
	})
}

func prepareSandbox() (release func(), err error) {
	if !sandbox.Privileged() {
		return nil, errors.New(`they need root, as in: sudo env "PATH=$PATH" make test-real`)
	}
	// ip and systemd-nspawn keep names in /run, which another rig on this machine would use too.
	if err := syscall.Mount("tmpfs", "/run", "tmpfs", 0, "mode=755"); err != nil {
		return nil, fmt.Errorf("mount /run: %w", err)
	}
	if err := createBridge(); err != nil {
		return nil, err
	}
	return claimCgroups()
}
