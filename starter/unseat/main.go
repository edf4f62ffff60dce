// Command unseat takes a control-plane node out of a Kubernetes cluster.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
)

func main() { os.Exit(run(os.Args[1:])) }

func run(args []string) int {
	interrupted, abandoned := interrupts()
	a := &app{console: newConsole(abandoned), abandoned: abandoned}
	defer a.close()
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(interrupted)
	if err == nil {
		return 0
	}
	refusal := refusalOf(err)
	if _, done := errors.AsType[reported](err); done {
		return refusal.Code.ExitStatus()
	}
	switch {
	case !a.parsed:
		a.console.json = wantsJSON(args)
		refusal = badRequest("%v; see %s --help", err, command.CommandPath())
	case interrupted.Err() != nil:
		refusal = op.Refuse(codes.Cancelled, "%s was interrupted", command.CommandPath())
	}
	a.console.refuse(refusal)
	return refusal.Code.ExitStatus()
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

// reported is a refusal that has been shown, so that only its exit status remains.
type reported struct{ *op.Refusal }

func (r reported) Unwrap() error { return r.Refusal }

func refusalOf(err error) *op.Refusal {
	if refusal, refused := errors.AsType[*op.Refusal](err); refused {
		return refusal
	}
	return op.Refuse(codes.Failed, "%v", err)
}

func badRequest(format string, args ...any) *op.Refusal {
	return op.Refuse(codes.BadRequest, "%s", fmt.Sprintf(format, args...)).Then("Correct the command and run it again.")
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
