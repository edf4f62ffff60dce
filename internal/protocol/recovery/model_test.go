package recovery_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/unseat/unseat/internal/host/fence/fencetest"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/protocol"
	"github.com/unseat/unseat/internal/protocol/recovery"
)

var seeds = flag.Int("seeds", 1000, "how many seeds the model check tries")

// The ways in which a run ends.
const (
	recovered  = "recovered"
	undone     = "undone"
	refused    = "refused"
	unfinished = "unfinished"
)

// run is a workflow. It repeats each step as Temporal would, and may be terminated or cancelled before any.
type run struct {
	*world
	name string
	// stopsAt is the attempt before which that happens.
	attempts, stopsAt int
	terminated        bool
	finishes          bool
	ending            string
}

func (r *run) seat() seat {
	r.attempts++
	return seat{world: r.world, name: fmt.Sprint(r.name, ".", r.attempts)}
}

func (r *run) request() op.Request {
	request := op.Request{Recover: true}
	for i := len(r.survivors); i < r.voters; i++ {
		request.Lost = append(request.Lost, address(i))
	}
	return request
}

// retry returns once an attempt has succeeded or refused. Now and then an attempt is given up on, and runs on beside
// the next.
func retry[T any](r *run, attempt func(seat) (T, error)) (result T, err error) {
	for range 4 {
		if r.attempts+1 == r.stopsAt {
			r.attempts++
			return result, reason.Of(reason.RunCancelled{})
		}
		zombie := false
		_ = seat{world: r.world, name: r.name}.send("is scheduled", func(int) error {
			if zombie = r.faults > 0 && r.random.IntN(10) == 0; zombie {
				r.faults--
			}
			return nil
		})
		if zombie {
			go attempt(r.seat()) //nolint:errcheck // nobody hears of it
		}
		result, err = attempt(r.seat())
		if _, final := errors.AsType[*reason.Reason](err); err == nil || final {
			break
		}
	}
	return result, err
}

func (r *run) recover() string {
	ctx := context.Background()
	plan, err := retry(r, func(s seat) (op.Plan, error) {
		findings, err := s.look(r.request())
		if err != nil {
			return op.Plan{}, err
		}
		return recovery.Planner{Survivors: s, Lookout: s}.Plan(ctx, findings)
	})
	if err != nil {
		return refused
	}
	job := op.Job{Plan: plan, Holder: claims.Holder{Run: r.name}}
	execute := func(step func(recovery.Recovery, context.Context) (op.Report, error)) (op.Report, error) {
		return retry(r, func(s seat) (op.Report, error) {
			return step(recovery.Recovery{Cluster: protocol.Cluster{Members: s}, Survivors: s, Lookout: s, Job: job}, ctx)
		})
	}
	steps := map[op.Step]func(recovery.Recovery, context.Context) (op.Report, error){
		op.StopSurvivors: recovery.Recovery.Stop, op.RebuildData: recovery.Recovery.Rebuild,
		op.ReplaceData: recovery.Recovery.Replace,
	}
	r.finishes = plan.Recovery.Finishes != nil
	for _, step := range op.UpToReplace {
		if err == nil && plan.Needs(step) {
			_, err = execute(steps[step])
		}
	}
	if err != nil {
		if r.terminated && r.attempts >= r.stopsAt {
			return unfinished
		}
		switch report, err := execute(recovery.Recovery.Undo); {
		case err != nil:
			return unfinished
		case report.Standing == op.Undone:
			return undone
		case report.Standing == op.TakenOver:
			return refused
		}
	}
	if _, err := execute(recovery.Recovery.Start); err != nil {
		return unfinished
	}
	return recovered
}

func (r *run) restore() string {
	s := r.seat()
	findings, err := s.look(op.Request{})
	if err == nil {
		_, err = recovery.Abandon(context.Background(), s, findings)
	}
	if err != nil {
		return refused
	}
	return undone
}

func newWorld(seed uint64) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0))}
	count := 1 + w.random.IntN(3)
	w.voters, w.faults = 2*count+w.random.IntN(2), w.random.IntN(7)
	for i := range count {
		host := fencetest.Survivor{Data: fencetest.OldData, Active: true, Enabled: true}
		switch w.random.IntN(6) {
		case 0:
			host.Active = false
		case 1:
			host.Active, host.Enabled, host.StoppedByRemoval = false, false, true
		}
		log := recovering.Log{Term: 2 + w.random.Uint64N(2), Last: 10 + w.random.Uint64N(3)}
		w.survivors = append(w.survivors, &survivor{Survivor: host, before: host, address: address(i), log: log})
	}
	return w
}

// meddle does what happens to hosts besides: a reboot, or the late undo of the removal that has stopped one.
func (w *world) meddle() {
	if w.faults == 0 || w.random.IntN(40) > 0 {
		return
	}
	w.faults--
	s := w.survivors[w.random.IntN(len(w.survivors))]
	if s.StoppedByRemoval && !s.Barred && s.Data == fencetest.OldData {
		w.story = append(w.story, "a removal's undo starts "+s.address)
		s.StoppedByRemoval, s.Enabled = false, true
		s.before.Active, s.before.Enabled = true, true
		s.Start()
		return
	}
	w.story = append(w.story, s.address+" reboots")
	s.Reboot()
}

