package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/unseat/unseat/internal/logging"
	"github.com/unseat/unseat/internal/remote"
	"github.com/unseat/unseat/starter"
	"github.com/unseat/unseat/starter/internal/statedir"
)

// venue is where a cluster's removals run: on a Temporal server's workers, or in this process.
type venue struct {
	// cluster is empty on a fleet if the command line names none.
	cluster string
	// fleet is nil in embedded mode, which has a site and a store instead.
	fleet *client.Options
	site  *site
	store statedir.Store
}

// fleetOptions returns how to dial the Temporal server that the flags, Temporal's variables or its
// profile name, and nil if they name none.
func (a *app) fleetOptions() (*client.Options, error) {
	f := a.flags
	profile, err := envconfig.LoadClientConfigProfile(envconfig.LoadClientConfigProfileOptions{ConfigFileProfile: f.profile})
	if err != nil {
		return nil, badRequest("Temporal's configuration cannot be read: %v", err)
	}
	profile.Address = cmp.Or(f.address, profile.Address)
	profile.Namespace = cmp.Or(f.namespace, profile.Namespace, client.DefaultNamespace)
	if profile.Address == "" {
		if cmp.Or(f.cluster, f.namespace, f.taskQueue, f.profile) != "" {
			return nil, badRequest("--cluster, --namespace, --task-queue and --profile are for a Temporal server, and no address is set: give --address or TEMPORAL_ADDRESS")
		}
		return nil, nil
	}
	options, err := profile.ToClientOptions(envconfig.ToClientOptionsRequest{})
	if err != nil {
		return nil, badRequest("Temporal's configuration cannot be used: %v", err)
	}
	options.Logger, options.Identity = logging.Temporal(a.logger), identity()
	return &options, nil
}

func (a *app) findVenue() (venue, error) {
	fleet, err := a.fleetOptions()
	if err != nil {
		return venue{}, err
	}
	v := venue{cluster: a.flags.cluster, fleet: fleet}
	if fleet != nil && (v.cluster != "" || len(a.flags.configs) == 0) {
		return v, nil
	}
	inv, err := a.inventoryOrKubeconfig()
	if err != nil {
		return venue{}, err
	}
	if v.cluster = inv.Name; fleet != nil {
		return v, nil
	}
	root, err := a.stateRoot()
	v.site, v.store = a.reach(inv), statedir.For(root, inv)
	return v, err
}

func (a *app) stateRoot() (string, error) {
	if a.flags.stateDir != "" {
		return remote.ExpandHome(a.flags.stateDir), nil
	}
	return statedir.Default()
}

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

// identity is who Temporal records as having started, approved or cancelled a run.
func identity() string {
	host, _ := os.Hostname() // without one, the user still says something
	return remote.LocalUser() + "@" + cmp.Or(host, "unknown")
}
