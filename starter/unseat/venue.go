package main

import (
	"cmp"
	"slices"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/temporal/embedded"
	"github.com/unseat/unseat/internal/temporal/logging"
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

// hasRuns reports whether there can be any run at the venue. It creates no store.
func (v venue) hasRuns() bool { return v.fleet != nil || embedded.Exists(string(v.store)) }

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

// venueFor finds where a request runs, and completes it with the cluster's name.
func (a *app) venueFor(request *op.Request) (venue, error) {
	v, err := a.findVenue()
	switch f := a.flags; {
	case err != nil:
		return v, err
	case v.cluster == "":
		return v, badRequest("name the cluster with --cluster, since the Temporal server at %s runs the removal", v.fleet.HostPort)
	case v.fleet != nil && f.kubeconfig+f.context+f.managementKubeconfig+f.managementContext+f.backupDir != "":
		return v, badRequest("the workers at %s use their own files, so kubeconfigs, contexts and --backup-dir belong in their inventory", v.fleet.HostPort)
	case a.kubeconfigAlone() && !request.OfMachines():
		return v, badRequest("a host is removed over SSH, so --kubeconfig is not enough: give the inventory with -c")
	}
	request.Cluster = v.cluster
	if refusal := request.Validate(); refusal != nil {
		return v, refusal
	}
	return v, nil
}

// allVenues returns the venue that the command line names or, if it names none, every store.
func (a *app) allVenues() ([]venue, error) {
	fleet, err := a.fleetOptions()
	if err != nil {
		return nil, err
	}
	var venues []venue
	if fleet != nil || len(a.flags.configs) > 0 || a.kubeconfigAlone() {
		v, err := a.findVenue()
		if err != nil {
			return nil, err
		}
		venues = append(venues, v)
	} else {
		root, err := a.stateRoot()
		if err != nil {
			return nil, err
		}
		stores, err := statedir.All(root)
		if err != nil {
			return nil, badRequest("the state dir cannot be read: %v", err)
		}
		for _, store := range stores {
			venues = append(venues, venue{store: store})
		}
	}
	return slices.DeleteFunc(venues, func(v venue) bool { return !v.hasRuns() }), nil
}

func (a *app) stateRoot() (string, error) {
	if a.flags.stateDir != "" {
		return remote.ExpandHome(a.flags.stateDir), nil
	}
	return statedir.Default()
}
