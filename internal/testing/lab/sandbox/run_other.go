//go:build !linux

package sandbox

import (
	"fmt"
	"os"
	"runtime"
)

// Run prints how to get a machine with namespaces, and returns a failing exit status.
func Run(func() int) int {
	fmt.Fprintf(os.Stderr, `The lab needs Linux namespaces, which %s does not have. Run it in a Linux container:

    docker run --rm -it --privileged -v "$PWD":/src -w /src golang:1.26 \
        sh -c 'apt-get update && apt-get install -y iproute2 && make demo'

"make test-unit" runs anywhere.
`, runtime.GOOS)
	return 1
}
