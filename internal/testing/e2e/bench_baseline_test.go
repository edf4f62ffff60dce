//go:build lab && tools

package e2e

import (
	"encoding/json"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// BenchmarkSideBySide times each command with a baseline's unseat and with this one, which take turns to go first.
func BenchmarkSideBySide(b *testing.B) {
	baseline := os.Getenv("UNSEAT_TEST_RELEASE")
	if baseline == "" {
		b.Skip("this needs a second unseat: add BASELINE=PATH to the make command")
	}
	l := lab.New(b, lab.Spec{})
	for _, roundTrip := range []time.Duration{0, 50 * time.Millisecond} {
		lab.Must(b, l.DelaySSH(roundTrip))
		for _, command := range [][]string{
			{"members"}, {"doctor"}, {"plan", "cp3"}, {"restore", "cp3"}, {"unlock"}, {"status"},
			{"remove", "cp3", "--yes", "--reset"},
		} {
			b.Run("rtt="+roundTrip.String()+"/"+command[0], func(b *testing.B) {
				bench{scene{l, b}, roundTrip}.sideBySide(b, baseline, command)
			})
		}
	}
}

// build is one unseat, and its times: of the whole command, and of each step of a removal.
type build struct {
	binary string
	whole  []time.Duration
	steps  map[op.Step][]time.Duration
}

func (n bench) sideBySide(b *testing.B, baseline string, command []string) {
	old := &build{binary: baseline, steps: map[op.Step][]time.Duration{}}
	this := &build{binary: "unseat", steps: map[op.Step][]time.Duration{}}
	for builds := []*build{old, this}; b.Loop(); slices.Reverse(builds) {
		for _, build := range builds {
			n.timeBuild(build, command)
		}
	}
	for step, times := range this.steps {
		if before := old.steps[step]; before != nil {
			b.ReportMetric((median(times)-median(before)).Seconds()*1000, string(step)+"-more-ms")
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(old.whole).Seconds(), "baseline-s")
	b.ReportMetric(median(this.whole).Seconds(), "unseat-s")
	b.ReportMetric(median(this.whole).Seconds()/median(old.whole).Seconds(), "ratio")
}

func (n bench) timeBuild(build *build, command []string) {
	removes := command[0] == "remove"
	flags := []string{"-c", n.Inventory(), "--state-dir", n.t.TempDir(), "-o", "json"}
	start := func(args ...string) *process {
		return startPiped(n.t, n.Command(build.binary, append(args, flags...)...))
	}
	if removes {
		defer n.rejoin()
		n.must(n.AwaitSettled())
		n.must(n.MoveLeader(n.Host("cp3")))
	}
	build.whole = append(build.whole, n.time(func() *process { return start(command...) }))
	if !removes {
		return
	}
	var record op.Status
	n.must(json.Unmarshal([]byte(start("status", "cp3").exits(0).stdout.String()), &record))
	for _, step := range record.Steps {
		build.steps[step.Step] = append(build.steps[step.Step], step.Ended.Sub(step.Began))
	}
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}
