package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
)

func (a *app) backupCommand() *cobra.Command {
	var list bool
	command := &cobra.Command{
		Use:   "backup",
		Short: "Save a verified snapshot of etcd, or list those that exist",
		Long: `Save a verified snapshot of etcd on a controller, or in --backup-dir. It holds every Secret, and
unseat never deletes it. With no quorum, it is taken from the member that has the newest data.`,
		Example: `  unseat backup -c k0sctl.yaml --backup-dir ~/backups
  unseat backup --list -c k0sctl.yaml`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			inv, err := a.loadInventory()
			if err != nil {
				return err
			}
			site := a.reach(inv)
			findings, err := site.Look(command.Context(), op.Request{Cluster: inv.Name, DryRun: true})
			switch {
			case err != nil:
				return err
			case list:
				return a.console.show(site.listBackups(command.Context(), findings))
			}
			if why := identify.OneCluster(findings); why != nil {
				return why
			}
			file, err := site.SaveBackup(command.Context(), findings)
			if err != nil {
				return err
			}
			return a.console.show(report.Backup{Cluster: inv.Name, Backup: file, Quorum: findings.Snapshot.Etcd.Quorum})
		},
	}
	command.Flags().BoolVar(&list, "list", false, "list the backups on the controllers and in --backup-dir, and save none")
	return command
}

func (s *site) listBackups(ctx context.Context, findings observed.Findings) report.Backups {
	found, err := s.Backups(ctx, findings)
	listing := report.Backups{Cluster: findings.Facts.Cluster, Backups: append([]op.SavedBackup{}, found...)}
	if err != nil {
		listing.Unseen = []string{err.Error()}
	}
	for _, host := range findings.Snapshot.Hosts(findings.Facts) {
		if !host.Reached() && !host.Listing.Worker {
			listing.Unseen = append(listing.Unseen, host.Problem)
		}
	}
	return listing
}
