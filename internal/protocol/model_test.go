package protocol_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/unseat/unseat/internal/host/fence/fencetest"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

var (
	seeds = flag.Int("seeds", 0, "how many seeds the model check tries in each mix of faults")
	seed  = flag.Int("seed", 0, "the one seed that the model check tries")
)

// faultMix is how likely each fault is, at each step of the scheduler.
type faultMix struct {
	name string
	runs int
	// loss and rejection strike a call. lateness is how soon an abandoned request arrives.
	loss, rejection, lateness float64
	// crashes strike workers, interventions are by operators, and failures and changes strike members.
	crashes, interventions, failures, changes float64
	// lockouts take the API from a run that has been superseded.
	lockouts float64
	// sickness strikes the disk, the service manager or the fence of a machine, and reboots cure it.
	sickness, reboots float64
	force             bool
	// edits means that a worker depends on the target, and that runs repoint it and update the inventory.
	edits bool
	// joins means that the runs are joins and replacements.
	joins bool
}

var faultMixes = []faultMix{
	{name: "crashes", runs: 1, rejection: 0.3, lateness: 0.05, crashes: 0.03},
	{name: "rivals", runs: 3, rejection: 0.3, loss: 0.01, lateness: 0.02, crashes: 0.03, interventions: 0.015},
	{
		name: "failures", runs: 3, rejection: 0.3, loss: 0.005, lateness: 0.05,
		crashes: 0.02, interventions: 0.003, failures: 0.02, changes: 0.006,
	},
	{
		name: "storm", runs: 3, rejection: 0.3, loss: 0.04, lateness: 0.02,
		crashes: 0.03, interventions: 0.015, failures: 0.01, changes: 0.004,
	},
	{name: "takeovers", runs: 3, rejection: 0.3, lateness: 0.02, crashes: 0.03, interventions: 0.01, lockouts: 0.05},
	{name: "sick", runs: 1, rejection: 0.3, lateness: 0.05, crashes: 0.03, sickness: 0.03},
	{
		name: "sick rivals", runs: 3, rejection: 0.3, loss: 0.02, lateness: 0.01,
		crashes: 0.04, interventions: 0.02, sickness: 0.03, reboots: 0.02,
	},
	{
		name: "edits", runs: 3, rejection: 0.3, loss: 0.01, lateness: 0.02,
		crashes: 0.02, interventions: 0.01, failures: 0.002, changes: 0.002, edits: true,
	},
	{name: "joins", runs: 1, rejection: 0.3, lateness: 0.05, crashes: 0.02, joins: true},
	{name: "rival joins", runs: 3, rejection: 0.3, loss: 0.01, lateness: 0.02, crashes: 0.02, interventions: 0.008,
		joins: true},
	{
		name: "failing joins", runs: 3, rejection: 0.3, loss: 0.005, lateness: 0.05,
		crashes: 0.01, interventions: 0.004, failures: 0.008, changes: 0.001, joins: true,
	},
	{
		name: "force", runs: 3, rejection: 0.3, loss: 0.03, lateness: 0.02,
		crashes: 0.03, interventions: 0.03, failures: 0.01, changes: 0.004, force: true,
	},
}

// TestModel drives the real protocol through seeded interleavings of all its requests and replies.
// It checks the promises in every state, and then takes the documented way out of the last one.
func TestModel(t *testing.T) {
	first, last := 1, 500
	switch {
	case *seed != 0:
		first, last = *seed, *seed
	case *seeds != 0:
		last = *seeds
	case os.Getenv("UNSEAT_TEST_FULL") != "":
		last = 20000
	}
	for _, faults := range faultMixes {
		t.Run(faults.name, func(t *testing.T) {
			endings := map[string]int{}
			for seed := first; seed <= last && !t.Failed(); seed++ {
				synctest.Test(t, func(t *testing.T) {
					random := rand.New(rand.NewPCG(uint64(seed), 0))
					w := newWorld(random, faults, []int{2, 3, 3, 3, 4, 5}[random.IntN(6)])
					if w.play(endings); len(w.broken) > 0 {
						t.Errorf("with -seed %d: %s\n%s", seed, w.broken[0], w.story())
					}
					w.end()
				})
			}
			for _, ending := range slices.Sorted(maps.Keys(endings)) {
				t.Logf("%7d %s", endings[ending], ending)
			}
			if endings[string(op.Removed)]+endings[string(op.Replaced)] < (last-first)/10 {
				t.Errorf("hardly any run got as far as a removal: %v", endings)
			}
		})
	}
}

