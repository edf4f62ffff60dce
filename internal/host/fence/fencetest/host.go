// Package fencetest is a model of the fence's script, for simulations. A lab test holds the two together.
package fencetest

import (
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/raft"
)

// Host is as much of a controller as the script reads or changes.
type Host struct {
	// Data is whose data it holds. It is zero on a wiped host, which has no service either.
	Data            raft.ID
	Active, Enabled bool
	// Fence is zero if there is no file.
	Fence                 hostinfo.Fence
	WasActive, WasEnabled bool
}

// Run carries out a command, and returns the script's output.
func (h *Host) Run(command fence.Command) string {
	e := execution{Host: h, command: command}
	if h.Fence.Identity == command.Identity {
		e.state, e.fenced = h.Fence.State, h.Fence.Epoch
	}
	map[fence.Action]func(){
		fence.Yield: func() { e.beginStop() }, fence.Stop: e.stop,
		fence.Restore: e.restore, fence.Revive: e.revive, fence.Retire: e.retire, fence.Wipe: e.wipe,
	}[command.Action]()
	return e.output
}

// execution is one run of the script.
type execution struct {
	*Host
	command fence.Command
	// state and fenced are zero unless the fence is for the command's member.
	state  hostinfo.FenceState
	fenced int64
	output string
}

func (e *execution) same() bool { return e.Data == e.command.Identity.MemberID }

func (e *execution) refuse(reason string) { e.output += "refused " + reason + "\n" }

func (e *execution) write(state hostinfo.FenceState) {
	if e.state == "" && state != hostinfo.FenceStopped {
		e.WasActive, e.WasEnabled = false, false
	}
	e.Fence = hostinfo.Fence{Identity: e.command.Identity, Epoch: max(e.command.Epoch, e.fenced), State: state}
}

func (e *execution) halt() {
	if e.Enabled {
		e.output += "changed disabled\n"
	}
	if e.Active {
		e.output += "changed stopped\n"
	}
	e.Enabled, e.Active = false, false
}

// beginStop reports whether the stop may go on.
func (e *execution) beginStop() bool {
	switch epoch := e.command.Epoch; {
	case !e.same():
		e.refuse("data")
	case e.fenced > epoch:
		e.refuse("newer")
	case e.fenced == epoch && e.state == hostinfo.FenceClosed:
		e.refuse("closed")
	case e.fenced == epoch && e.state == hostinfo.FenceLeft:
	default:
		if e.state != hostinfo.FenceStopped {
			e.WasActive, e.WasEnabled = e.Active, e.Enabled
		}
		e.write(hostinfo.FenceStopped)
		return true
	}
	return false
}

func (e *execution) stop() {
	if e.beginStop() {
		// What an earlier stop did is reported again.
		e.Enabled, e.Active = e.Enabled || e.WasEnabled, e.Active || e.WasActive
		e.halt()
	}
}

func (e *execution) restore() {
	switch {
	case e.fenced > e.command.Epoch:
		e.refuse("newer")
	case e.state != hostinfo.FenceLeft && e.same():
		if e.state == hostinfo.FenceStopped && e.WasEnabled {
			e.Enabled, e.output = true, e.output+"changed enabled\n"
		}
		if e.state == hostinfo.FenceStopped && e.WasActive {
			e.Active, e.output = true, e.output+"changed started\n"
		}
		e.write(hostinfo.FenceClosed)
	}
}

func (e *execution) revive() {
	if e.state == hostinfo.FenceStopped && (e.command.Epoch == 0 || e.command.Epoch == e.fenced) {
		e.command.Epoch = e.fenced
		e.restore()
	}
}

func (e *execution) retire() {
	switch {
	case e.same():
		e.write(hostinfo.FenceLeft)
		e.halt()
	case e.Data != 0:
		e.refuse("data")
	}
}

func (e *execution) wipe() {
	switch e.retire(); {
	case e.same():
		*e.Host, e.output = Host{}, e.output+"changed wiped\n"
	case e.Data == 0 && e.state != "":
		*e.Host = Host{}
	}
}
