package main

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/unseat/unseat/internal/host/inventory"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/temporal/embedded"
	"github.com/unseat/unseat/worker"
)

// app is what all commands share.
type app struct {
	flags   globalFlags
	console *console
	// interrupted ends at the first interrupt.
	interrupted context.Context
	// abandoned ends at the second interrupt, after which nothing is waited for.
	abandoned context.Context
	// parsed means that the command line made sense, so that an error is no longer one of usage.
	parsed bool
	// cluster is the name of the inventory, once one has been read.
	cluster   string
	inventory *inventory.Inventory

	// store is the embedded store that was opened last.
	store atomic.Pointer[embedded.Store]

	logger  *zap.Logger
	logFile logFile
	closers []func()
	// pool is nil until a login or a password needs it.
	pool *remote.Pool
}

type globalFlags struct {
	configs                                 []string
	kubeconfig, context, backupDir          string
	managementKubeconfig, managementContext string
	stateDir, sudoPasswordFile              string
	address, namespace, profile             string
	taskQueue, cluster                      string
	output                                  string
	verbose                                 bool
}

const (
	formatText = "text"
	formatJSON = "json"
)

const (
	groupLook   = "look"
	groupChange = "change"
	groupRuns   = "runs"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "unseat",
		Short: "Take a control-plane node out of a Kubernetes cluster",
		Long: `unseat takes a control-plane node out of a Kubernetes cluster. It never guesses which etcd
member a host is, never costs the cluster its quorum, and finishes the job after any crash.

Exit status: 0 done; 1 failed; 2 bad input; 3 refused or cancelled, with the member not removed;
4 member removed, work left; 5 not known whether the member was removed.`,
		Example: `  unseat members -c k0sctl.yaml
  unseat plan cp3 -c k0sctl.yaml
  unseat remove cp3 -c k0sctl.yaml`,
		Version:           worker.Version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.prepare,
	}
	f, flags := &a.flags, root.PersistentFlags()
	flags.StringArrayVarP(&f.configs, "config", "c", nil,
		"inventory `FILE`, folder or - for stdin; repeatable (default: k0sctl.yaml or mke4.yaml here)")
	flags.StringVarP(&f.output, "output", "o", formatText, "`FORMAT` of the result: text or json")
	flags.StringVar(&f.kubeconfig, "kubeconfig", "",
		"reach Kubernetes by this `FILE`, not by a controller's admin kubeconfig")
	flags.StringVar(&f.context, "context", "", "`NAME` of the context in the kubeconfig")
	flags.StringVar(&f.managementKubeconfig, "management-kubeconfig", "",
		"kubeconfig `FILE` of the cluster that has this one's Machines (default: this cluster)")
	flags.StringVar(&f.managementContext, "management-context", "", "`NAME` of that cluster's context")
	flags.StringVar(&f.backupDir, "backup-dir", "", "keep etcd backups in this `DIR` here, not on a surviving controller")
	flags.StringVar(&f.sudoPasswordFile, "sudo-password-file", "",
		"give sudo on the hosts the password in this `FILE` (default: ask at a terminal, if sudo wants one)")
	flags.StringVar(&f.stateDir, "state-dir", "",
		"`DIR` of the embedded Temporal's stores (default: unseat in the XDG state folder)")
	flags.StringVar(&f.address, "address", "",
		"`HOST:PORT` of a Temporal server whose workers run the removal (default: embedded)")
	flags.StringVar(&f.namespace, "namespace", "", "`NAME` of the namespace on that server")
	flags.StringVar(&f.profile, "profile", "", "`NAME` of the profile in Temporal's configuration file")
	flags.StringVar(&f.taskQueue, "task-queue", "", "`NAME` of the workers' task queue (default: unseat)")
	flags.StringVar(&f.cluster, "cluster", "", "`NAME` by which the workers know the cluster (default: the inventory's)")
	flags.BoolVar(&f.verbose, "verbose", false, "write the log to stderr")
	formats := cobra.FixedCompletions([]string{formatText, formatJSON}, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(root.RegisterFlagCompletionFunc("output", formats))

	cobra.EnableCommandSorting = false
	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, command := range commands {
			command.GroupID = id
			root.AddCommand(command)
		}
	}
	group(groupLook, "Look, and change nothing:",
		a.membersCommand(), a.hostsCommand(), a.doctorCommand(), a.planCommand(), a.recoverCommand())
	group(groupChange, "Change the cluster:",
		a.removeCommand(), a.replaceCommand(), a.joinCommand(), a.backupCommand(), a.restoreCommand(), a.unlockCommand())
	group(groupRuns, "Follow and answer runs:", a.statusCommand(), a.approveCommand(), a.cancelCommand(), a.uiCommand())
	return root
}

func (a *app) prepare(*cobra.Command, []string) error {
	a.parsed = true
	switch strings.ToLower(a.flags.output) {
	case formatJSON:
		a.console.json = true
	case formatText:
	default:
		return misused(reason.UsageBadFormat, a.flags.output)
	}
	a.console.still = a.flags.verbose
	a.logger = newLogger(a.flags.verbose, &a.logFile)
	return nil
}

// close ends what the command has opened, the latest first.
func (a *app) close() {
	a.console.close()
	for i := len(a.closers) - 1; i >= 0 && a.abandoned.Err() == nil; i-- {
		a.closers[i]()
	}
}