func newWorld(random *rand.Rand, faults faultMix, members int) *world {
	w := &world{random: random, faults: faults}
	w.removedBy, w.cordonEpoch = map[raft.ID]*run{}, map[string]int64{}
	for range members {
		w.addMachine()
	}
	w.noteEra()
	return w
}

func (w *world) play(endings map[string]int) {
	usualTarget, crashes := pick(w, w.machines), 0
	if w.faults.edits {
		w.dependOn(usualTarget)
	}
	steps, start := 400, func() { w.start(w.request(usualTarget)) }
	if w.faults.joins {
		old := usualTarget
		usualTarget = w.expectJoins()
		steps, start = 800, func() { w.startJoin(w.joinRequest(old)) }
	}
	for step := 0; step < steps && len(w.broken) == 0; step++ {
		w.collect()
		switch {
		case len(w.runs) == 0, len(w.runs) < w.faults.runs && (w.chance(0.02) || len(w.processes) == 0 && w.chance(0.3)):
			start()
		case w.chance(w.faults.crashes) && (crashes < 6 || w.faults.runs > 1):
			crashes++
			w.crash()
		case w.chance(0.015):
			w.wake()
		case w.chance(w.faults.interventions):
			w.intervene(usualTarget)
		case w.faults.lockouts > 0 && w.chance(w.faults.lockouts):
			w.lockOut()
		case w.faults.sickness > 0 && w.chance(w.faults.sickness):
			w.sicken(usualTarget)
		case w.faults.reboots > 0 && w.chance(w.faults.reboots):
			w.reboot(usualTarget)
		case w.chance(w.faults.failures):
			w.fail()
		case w.chance(w.faults.changes):
			w.change()
		default:
			w.step()
		}
		if len(w.runs) == w.faults.runs && w.idle() {
			break
		}
	}

	w.faultsOver, w.faults.loss, w.faults.rejection, w.faults.lateness = true, 0, 0, 0.3
	w.settle()
	for _, r := range w.runs {
		endings[r.ended]++
	}
	if w.faults.joins {
		w.concludeJoins(endings)
		return
	}
	w.checkAtRest()
	w.checkEditsAtRest()
	switch r := w.runs[0]; {
	case w.faults.runs > 1 || r.ended == string(op.Removed):
	case w.faults.sickness == 0:
		w.broke(6, "after mere crashes the run ended as %s: %v", r.ended, r.cause)
	case r.ended != string(codes.WorkLeft) || !r.job.Request.Reset || w.machine(r.job.Request.Host).Data == 0:
		// Only a wipe may be left, since it needs the disk.
		w.broke(10, "with a sick host the run ended as %s: %v", r.ended, r.cause)
	}
	if len(w.broken) == 0 {
		w.wayOut(endings)
	}
}

func (w *world) request(usualTarget *machine) op.Request {
	m := usualTarget
	if w.chance(0.4) {
		m = pick(w, w.machines)
	}
	request := op.Request{
		Cluster: "model", Host: m.name, Gone: m.off, Reset: !m.off && w.chance(0.5),
		AllowSingle: true, AllowDegraded: w.chance(0.7), Replan: w.chance(0.3),
	}
	request.Repoint.On, request.UpdateInventory = w.faults.edits, w.faults.edits
	if w.chance(0.3) {
		request.MemberID = m.Data
	}
	return request
}

