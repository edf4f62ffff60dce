package main

import (
	"cmp"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// reported is a refusal that has been shown, so that only its exit status remains.
type reported struct{ *op.Refusal }

func (r reported) Unwrap() error { return r.Refusal }

// writer words things for the cluster that the command line names.
func (a *app) writer() explain.Writer {
	return explain.Writer{Cluster: cmp.Or(a.flags.cluster, a.cluster), Selector: a.selector()}
}

func (a *app) refuse(facts reason.Facts) *op.Refusal { return a.writer().Refusal(reason.Of(facts)) }

// refusalOf words a command's error. One that comes from a run has its words already.
func (a *app) refusalOf(err error) *op.Refusal {
	if refusal := a.writer().RefusalIn(err); refusal != nil {
		return a.route().Refusal(refusal)
	}
	if facts, broken := a.brokenStore(); broken {
		return a.refuse(facts)
	}
	return a.refuse(reason.CommandFailed{Error: err.Error()})
}

// misused refuses a command line. The value is what the fault concerns, if anything.
func misused(fault reason.UsageFault, value string) error {
	return reason.Of(reason.BadUsage{Fault: fault, Value: value})
}

// unusable refuses a command line because of a file that it leads to.
func unusable(fault reason.UsageFault, err error) error {
	return reason.Of(reason.BadUsage{Fault: fault, Error: err.Error()})
}
