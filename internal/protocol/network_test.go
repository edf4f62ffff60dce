package protocol_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing/synctest"
	"time"

	"github.com/unseat/unseat/internal/model/op"
)

// process is one attempt at one step, or one command of an operator.
type process struct {
	name   string
	world  *world
	ctx    context.Context
	cancel context.CancelFunc
	began  int // the world's era when it started
	run    *run
	job    op.Job
	// late means that its run had been superseded before it began.
	late bool
	// abandonsJoin is set once an operator's command has found a join to undo.
	abandonsJoin bool

	// A paused process hears nothing. A dead one says nothing more, but what it has said still arrives.
	paused, done bool
	dead         atomic.Bool
	// lost is closed when Temporal gives up on it.
	lost chan struct{}
}

// message is a request on its way, and then its reply.
type message struct {
	from *process // nil for what a host does by itself
	name string
	// effect reports false if the request must go on waiting, as a proposal does for a quorum.
	effect  func() (settled bool, err error)
	arrived bool
	err     error
	// reply is nil once the sender has given up.
	reply chan error
}

var errLost = errors.New("the connection was lost")

// call sends a request, and waits for the scheduler to deliver it and its reply, or to lose either.
func (p *process) call(ctx context.Context, name string, effect func() error) error {
	return p.propose(ctx, name, func() (bool, error) { return true, effect() })
}

func (p *process) propose(ctx context.Context, name string, effect func() (bool, error)) error {
	if p.dead.Load() || ctx.Err() != nil {
		return context.Canceled
	}
	reply := make(chan error, 1)
	p.world.post(&message{from: p, name: p.name + ": " + name, effect: effect, reply: reply})
	// A deadline is not watched: the scheduler decides who gives up, and when.
	return <-reply
}

func (w *world) post(m *message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.posted = append(w.posted, m)
}

// collect waits until every goroutine is blocked. Sorting what they sent makes a seed repeatable.
func (w *world) collect() {
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	slices.SortStableFunc(w.posted, func(a, b *message) int { return cmp.Compare(a.name, b.name) })
	w.messages, w.posted = append(w.messages, w.posted...), nil
	w.processes = slices.DeleteFunc(w.processes, func(p *process) bool { return p.done })
}

// step moves one message on, or lets time pass if none can move.
func (w *world) step() {
	w.collect()
	for _, m := range w.machines {
		w.stir(m)
	}
	var ready []*message
	for _, m := range w.messages {
		waiting := m.reply == nil && m.from != nil && !w.chance(w.faults.lateness)
		if !waiting && (m.from == nil || !m.from.paused || m.reply == nil) {
			ready = append(ready, m)
		}
	}
	if len(ready) == 0 {
		w.sleep(3 * time.Second)
		return
	}
	m := pick(w, ready)
	switch {
	case m.reply != nil && w.chance(w.faults.loss):
		w.lose(m)
	case m.arrived:
		w.answer(m, m.err)
		w.drop(m)
	default:
		w.deliver(m)
	}
}

func (w *world) deliver(m *message) {
	quorate := w.quorum()
	if m.arrived, m.err = m.effect(); !m.arrived {
		w.answer(m, context.DeadlineExceeded)
		if w.faultsOver {
			w.sleep(time.Second)
		}
		return
	}
	w.log("%s: %v", m.name, cmp.Or(m.err, errors.New("ok")))
	if m.reply == nil {
		w.drop(m)
	}
	w.check(m, quorate)
}

// lose fails a call. Its request may have arrived, may never arrive, or may arrive late.
func (w *world) lose(m *message) {
	late := !m.arrived && w.chance(0.6)
	w.log("%s: lost (arrived: %t, will arrive: %t)", m.name, m.arrived, late)
	if w.answer(m, errLost); !late {
		w.drop(m)
	}
}

func (w *world) answer(m *message, err error) {
	if m.reply != nil {
		m.reply <- err
		m.reply = nil
	}
}

func (w *world) drop(m *message) {
	w.messages = slices.DeleteFunc(w.messages, func(other *message) bool { return other == m })
}

// interrupt cancels a process. What it has sent still arrives.
func (w *world) interrupt(p *process) {
	p.cancel()
	for _, m := range slices.Clone(w.messages) {
		if m.from == p && m.reply != nil {
			if m.arrived {
				w.drop(m)
			}
			w.answer(m, context.Canceled)
			synctest.Wait()
		}
	}
}

// spawn starts a process, and returns where its end is told.
func (w *world) spawn(name string, r *run, work func(*process) error) (*process, <-chan error) {
	p := &process{name: name, world: w, began: len(w.eras) - 1, run: r, lost: make(chan struct{})}
	p.late = r != nil && w.superseded(r.job.Holder)
	p.ctx, p.cancel = context.WithCancel(context.Background())
	w.mu.Lock()
	at, _ := slices.BinarySearchFunc(w.processes, name, func(other *process, name string) int {
		return cmp.Compare(other.name, name)
	})
	w.processes = slices.Insert(w.processes, at, p)
	w.mu.Unlock()
	ended := make(chan error, 1)
	go func() {
		err := work(p)
		// A read that it has not waited for ends with its context.
		w.mu.Lock()
		p.done, p.paused, err = true, false, cmp.Or(p.ctx.Err(), err)
		w.mu.Unlock()
		p.cancel()
		ended <- err
	}()
	return p, ended
}

// giveUp is a heartbeat time-out: the step is tried again, whatever has become of this attempt.
func (p *process) giveUp() {
	select {
	case <-p.lost:
	default:
		close(p.lost)
	}
}

func (w *world) chance(probability float64) bool { return w.random.Float64() < probability }

func pick[T any](w *world, from []T) T { return from[w.random.IntN(len(from))] }

func (w *world) log(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trace = append(w.trace, func() string { return fmt.Sprintf(format, args...) })
}

// sleep lets simulated time pass. The race detector does not see that time orders goroutines, so the lock says it.
func (w *world) sleep(d time.Duration) {
	w.mu.Lock()
	wake := time.After(d)
	w.mu.Unlock()
	<-wake
	w.mu.Lock()
	defer w.mu.Unlock()
}
