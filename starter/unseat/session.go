package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.temporal.io/sdk/client"

	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/starter"
)

// session is a connection to a venue's Temporal.
type session struct {
	*starter.Client
	temporal client.Client
	// local is nil on a fleet.
	local *localTemporal
}

// connect starts no worker, so that no run moves because of it.
func (a *app) connect(ctx context.Context, v venue) (*session, error) {
	if v.fleet == nil {
		return a.openStore(ctx, v)
	}
	temporal, err := client.DialContext(ctx, *v.fleet)
	if err != nil {
		return nil, fmt.Errorf("the Temporal server at %s: %w", v.fleet.HostPort, err)
	}
	return &session{Client: starter.New(temporal, starter.Options{Namespace: v.fleet.Namespace, TaskQueue: a.flags.taskQueue}), temporal: temporal}, nil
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
	v, err := a.findVenue()
	if err != nil {
		return err
	}
	var runs []starter.Run
	var s *session
	if v.hasRuns() {
		if s, err = a.connect(ctx, v); err != nil {
			return err
		}
		defer a.release(s)
		if runs, err = s.Unfinished(ctx, v.cluster, name); err != nil {
			return err
		}
	}
	if v.cluster == "" {
		// Many clusters have a host of the same name.
		runs = slices.DeleteFunc(runs, func(run starter.Run) bool { return !run.HasID(name) })
	}
	switch {
	case len(runs) == 1:
		return act(s, runs[0])
	case len(runs) > 1:
		var ids []string
		for _, run := range runs {
			ids = append(ids, run.Run+" for "+run.Subject().String())
		}
		return badRequest("cluster %s has %d unfinished removals; name one run: %s", v.cluster, len(runs), strings.Join(ids, ", "))
	case v.cluster == "":
		return badRequest("give --cluster, or the ID of a run that has not ended; unseat status lists them")
	case name != "":
		return badRequest("cluster %s has no unfinished removal of %q; unseat status lists its runs", v.cluster, name)
	}
	return badRequest("cluster %s has no unfinished removal; unseat status lists its runs", v.cluster)
}

// identity is who Temporal records as having started, approved or cancelled a run.
func identity() string {
	host, _ := os.Hostname() // without one, the user still says something
	return remote.LocalUser() + "@" + cmp.Or(host, "unknown")
}
