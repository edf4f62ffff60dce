package fencetest

import (
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/recovering"
)

// The data that a [Survivor] can have, other than the new data of a run, which goes by that run's name.
const (
	OldData  = "old"
	HalfData = "half replaced"
)

// Survivor is as much of a controller as the script of a recovery reads or changes.
type Survivor struct {
	Record                recovering.Record
	WasActive, WasEnabled bool
	Active, Enabled       bool
	// Barred means that its fence refuses all commands of removals.
	Barred bool
	// StoppedByRemoval means that the fence behind the bar is that of a removal which has stopped the host.
	StoppedByRemoval bool
	Data             string
	// Copied is the run that has made the copy, and Stale means that the member has run since.
	Copied string
	Stale  bool
}

// Start starts the service.
func (s *Survivor) Start() { s.Active, s.Stale = true, true }

// Reboot starts the service if it is enabled.
func (s *Survivor) Reboot() {
	if s.Active = false; s.Enabled {
		s.Start()
	}
}

// Run carries out a command, and returns the script's output. The power fails after that many changes to the host,
// unless that is negative.
func (s *Survivor) Run(command fence.RecoveryCommand, changes int) string {
	e := recovery{Survivor: s, run: command.Run, pinned: command.Host.Stamp.Log, changes: changes}
	ending := map[fence.RecoveryAction]func() string{
		fence.ReadRecord: func() string { return "" }, fence.Hold: e.hold, fence.StopAndCopy: e.stop, fence.Stage: e.stage,
		fence.Confirm: e.confirm, fence.Commit: e.commit, fence.ReplaceData: e.replace, fence.StartMember: e.start,
		fence.PutBack: e.undo,
	}[command.Action]()
	switch {
	case e.cut:
		s.Reboot()
		return Fails
	case ending == Fails:
		return Fails
	case ending != "":
		return "refused " + ending + "\n"
	}
	return fmt.Sprintln("record", s.Record.Epoch, s.Record.Run, s.Record.State, strings.Join(s.Record.Peers, ","))
}

// recovery is one run of the script. Each action returns why it has refused, or [Fails], or nothing.
type recovery struct {
	*Survivor
	run     recovering.Record
	pinned  string
	changes int
	cut     bool
}

// do makes changes in turn, as long as there is power.
func (e *recovery) do(changes ...func()) {
	for _, change := range changes {
		if e.cut = e.cut || e.changes == 0; !e.cut {
			e.changes--
			change()
		}
	}
}

func (e *recovery) write(state recovering.State) func() {
	return func() { e.Record, e.Record.State = e.run, state }
}

func (e *recovery) ours() bool      { return e.Record.SameRun(e.run) }
func (e *recovery) overtaken() bool { return !e.ours() && e.Record.Epoch >= e.run.Epoch }

func (e *recovery) unlessOurs() string {
	switch state := e.Record.State; {
	case !e.ours():
		return "rival"
	case state == recovering.Undoing || state == recovering.Closed:
		return "closed"
	}
	return ""
}

func (e *recovery) hold() string {
	switch state := e.Record.State; {
	case e.ours():
		if refusal := e.unlessOurs(); refusal != "" || state.Committed() {
			return refusal
		}
	case state.Committed() && state.Open(), e.overtaken():
		return "rival"
	case e.Data != e.pinned:
		return "data"
	default:
		e.do(func() {
			if !state.Open() {
				e.WasActive, e.WasEnabled = e.Active, e.Enabled
			}
			e.write(recovering.Held)()
		})
	}
	e.do(func() { e.Barred = true })
	return ""
}

func (e *recovery) stopMember() { e.do(func() { e.Enabled = false }, func() { e.Active = false }) }

func (e *recovery) stop() string {
	if refusal := e.unlessOurs(); refusal != "" || e.Record.State != recovering.Held {
		return refusal
	}
	if e.stopMember(); e.Copied != e.run.Run {
		e.do(func() { e.Copied = "" }, func() { e.Copied, e.Stale = e.run.Run, false })
	}
	return ""
}

func (e *recovery) stage() string {
	if refusal := e.unlessOurs(); refusal != "" || e.Record.State != recovering.Held {
		return refusal
	}
	if e.Copied != e.run.Run {
		return Fails
	}
	e.do(e.write(recovering.Staged))
	return ""
}

func (e *recovery) confirm() string {
	switch refusal, state := e.unlessOurs(), e.Record.State; {
	case refusal != "" || state.Committed():
		return refusal
	case state != recovering.Staged:
		return Fails
	case e.Active || e.Stale:
		return "running"
	}
	return ""
}

func (e *recovery) commit() string {
	if refusal := e.confirm(); refusal != "" {
		return refusal
	}
	return e.replace()
}

func (e *recovery) replace() string {
	switch refusal, state := e.unlessOurs(), e.Record.State; {
	case refusal != "":
		return refusal
	case state == recovering.Held:
		return Fails
	case state == recovering.Staged || state == recovering.Replacing:
		e.stopMember()
		e.do(e.write(recovering.Replacing), func() { e.Data = HalfData }, func() { e.Data = e.run.Run },
			e.write(recovering.Replaced))
	}
	return ""
}

func (e *recovery) putServicesBack() {
	e.do(func() { e.Enabled = e.Enabled || e.WasEnabled }, func() {
		if e.WasActive {
			e.Start()
		}
	})
}

func (e *recovery) start() string {
	switch refusal, state := e.unlessOurs(), e.Record.State; {
	case refusal != "" || state == recovering.Started:
		return refusal
	case state != recovering.Replaced:
		return Fails
	}
	e.do(func() { e.Copied, e.StoppedByRemoval = "", false }, func() { e.Barred = false })
	e.do(func() { e.Enabled = true }, e.Start, e.write(recovering.Started))
	return ""
}

func (e *recovery) undo() string {
	switch state := e.Record.State; {
	case e.overtaken():
		return "rival"
	case state.Committed() && e.ours():
		return ""
	case state.Committed() && (state.Open() || e.Data != e.pinned):
		return "rival"
	case state.Open():
		e.do(e.write(recovering.Undoing))
		if !e.StoppedByRemoval {
			e.putServicesBack()
		}
		e.do(func() { e.Copied = "" }, func() { e.WasActive, e.WasEnabled = false, false }, func() { e.Barred = false })
	}
	e.do(e.write(recovering.Closed))
	return ""
}
