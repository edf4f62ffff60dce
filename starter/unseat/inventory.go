package main

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/unseat/unseat/internal/connect"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/host/inventory"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/observe"
	"github.com/unseat/unseat/internal/plumbing/background"
)

// These are short, since a person waits, and the host to remove is often dead.
const (
	connectTimeout = 5 * time.Second
	// portTimeout outlasts two lost packets, which TCP sends again after one second and after three.
	portTimeout = 3500 * time.Millisecond
)

// parsingGCPercent lets an inventory of 5,000 hosts load with no collection.
const parsingGCPercent = 800

// loadInventory reads the files of -c, and lays the flags over their settings.
func (a *app) loadInventory() (*inventory.Inventory, error) {
	f := a.flags
	if f.cluster != "" && len(f.configs) == 0 {
		// The inventory that happens to lie in this folder may be any cluster's.
		return nil, misused(reason.UsageNeedsInventory, f.cluster)
	}
	// The parser keeps nearly all that it allocates, so collecting as often as usual frees nothing.
	usual := debug.SetGCPercent(parsingGCPercent)
	inv, err := background.Await(a.interrupted, func() (*inventory.Inventory, error) {
		return inventory.Load(f.configs, os.Stdin)
	})
	debug.SetGCPercent(usual)
	if err != nil {
		return nil, reason.Of(reason.InventoryUnreadable{Error: err.Error()})
	}
	if slices.Contains(f.configs, "-") {
		a.console.keyboard.leaveStdin()
	}
	return inv, a.applyFlags(inv)
}

// inventoryOrKubeconfig is loadInventory, except that --kubeconfig without -c stands alone.
func (a *app) inventoryOrKubeconfig() (*inventory.Inventory, error) {
	if !a.kubeconfigAlone() {
		return a.loadInventory()
	}
	inv := &inventory.Inventory{Name: cmp.Or(a.flags.cluster, a.flags.context, filepath.Base(a.flags.kubeconfig))}
	return inv, a.applyFlags(inv)
}

func (a *app) kubeconfigAlone() bool { return a.flags.kubeconfig != "" && len(a.flags.configs) == 0 }

func (a *app) applyFlags(inv *inventory.Inventory) error {
	a.cluster, a.inventory = inv.Name, inv
	for setting, flag := range map[*string]string{
		&inv.Kubeconfig:           a.flags.kubeconfig,
		&inv.ManagementKubeconfig: a.flags.managementKubeconfig,
		&inv.BackupDir:            a.flags.backupDir,
		&inv.SudoPasswordFile:     a.flags.sudoPasswordFile,
	} {
		if flag == "" {
			continue
		}
		path, err := filepath.Abs(remote.ExpandHome(flag))
		if err != nil {
			return err
		}
		*setting = path
	}
	if inv.UseSudoPassword(inv.SudoPasswordFile); a.flags.sudoPasswordFile != "" {
		check := func() (struct{}, error) { return struct{}{}, a.logins().CheckPasswordFile(inv.SudoPasswordFile) }
		if _, err := background.Await(a.interrupted, check); err != nil {
			return unusable(reason.UsagePasswordUnreadable, err)
		}
	}
	inv.Context = cmp.Or(a.flags.context, inv.Context)
	inv.ManagementContext = cmp.Or(a.flags.managementContext, inv.ManagementContext)
	if _, err := os.Stat(inv.ManagementKubeconfig); err != nil && inv.ManagementKubeconfig != "" {
		return unusable(reason.UsageManagementUnreadable, err)
	}
	if inv.Kubeconfig == "" {
		if a.flags.context != "" {
			return misused(reason.UsageContextAlone, "")
		}
	} else if _, err := os.Stat(inv.Kubeconfig); err != nil {
		return unusable(reason.UsageKubeconfigUnreadable, err)
	}
	return nil
}

// selector returns the flags that lead another command to the same cluster and the same Temporal.
func (a *app) selector() []string {
	f := a.flags
	var words []string
	for _, config := range f.configs {
		words = append(words, "-c", config)
	}
	if info, err := os.Stat(remote.ExpandHome(f.sudoPasswordFile)); err != nil || !info.Mode().IsRegular() {
		f.sudoPasswordFile = "" // a pipe, such as /dev/fd/63, means nothing to another command
	}
	return slices.Concat(words, given([][]string{
		{"--kubeconfig", f.kubeconfig}, {"--context", f.context},
		{"--backup-dir", f.backupDir}, {"--state-dir", f.stateDir}, {"--sudo-password-file", f.sudoPasswordFile},
		{"--management-kubeconfig", f.managementKubeconfig}, {"--management-context", f.managementContext},
		{"--cluster", f.cluster},
	}), a.route().Flags, given([][]string{{"--task-queue", f.taskQueue}}))
}

// route returns how this command line reaches a fleet.
func (a *app) route() explain.Route {
	f := a.flags
	return explain.Route{Cluster: cmp.Or(f.cluster, a.cluster), Flags: given([][]string{
		{"--address", f.address}, {"--namespace", f.namespace}, {"--profile", f.profile},
	})}
}

// given returns the words of those flags that have a value.
func given(flags [][]string) []string {
	return slices.Concat(slices.DeleteFunc(flags, func(flag []string) bool { return flag[1] == "" })...)
}

// site is a cluster that this process reaches by itself.
type site struct {
	observe.Observer
	cluster *connect.Cluster
	// writer words what is decided about the cluster.
	writer explain.Writer
}

// logins returns the one pool of SSH connections, which also remembers the operator's answers.
func (a *app) logins() *remote.Pool {
	if a.pool == nil {
		options := remote.Options{Logger: a.logger, ConnectTimeout: connectTimeout, PortTimeout: portTimeout}
		if a.console.keyboard.present() {
			options.Prompter = a.console
		}
		a.pool = remote.NewPool(options)
	}
	return a.pool
}

// reach prepares the way to an inventory's cluster. It connects to nothing yet.
func (a *app) reach(inv *inventory.Inventory) *site {
	pool := a.logins()
	clients := connect.NewClients(pool, a.logger)
	a.closers = append(a.closers, func() {
		clients.Close()
		pool.Close()
	})
	cluster := clients.Cluster(inv.Name, inv, a.selector()).TrustingRequests()
	writer := explain.Writer{Cluster: inv.Name, Selector: a.selector()}
	return &site{Observer: observe.New(cluster), cluster: cluster, writer: writer}
}

// completeHost offers the inventory's hosts to the shell.
func (a *app) completeHost(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
	var names netname.Names
	if inv, err := inventory.Load(a.flags.configs, nil); err == nil && len(args) == 0 {
		for _, host := range inv.Hosts {
			names = append(names, host.Hostname, cmp.Or(host.Alias, host.Endpoint.Address))
		}
	}
	other := func(name string) bool { return !strings.HasPrefix(name, prefix) }
	return slices.DeleteFunc(netname.NamesOf(names...), other), cobra.ShellCompDirectiveNoFileComp
}
