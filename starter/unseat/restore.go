package main

import (
	"github.com/spf13/cobra"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/report"
)

func (a *app) restoreCommand() *cobra.Command {
	var request cluster.Request
	command := &cobra.Command{
		Use:   "restore HOST",
		Short: "Put back a host that an abandoned run cordoned or stopped",
		Long: `Put back a host that an abandoned run cordoned or stopped, and release the cluster's claim.

It is for a run that was terminated, or whose store is lost. Use 'unseat cancel' for one that
'unseat status' still lists as unfinished.`,
		Example:           "  unseat restore cp3 -c k0sctl.yaml",
		Args:              oneHost(&request),
		ValidArgsFunction: a.completeHost,
		RunE: func(command *cobra.Command, _ []string) error {
			inv, err := a.loadInventory()
			if err != nil {
				return err
			}
			request.Cluster = inv.Name
			if refusal := request.Validate(); refusal != nil {
				return refusal
			}
			done, err := a.reach(inv).Restore(command.Context(), request)
			if err != nil {
				return err
			}
			return a.showRepair(done)
		},
	}
	memberIDFlag(command.Flags(), &request)
	return command
}

func (a *app) showRepair(done cluster.Report) error {
	return conclusion[cluster.Report]{document: done, text: func(style report.Style) string { return report.Repair(style, done) }}.to(a.console)
}
