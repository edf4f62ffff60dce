// Command unseat takes a control-plane node out of a Kubernetes cluster.
package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/reason"
)

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	interrupted, abandoned := interrupts()
	a := &app{console: newConsole(abandoned), interrupted: interrupted, abandoned: abandoned}
	defer a.close()
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(interrupted)
	if err == nil {
		return 0
	}
	refusal := a.refusalOf(err)
	if _, done := errors.AsType[reported](err); done {
		return explain.ExitStatus(refusal.Code)
	}
	switch {
	case !a.parsed:
		a.console.json = wantsJSON(args)
		refusal = a.refuse(reason.BadUsage{
			Fault: reason.UsageUnparsed, Value: command.CommandPath(), Error: err.Error(),
		})
	case interrupted.Err() != nil:
		refusal = a.refuse(reason.CommandInterrupted{Command: command.CommandPath()})
	}
	a.console.refuse(refusal)
	return explain.ExitStatus(refusal.Code)
}

// interrupts returns a context that ends at the first Ctrl-C or SIGTERM, and one that ends at the second.
func interrupts() (first, second context.Context) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	// A reader that goes away, as head does, must not kill a removal half-way.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	first, endFirst := context.WithCancel(context.Background())
	second, endSecond := context.WithCancel(context.Background())
	go func() {
		<-signals
		endFirst()
		<-signals
		endSecond()
		signal.Stop(signals)
	}()
	return first, second
}

// wantsJSON finds -o in a command line that does not parse.
func wantsJSON(args []string) bool {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.SetOutput(io.Discard)
	output := flags.StringP("output", "o", "", "")
	_ = flags.Parse(args) // what was read before the error stands
	return *output == formatJSON
}