// crash kills or pauses a process. One that is only slow is retried too, and goes on beside its retry.
func (w *world) crash() {
	if len(w.processes) == 0 {
		return
	}
	p, how := pick(w, w.processes), pick(w, []string{"is killed", "is paused", "is paused", "is slow"})
	w.log("%s %s", p.name, how)
	p.giveUp()
	synctest.Wait()
	switch how {
	case "is killed":
		p.dead.Store(true)
		p.paused = false
		w.interrupt(p)
	case "is paused":
		p.paused = true
		w.sleep(pick(w, []time.Duration{0, 0, 2 * time.Second, time.Minute}))
	}
}

// wake lets a paused process go on. It may be a while before it hears that it was given up on.
func (w *world) wake() {
	for _, p := range w.processes {
		if p.paused && w.chance(0.5) {
			w.log("%s wakes", p.name)
			p.paused = false
			return
		}
		select {
		case <-p.lost:
			if !p.paused && w.chance(0.3) {
				w.log("%s hears of its time-out", p.name)
				w.interrupt(p)
				return
			}
		default:
		}
	}
}

func (w *world) intervene(usualTarget *machine) {
	switch r := pick(w, w.runs); w.random.IntN(6) {
	case 0, 1, 2:
		w.log("%s is cancelled", r.job.Holder.Run)
		if r.cancelled = true; r.current != nil {
			w.interrupt(r.current)
		}
	case 3:
		w.log("%s is terminated", r.job.Holder.Run)
		r.terminated = true
	case 4:
		w.restore(usualTarget.name)
	default:
		w.unlock(w.faults.force)
	}
}

// lockOut spoils the kubeconfig of a run that has been superseded, in a way that says so or does not.
func (w *world) lockOut() {
	if r := pick(w, w.runs); w.superseded(r.job.Holder) {
		r.lockedOut = pick(w, []error{errLost, reason.Of(reason.APIDenied{Error: "its credentials have expired"})})
		w.log("%s is locked out: %v", r.job.Holder.Run, r.lockedOut)
	}
}

// fail powers a machine off, hangs its etcd, or repairs one.
func (w *world) fail() {
	m := pick(w, w.machines)
	switch {
	case m.off || m.hung:
		w.repair(m)
	case w.chance(0.5):
		m.off = true
	default:
		m.hung = true
	}
	w.log("%s is off: %t, hung: %t", m.name, m.off, m.hung)
	w.noteDisturbance()
}

func (w *world) repair(m *machine) {
	if m.off || m.Sickness != "" {
		m.Reboot()
	}
	m.off, m.hung = false, false
}

// sicken gives a machine a sickness, cures it, or damages its fence. Only a reboot cures one that can write nothing:
// docs/safety.md says that such a host cannot remember an undo.
func (w *world) sicken(m *machine) {
	switch {
	case w.chance(0.2):
		w.log("the fence of %s is damaged", m.name)
		m.OnDisk = fencetest.Record{Damaged: true}
	case m.Sickness != fencetest.NothingWritable:
		m.Sickness = pick(w, []fencetest.Sickness{
			"", fencetest.ReadOnlyDisk, fencetest.ReadOnlyDisk, fencetest.NothingWritable, fencetest.NoManager,
		})
		w.log("%s is sick with %q", m.name, m.Sickness)
	}
}

func (w *world) reboot(m *machine) {
	w.log("%s reboots", m.name)
	m.Reboot()
	w.noteDisturbance()
}

// change is someone else's work on the membership.
func (w *world) change() {
	switch m := pick(w, w.machines); {
	case !w.quorum():
	case w.faults.joins && !w.votes(m):
	case !w.isMember(m):
		w.log("%s joins again", m.name)
		w.join(m)
	case len(w.members) > 2 && w.chance(0.6):
		w.log("someone else removes %s", m.name)
		w.remove(m.Data)
	case len(w.machines) < 7:
		w.log("a machine joins")
		w.addMachine()
	}
	w.noteDisturbance()
}

func (w *world) noteDisturbance() {
	w.noteEra()
	w.disturbed = len(w.eras) - 1
}

