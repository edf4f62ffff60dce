package main

import (
	"cmp"
	"slices"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"

	"github.com/unseat/unseat/internal/decide/parse"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/temporal/embedded"
	"github.com/unseat/unseat/internal/temporal/logging"
	"github.com/unseat/unseat/starter/internal/statedir"
)

// backend is where a cluster's removals run: on a Temporal server's workers, or in this process.
type backend struct {
	// cluster is empty on a fleet if the command line names none.
	cluster string
	// fleet is nil in embedded mode, which has a site and a store instead.
	fleet *client.Options
	site  *site
	store statedir.Store
}

// hasRuns reports whether there can be any run on the backend. It creates no store.
func (b backend) hasRuns() bool { return b.fleet != nil || embedded.Exists(string(b.store)) }

// fleetOptions returns how to dial the Temporal server that the flags, Temporal's variables or its
// profile name, and nil if they name none.
func (a *app) fleetOptions() (*client.Options, error) {
	f := a.flags
	profile, err := envconfig.LoadClientConfigProfile(envconfig.LoadClientConfigProfileOptions{
		ConfigFileProfile: f.profile,
	})
	if err != nil {
		return nil, unusable(reason.UsageTemporalConfigUnreadable, err)
	}
	profile.Address = cmp.Or(f.address, profile.Address)
	profile.Namespace = cmp.Or(f.namespace, profile.Namespace, client.DefaultNamespace)
	if profile.Address == "" {
		if cmp.Or(f.cluster, f.namespace, f.taskQueue, f.profile) != "" {
			return nil, misused(reason.UsageNeedsAddress, "")
		}
		return nil, nil
	}
	options, err := profile.ToClientOptions(envconfig.ToClientOptionsRequest{})
	if err != nil {
		return nil, unusable(reason.UsageTemporalConfigUnusable, err)
	}
	options.Logger, options.Identity = logging.Temporal(a.logger), identity()
	return &options, nil
}

func (a *app) findBackend() (backend, error) {
	fleet, err := a.fleetOptions()
	if err != nil {
		return backend{}, err
	}
	b := backend{cluster: a.flags.cluster, fleet: fleet}
	if fleet != nil && (b.cluster != "" || len(a.flags.configs) == 0) {
		return b, nil
	}
	inv, err := a.inventoryOrKubeconfig()
	if err != nil {
		return backend{}, err
	}
	if b.cluster = inv.Name; fleet != nil {
		return b, nil
	}
	root, err := a.stateRoot()
	b.site, b.store = a.reach(inv), statedir.For(root, inv)
	return b, err
}

// backendFor finds where a request runs, and completes it with the cluster's name.
func (a *app) backendFor(request *op.Request) (backend, error) {
	b, err := a.findBackend()
	switch f := a.flags; {
	case err != nil:
		return b, err
	case b.cluster == "":
		return b, misused(reason.UsageNeedsCluster, b.fleet.HostPort)
	case b.fleet != nil && f.kubeconfig+f.context+f.managementKubeconfig+f.managementContext+f.backupDir != "",
		b.fleet != nil && f.sudoPasswordFile != "":
		return b, misused(reason.UsageLocalFilesOnFleet, b.fleet.HostPort)
	case a.kubeconfigAlone() && !request.OfMachines():
		return b, misused(reason.UsageKubeconfigNotEnough, "")
	}
	request.Cluster = b.cluster
	if _, why := parse.Request(*request); why != nil {
		return b, why
	}
	if request.UpdateInventory {
		return b, a.checkEditable()
	}
	return b, nil
}

// allBackends returns the backend that the command line names or, if it names none, every store.
func (a *app) allBackends() ([]backend, error) {
	fleet, err := a.fleetOptions()
	if err != nil {
		return nil, err
	}
	var backends []backend
	if fleet != nil || len(a.flags.configs) > 0 || a.kubeconfigAlone() {
		b, err := a.findBackend()
		if err != nil {
			return nil, err
		}
		backends = append(backends, b)
	} else {
		root, err := a.stateRoot()
		if err != nil {
			return nil, err
		}
		stores, err := statedir.All(root)
		if err != nil {
			return nil, unusable(reason.UsageStateDirUnreadable, err)
		}
		for _, store := range stores {
			backends = append(backends, backend{store: store})
		}
	}
	return slices.DeleteFunc(backends, func(b backend) bool { return !b.hasRuns() }), nil
}

func (a *app) stateRoot() (string, error) {
	if a.flags.stateDir != "" {
		return remote.ExpandHome(a.flags.stateDir), nil
	}
	return statedir.Default()
}