// broken names the promise that the world breaks now, if any.
func (w *world) broken() string {
	first := w.survivors[0]
	for _, s := range w.survivors {
		switch state := s.Record.State; {
		case s.Data == fencetest.HalfData && (s.Active || s.Enabled):
			return s.address + " may start on half of its data"
		case s.Data == fencetest.OldData && state == recovering.Staged && !s.Barred:
			return s.address + " is stopped for a recovery, and open to removals"
		case !state.Committed() && s.Data != fencetest.OldData:
			return s.address + " has other data than its record says"
		case !state.Committed():
		case state != recovering.Started && s.Copied == "" && s.Data != s.Record.Run:
			return s.address + " has neither its data nor a copy"
		case !first.Record.State.Committed() || !first.Record.SameRun(s.Record):
			return s.address + " has new data that the first survivor does not"
		case s.from != first.from:
			return s.address + " has its data from another source than the first survivor"
		}
		if first.Record.State.Committed() && s.Data == fencetest.OldData &&
			(s.Active || s.Enabled || s.Stale || !s.Record.SameRun(first.Record) || !s.Record.State.Open()) {
			return s.address + " was left behind with the old data"
		}
		if first.Record.State.Committed() && s.log.Compare(first.from.log) > 0 {
			return s.address + " had newer data than was kept"
		}
	}
	return ""
}

// play runs commands, which begin at random moments, until nothing is on its way any more.
func (w *world) play(t *testing.T, commands ...func()) {
	running := make(chan struct{}, len(commands))
	for len(commands) > 0 || len(running) > 0 || len(w.waiting) > 0 {
		if len(commands) > 0 && (len(running) == 0 || w.random.IntN(12) == 0) {
			running <- struct{}{}
			go func(command func()) { command(); <-running }(commands[0])
			commands = commands[1:]
		}
		synctest.Wait()
		w.meddle()
		if !w.deliver() || w.random.IntN(4) == 0 {
			time.Sleep(10 * time.Second)
		}
		synctest.Wait()
		if broken := w.broken(); broken != "" && !t.Failed() {
			t.Errorf("%s, after:\n%s", broken, w)
		}
	}
}

// TestModel drives the real planner and steps of up to three runs and a restore, over hosts that follow the model of
// the script. It checks the promises in each state, and that the way out always ends well.
func TestModel(t *testing.T) {
	endings := map[string]int{}
	for seed := uint64(1); seed <= uint64(*seeds) && !t.Failed(); seed++ {
		synctest.Test(t, func(t *testing.T) {
			if w := newWorld(seed); !playSeed(t, w, endings) {
				t.Errorf("seed %d has failed", seed)
			}
		})
	}
	t.Log(endings)
	for _, ending := range []string{recovered, undone, refused, unfinished, "finished by another run"} {
		if endings[ending] == 0 {
			t.Errorf("no run has ended as %s, so the check has not tried that", ending)
		}
	}
}

func playSeed(t *testing.T, w *world, endings map[string]int) bool {
	var runs []*run
	var commands []func()
	for i := range 1 + w.random.IntN(3) {
		r := &run{world: w, name: fmt.Sprint("run", i), stopsAt: w.random.IntN(12), terminated: w.random.IntN(2) == 0}
		runs, commands = append(runs, r), append(commands, func() { r.ending = r.recover() })
	}
	if w.random.IntN(3) == 0 {
		commands = append(commands, func() { (&run{world: w, name: "restore"}).restore() })
	}
	w.play(t, commands...)

	own := 0
	for _, r := range runs {
		if endings[r.ending]++; r.ending == recovered && !r.finishes {
			own++
		}
	}
	if own > 1 {
		t.Errorf("%d runs have each recovered the cluster:\n%s", own, w)
	}

	w.faults, w.story = 0, append(w.story, "the way out")
	last := &run{world: w, name: "last"}
	if w.random.IntN(2) == 0 && !w.survivors[0].Record.State.Committed() {
		w.play(t, func() { last.ending = last.restore() })
		if slices.ContainsFunc(w.survivors, (*survivor).changed) {
			t.Errorf("the restore has ended as %s, and has not put each host back:\n%s", last.ending, w)
		}
	}
	w.play(t, func() { last.ending = last.recover() })
	if last.finishes {
		endings["finished by another run"]++
	}
	for _, s := range w.survivors {
		if s.Record.State != recovering.Started || !s.Active || !s.Enabled || s.Barred {
			t.Errorf("the last run has ended as %s, and %s does not serve:\n%s", last.ending, s.address, w)
		}
	}
	return !t.Failed()
}

// changed reports whether a host differs from how it was found, other than by what a reboot starts.
func (s *survivor) changed() bool {
	return s.Barred || s.Data != fencetest.OldData || s.Enabled != s.before.Enabled || s.before.Active && !s.Active
}
