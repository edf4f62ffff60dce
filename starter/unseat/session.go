package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"go.temporal.io/sdk/client"

	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/starter"
)

// session is a connection to a backend's Temporal.
type session struct {
	*starter.Client
	temporal client.Client
	// local is nil on a fleet.
	local *localTemporal
}

// connect starts no worker, so that no run moves because of it.
func (a *app) connect(ctx context.Context, b backend) (*session, error) {
	if b.fleet == nil {
		return a.openStore(ctx, b)
	}
	temporal, err := client.DialContext(ctx, *b.fleet)
	if err != nil {
		return nil, fmt.Errorf("the Temporal server at %s: %w", b.fleet.HostPort, err)
	}
	options := starter.Options{Namespace: b.fleet.Namespace, TaskQueue: a.flags.taskQueue}
	return &session{Client: starter.New(temporal, options), temporal: temporal}, nil
}

// release closes a session, unless the operator will not wait for that.
func (a *app) release(s *session) {
	switch {
	case a.abandoned.Err() != nil:
	case s.local != nil:
		s.local.close(s.temporal)
	default:
		s.temporal.Close()
	}
}

// withOpenRun calls act on the one unfinished run that the command line and name lead to.
func (a *app) withOpenRun(ctx context.Context, name string, act func(*session, starter.Run) error) error {
	b, err := a.findBackend()
	if err != nil {
		return err
	}
	var runs []starter.Run
	var s *session
	if b.hasRuns() {
		if s, err = a.connect(ctx, b); err != nil {
			return err
		}
		defer a.release(s)
		if runs, err = s.Unfinished(ctx, b.cluster, name); err != nil {
			return err
		}
	}
	if b.cluster == "" {
		// Many clusters have a host of the same name.
		runs = slices.DeleteFunc(runs, func(run starter.Run) bool { return !run.HasID(name) })
	}
	switch {
	case len(runs) == 1:
		return act(s, runs[0])
	case len(runs) > 1:
		var several reason.SeveralRunsOpen
		for _, run := range runs {
			several.Runs = append(several.Runs, reason.RunOf{Run: run.Run, Subject: run.Subject()})
		}
		return reason.Of(several)
	case b.cluster == "":
		return misused(reason.UsageNeedsRun, "")
	}
	return misused(reason.UsageNoOpenRun, name)
}

// identity is who Temporal records as having started, approved or cancelled a run.
func identity() string {
	host, _ := os.Hostname() // without one, the user still says something
	return remote.LocalUser() + "@" + cmp.Or(host, "unknown")
}
