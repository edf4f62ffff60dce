// Command check exits 0 if this machine can run the lab, and otherwise prints the remedy.
package main

import (
	"os"

	"github.com/unseat/unseat/internal/testing/lab/sandbox"
)

func main() {
	os.Exit(sandbox.Run(func() int { return 0 }))
}
