package fence

import (
	_ "embed" // for the shell script
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/catalog"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/model/recovering"
)

//go:embed recovery.sh
var recoveryScript string

// RecoveryAction is what a command of a recovery does.
type RecoveryAction string

// The actions that change nothing.
const (
	// ReadRecord also lists the segments of the member's log.
	ReadRecord RecoveryAction = "inspect"
	// SendFile prints a file in gzip, or exits with [NoSuchFile].
	SendFile RecoveryAction = "send"
	// Confirm refuses unless the new data is staged, and the member has not run since its data was copied.
	Confirm RecoveryAction = "confirm"
)

// The actions that change a survivor, in their order. Each can be repeated.
const (
	// Hold keeps removals and earlier recoveries off the host.
	Hold RecoveryAction = "hold"
	// StopAndCopy stops the service so that it stays stopped, and keeps a verified copy of the member's data.
	StopAndCopy RecoveryAction = "stop"
	// Stage takes the new data, and puts it beside the copy.
	Stage RecoveryAction = "stage"
	// Commit is Confirm and then ReplaceData, with nothing in between.
	Commit      RecoveryAction = "commit"
	ReplaceData RecoveryAction = "replace"
	StartMember RecoveryAction = "start"
	// PutBack undoes all before a Commit or a ReplaceData. After those it only reports the record.
	PutBack RecoveryAction = "undo"
)

// NoSuchFile is the exit status of SendFile for a file that the host lacks.
const NoSuchFile = 66

// BlockSize is that of the blocks in which Stage takes a database.
const BlockSize = 64 << 10

// RecoveryCommand is one action of a recovery on one host.
type RecoveryCommand struct {
	Action RecoveryAction
	Host   hostinfo.Host
	// Run is the record that the run writes, less its state.
	Run recovering.Record
	// At goes into the name of the copy.
	At time.Time
	// File is what SendFile sends. recovery.sh says how it is named.
	File string
	Data NewData
}

// NewData describes a member's new files. The blocks of its database are the command's input, in gzip.
type NewData struct {
	// OnCopy means that the other blocks are those of the database in the host's copy.
	OnCopy bool
	Blocks []Stretch
	Size   int64
	SHA256 string
	// Files holds the other files by name, each in gzip.
	Files map[string][]byte
}

// Stretch is blocks that follow each other.
type Stretch struct{ First, Count int64 }

// Script returns the command's script, which begins with its inputs.
func (c RecoveryCommand) Script() (string, error) {
	distribution, err := catalog.Named(c.Host.Distribution)
	if err != nil {
		return "", fmt.Errorf("host %s: %w", c.Host, err)
	}
	var blocks, files strings.Builder
	for _, stretch := range c.Data.Blocks {
		fmt.Fprintln(&blocks, stretch.First, stretch.Count)
	}
	for _, name := range slices.Sorted(maps.Keys(c.Data.Files)) {
		fmt.Fprintln(&files, name, base64.StdEncoding.EncodeToString(c.Data.Files[name]))
	}
	return c.shared().script(distro.Inputs{
		"run":         c.Run.Run,
		"peers":       strings.Join(c.Run.Peers, ","),
		"store":       distribution.StoreDir(c.Host),
		"file":        c.File,
		"base":        map[bool]string{true: "yes", false: "no"}[c.Data.OnCopy],
		"blocks":      blocks.String(),
		"size":        strconv.FormatInt(c.Data.Size, 10),
		"sum":         c.Data.SHA256,
		"small_files": files.String(),
		"kept_as":     "before-recovery-" + c.At.UTC().Format("20060102T150405Z"),
	}, recoveryScript)
}

// shared returns the command as the functions that it shares with a removal see it.
func (c RecoveryCommand) shared() Command {
	return Command{Action: Action(c.Action), Host: c.Host, Epoch: c.Run.Epoch}
}

// Read interprets the script's output.
func (c RecoveryCommand) Read(output string) (report recovering.Report, refusal *reason.Reason) {
	report.Changes, refusal = c.shared().Read(output)
	host := c.Host.String()
	for line := range strings.Lines(output) {
		word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		first, detail, _ := strings.Cut(rest, " ")
		switch {
		case word == "segment":
			report.Segments = append(report.Segments, rest)
		case word == "copy":
			report.Copy = rest
		case word == "record":
			report.Record = recordIn(rest)
		case word != "refused":
		case first == "rival":
			refusal = reason.Of(reason.RivalRecovery{Host: host})
		case first == "running":
			refusal = reason.Of(reason.SurvivorRanAgain{Host: host})
		case first == "failed", first == "postponed":
			refusal = reason.Of(reason.SurvivorCannot{Host: host, Setback: setbackIn(detail)})
		}
	}
	return report, refusal
}

func recordIn(line string) (record recovering.Record) {
	var peers string
	if _, err := fmt.Sscan(line, &record.Epoch, &record.Run, &record.State, &peers); err != nil || record.Epoch == 0 {
		return recovering.Record{}
	}
	record.Peers = strings.Split(peers, ",")
	return record
}

// HeldByRecovery reports whether the text of a fence file bars all removals for a recovery.
func HeldByRecovery(text string) bool { return text == "2 recovering\n" }
