//go:build linux

package main

import (
	"os"

	"github.com/unseat/unseat/internal/testing/lab"
)

// playJoins cancels a replacement in its join, and then carries one out.
func (r recorder) playJoins() {
	newcomer := must(r.AddBlank(lab.HostSpec{Name: "cp9"}))
	start := must(newcomer.Hold("systemctl start"))
	run := r.start("join-cancelled", "replace", "cp2", "cp9")
	check(start.Await())
	r.saveClaim("join-claim.json")
	check(run.Process.Signal(os.Interrupt))
	r.awaitStatus("join-cancelled", "ancel")
	check(start.Release())
	r.finish("join-cancelled", 3, run)

	r.finish("replaced", 0, r.start("replaced", "replace", "cp2", "cp9"))
}
