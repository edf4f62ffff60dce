package guest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// CommandLog has a line for each stand-in command that was run.
	CommandLog = Dir + "/commands.log"
	// HoldDir has a NAME.armed file for each hold, with the words that a command must have.
	// The command renames it to NAME.reached, and waits until that is gone.
	HoldDir = Dir + "/holds"
	// Armed ends the name of a hold that waits for its command.
	Armed = ".armed"
	// Reached ends the name of a hold whose command waits.
	Reached = ".reached"
)

// Announce logs the running command, then waits for as long as a test holds it.
func Announce() error {
	words := append([]string{filepath.Base(os.Args[0])}, os.Args[1:]...)
	log, err := os.OpenFile(CommandLog, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer log.Close()
	if _, err := fmt.Fprintln(log, strings.Join(words, " ")); err != nil {
		return err
	}

	holds, err := filepath.Glob(HoldDir + "/*")
	if err != nil {
		return err
	}
	for _, hold := range holds {
		if waitAt(hold, words) {
			break
		}
	}
	return nil
}

// waitAt waits until a hold is released, if it is for this command. A hold has one command at a
// time. If that is killed, as when its step times out, the retry takes its place.
func waitAt(hold string, words []string) bool {
	file, err := os.Open(hold)
	if err != nil {
		return false
	}
	defer file.Close()
	pattern, err := io.ReadAll(file)
	if err != nil || len(pattern) == 0 || !hasAll(words, strings.Fields(string(pattern))) ||
		syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return false
	}
	reached := strings.TrimSuffix(hold, filepath.Ext(hold)) + Reached
	for err = os.Rename(hold, reached); err == nil; _, err = os.Stat(reached) {
		time.Sleep(10 * time.Millisecond)
	}
	return true
}

func hasAll(words, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) })
}
