package embedded

import (
	"context"
	"syscall"
	"testing"
	"time"
)

// BenchmarkFirstWorkflow times a process from its start to its first finished workflow.
func BenchmarkFirstWorkflow(b *testing.B) {
	measure := func(b *testing.B, dir func() string) {
		var boot, opening, closing, cpu time.Duration
		var peak int64
		for b.Loop() {
			began := time.Now()
			p := spawn(b, "run", dir()).expect(b, "opening")
			booted := time.Now()
			p.expect(b, "open")
			boot, opening = boot+booted.Sub(began), opening+time.Since(booted)
			p.expect(b, "done")
			b.StopTimer()
			done := time.Now()
			p.quit(b)
			closing += time.Since(done)
			cpu += p.ProcessState.UserTime() + p.ProcessState.SystemTime()
			peak = max(peak, p.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
			b.StartTimer()
		}
		for unit, total := range map[string]time.Duration{
			"init-ms": boot, "open-ms": opening, "exit-ms": closing, "cpu-ms": cpu,
		} {
			b.ReportMetric(float64(total.Milliseconds())/float64(b.N), unit)
		}
		b.ReportMetric(float64(peak), "maxrss")
	}
	b.Run("new store", func(b *testing.B) { measure(b, b.TempDir) })
	b.Run("used store", func(b *testing.B) {
		dir := b.TempDir()
		spawn(b, "run", dir).expect(b, "opening", "open", "done").quit(b)
		measure(b, func() string { return dir })
	})
}

func BenchmarkActivity(b *testing.B) {
	c := working(b, open(b, b.TempDir()), succeed)
	finish(b, start(b, c, "warm-up", 1), 1)
	b.ResetTimer()
	finish(b, start(b, c, "run", b.N), b.N)
	b.StopTimer()
}

// BenchmarkResume times from kill -9 in an activity to the end of its run in a new process.
func BenchmarkResume(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		dir := b.TempDir()
		killed := spawn(b, "hang", dir).expect(b, "opening", "open", "hanging")
		b.StartTimer()
		killed.kill()
		finish(b, working(b, open(b, dir), succeed).GetWorkflow(context.Background(), killed.workflowID("hang"), ""), 1)
	}
}