func (w *world) anyRunOpen() bool {
	return slices.ContainsFunc(w.runs, func(r *run) bool { return r.ended == "" })
}

func (w *world) idle() bool {
	w.collect()
	canMove := func(m *message) bool { return w.quorum() || !strings.Contains(m.name, "remove member") }
	return len(w.processes) == 0 && !w.anyRunOpen() && !slices.ContainsFunc(w.messages, canMove)
}

// settle lets everything that runs come to its end, zombies last.
func (w *world) settle() {
	for steps := 0; !w.idle() && len(w.broken) == 0; steps++ {
		if w.chance(0.01) || !w.anyRunOpen() {
			w.wake()
		}
		if w.step(); steps == 20000 {
			w.broke(6, "something runs for ever")
		}
	}
}

// wayOut does what docs/safety.md tells an operator to do, and demands a whole cluster at the end.
func (w *world) wayOut(endings map[string]int) {
	w.log("the operator brings the failed machines back")
	for _, m := range w.machines {
		w.repair(m)
	}
	w.noteDisturbance()
	w.settle()
	w.repaired = true
	take := func(way string, start func()) {
		w.log("way out: %s", way)
		endings["way out: "+way]++
		start()
		w.settle()
	}
	finish := func(name string, id raft.ID) func() {
		return func() { w.start(op.Request{Cluster: "model", Host: name, MemberID: id, AllowSingle: true}) }
	}

	if hold := w.claim.Hold; hold != nil {
		switch way := w.random.IntN(3); {
		case hold.Phase() == claims.Leaving || way == 0:
			take("remove again", finish(hold.Subject.Name, hold.Subject.MemberID))
		case way == 1 && w.membership().Has(hold.Subject.MemberID):
			take("restore", func() { w.restore(hold.Subject.Name) })
		default:
			take("unlock", func() { w.unlock(false) })
		}
	}
	if hold := w.claim.Hold; hold != nil && hold.Leftovers {
		// It blocks nobody, and a run that finds nothing to do leaves it.
		take("unlock", func() { w.unlock(false) })
	}
	if hold := w.claim.Hold; hold != nil && len(w.members) == 1 {
		// Others have removed the rest, so that this removal can never be finished.
		take("unlock, forced if leaving", func() { w.unlock(hold.Phase() == claims.Leaving) })
	}
	for _, m := range w.machines {
		if w.isMember(m) && w.defect(m) != "" {
			take("restore, with no claim", func() { w.restore(m.name) })
		}
	}
	for _, m := range w.machines {
		if !w.isMember(m) && w.defect(m) != "" {
			take("remove, to clean up", finish(m.name, m.Data))
		}
	}
	for _, m := range w.machines {
		if defect := w.defect(m); defect != "" {
			w.broke(6, "there is no way out: %s %s", m.name, defect)
		}
	}
	if w.claim.Hold != nil || !w.quorum() {
		w.broke(6, "there is no way out: quorum is %t, and the hold is %v", w.quorum(), w.claim.Hold)
	}
}

// end unwinds whatever a broken promise has left running.
func (w *world) end() {
	for _, r := range w.runs {
		r.terminated = true
	}
	for w.collect(); len(w.processes) > 0 || w.anyRunOpen(); w.collect() {
		for _, p := range w.processes {
			p.dead.Store(true)
			w.interrupt(p)
		}
		w.sleep(time.Minute)
	}
	for _, m := range w.messages {
		w.answer(m, errLost)
	}
	w.sleep(silence)
}

// story tells what happened up to the first broken promise, less the reads that went well.
func (w *world) story() string {
	var story strings.Builder
	for _, entry := range w.trace {
		line := entry()
		routine := strings.Contains(line, ": read") || strings.Contains(line, ": find") || strings.Contains(line, ": write")
		if !testing.Verbose() && routine && strings.HasSuffix(line, ": ok") {
			continue
		}
		if fmt.Fprintln(&story, line); strings.HasPrefix(line, "BROKEN") {
			break
		}
	}
	return story.String()
}
