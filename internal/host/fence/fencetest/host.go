// Package fencetest is a model of the fence's script, for simulations. A lab test holds the two together.
package fencetest

import (
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/raft"
)

// Fails ends the output of a script that exits with an error.
const Fails = "exit 1\n"

// Sickness is what does not work on a host.
type Sickness string

// The sicknesses. A sound host has none.
const (
	ReadOnlyDisk    Sickness = "a read-only disk"
	NothingWritable Sickness = "nothing writable, not even in memory"
	NoManager       Sickness = "no service manager"
)

// Record is a fence file. It is zero if there is none.
type Record struct {
	hostinfo.Fence
	WasActive, WasEnabled bool
	// Damaged means that nothing else of it can be read.
	Damaged bool
}

// Host is as much of a controller as the script reads or changes.
type Host struct {
	// Data is whose data it holds. It is zero on a wiped host, which has no service either.
	Data             raft.ID
	Active, Enabled  bool
	OnDisk, InMemory Record
	Boot             string
	Sickness         Sickness
}

// Fence returns the record that counts.
func (h *Host) Fence() Record {
	if h.InMemory != (Record{}) {
		return h.InMemory
	}
	return h.OnDisk
}

// Reboot loses what is in memory, and cures the host.
func (h *Host) Reboot() {
	h.Active, h.InMemory, h.Sickness, h.Boot = h.Enabled, Record{}, "", h.Boot+"+"
}

// DiskWorks reports whether its disk takes a change.
func (h *Host) DiskWorks() bool { return h.Sickness != ReadOnlyDisk && h.Sickness != NothingWritable }

// Run carries out a command, and returns the script's output.
func (h *Host) Run(command fence.Command) string {
	e := execution{Host: h, command: command, boot: h.Boot}
	switch record := h.Fence(); {
	case record.Damaged:
		if e.boot += "-damaged"; command.Ran && h.Data != 0 && !h.Active {
			e.known = Record{Fence: hostinfo.Fence{State: hostinfo.FenceStopped}, WasActive: true, WasEnabled: true}
		}
	case record.Identity == command.Identity:
		e.known = record
	}
	map[fence.Action]func(){
		fence.Yield: func() { e.beginStop(e.write) }, fence.Stop: e.stop,
		fence.Restore: e.restore, fence.Revive: e.revive, fence.Retire: e.retire, fence.Wipe: e.wipe,
	}[command.Action]()
	return e.output
}

// execution is one run of the script.
type execution struct {
	*Host
	command fence.Command
	// known is zero unless the fence is for the command's member.
	known  Record
	boot   string
	output string
}

func (e *execution) same() bool { return e.Data == e.command.Identity.MemberID }

func (e *execution) refuse(reason string) { e.output += "refused " + reason + "\n" }

func (e *execution) forgot() bool { return e.command.Boot != "" && e.command.Boot != e.boot }

func (e *execution) record(state hostinfo.FenceState) Record {
	record := e.known
	record.Fence = hostinfo.Fence{Identity: e.command.Identity, Epoch: max(e.command.Epoch, e.known.Epoch), State: state}
	return record
}

func (e *execution) writeToDisk(state hostinfo.FenceState) bool {
	if e.DiskWorks() {
		e.OnDisk, e.InMemory = e.record(state), Record{}
	}
	return e.DiskWorks()
}

func (e *execution) write(state hostinfo.FenceState) bool {
	if !e.writeToDisk(state) && e.Sickness != NothingWritable {
		e.InMemory = e.record(state)
	}
	return e.Sickness != NothingWritable
}

func (e *execution) halt() {
	if e.Enabled && e.DiskWorks() {
		e.Enabled, e.output = false, e.output+"changed disabled\n"
	}
	if e.Active && e.Sickness != NoManager {
		e.output += "changed stopped\n"
	}
	if e.Active = false; e.Enabled {
		e.output += "undone disable the service: read-only\n"
	}
}

// beginStop reports whether the stop may go on.
func (e *execution) beginStop(write func(hostinfo.FenceState) bool) bool {
	ownEpoch := e.known.Epoch == e.command.Epoch
	if e.known.State != hostinfo.FenceStopped {
		e.known.WasActive, e.known.WasEnabled = e.Active, e.Enabled
	}
	switch {
	case !e.same():
		e.refuse("data")
	case e.known.Epoch > e.command.Epoch:
		e.refuse("newer")
	case ownEpoch && e.known.State == hostinfo.FenceClosed:
		e.refuse("closed")
	case e.forgot():
		e.refuse("forgot " + e.boot)
	case ownEpoch && e.known.State == hostinfo.FenceLeft:
	case e.Sickness == NoManager || !write(hostinfo.FenceStopped):
		e.refuse("postponed stop: " + string(e.Sickness))
	default:
		return true
	}
	return false
}

func (e *execution) stop() {
	if e.beginStop(e.writeToDisk) {
		// What an earlier stop did is reported again.
		e.Enabled, e.Active = e.Enabled || e.known.WasEnabled, e.Active || e.known.WasActive
		e.halt()
	}
}

func (e *execution) restore() {
	switch {
	case e.known.Epoch > e.command.Epoch:
		e.refuse("newer")
	case e.known.State == hostinfo.FenceLeft || !e.same():
	case e.forgot():
		e.refuse("forgot " + e.boot)
	case e.known.State != hostinfo.FenceStopped || e.putBack():
		e.write(hostinfo.FenceClosed)
	}
}

// putBack reports whether the service is as it was.
func (e *execution) putBack() bool {
	if e.known.WasEnabled && !e.Enabled && e.DiskWorks() {
		e.Enabled, e.output = true, e.output+"changed enabled\n"
	}
	if e.known.WasActive && !e.Active {
		if e.Sickness == NoManager {
			e.output += Fails
			return false
		}
		e.Active, e.output = true, e.output+"changed started\n"
	}
	if e.known.WasEnabled && !e.Enabled {
		e.refuse("failed enable the service: read-only")
		return false
	}
	return true
}

func (e *execution) revive() {
	if e.known.State == hostinfo.FenceStopped && (e.command.Epoch == 0 || e.command.Epoch == e.known.Epoch) {
		e.command.Epoch = e.known.Epoch
		e.restore()
	}
}

func (e *execution) retire() {
	switch {
	case e.same():
		if e.known.State != hostinfo.FenceLeft || e.known.Epoch != e.command.Epoch {
			e.write(hostinfo.FenceLeft)
		}
		e.halt()
	case e.Data != 0:
		e.refuse("data")
	}
}

func (e *execution) wipe() {
	bare := Host{Boot: e.Boot, Sickness: e.Sickness}
	switch e.retire(); {
	case e.same() && !e.DiskWorks():
		e.refuse("failed delete the data: read-only")
	case e.same():
		*e.Host, e.output = bare, e.output+"changed wiped\n"
	case e.Data == 0 && e.known.State != "" && e.DiskWorks():
		*e.Host = bare
	}
}
