package guest

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

	holds, err := filepath.Glob(HoldDir + "/*" + Armed)
	if err != nil {
		return err
	}
	for _, hold := range holds {
		pattern, err := os.ReadFile(hold)
		if err != nil || !hasAll(words, strings.Fields(string(pattern))) {
			continue
		}
		reached := strings.TrimSuffix(hold, Armed) + Reached
		// The rename has one winner, so a hold catches one command.
		if os.Rename(hold, reached) != nil {
			continue
		}
		for ; err == nil; _, err = os.Stat(reached) {
			time.Sleep(10 * time.Millisecond)
		}
		break
	}
	return nil
}

func hasAll(words, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) })
}
