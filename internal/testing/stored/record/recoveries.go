//go:build linux

package main

import "os"

// playRecoveries cancels a recovery as it stops its survivor, and then carries one out.
func (r recorder) playRecoveries() {
	survivor := r.Host("cp1")
	check(r.Host("cp2").PowerOff())
	check(r.Host("cp3").PowerOff())
	stop := must(survivor.Hold("systemctl stop"))
	run := r.start("recovery-cancelled", "recover", "cp2", "cp3")
	check(stop.Await())
	r.save("recovery", must(os.ReadFile(survivor.Path("/var/lib/unseat/recovery"))))
	r.save("recovery-fence", must(os.ReadFile(survivor.Path("/var/lib/unseat/fence"))))
	check(run.Process.Signal(os.Interrupt))
	r.awaitStatus("recovery-cancelled", "ancel")
	check(stop.Release())
	r.finish("recovery-cancelled", 3, run)

	r.finish("recovered", 0, r.start("recovered", "recover", "cp2", "cp3"))
}
