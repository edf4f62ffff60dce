package main

import (
	"github.com/spf13/cobra"

	"github.com/unseat/unseat/internal/decide/parse"
	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/op"
)

func (a *app) restoreCommand() *cobra.Command {
	var request op.Request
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
			if _, why := parse.Request(request); why != nil {
				return why
			}
			site := a.reach(inv)
			done, err := site.Recovery().Restore(command.Context(), request)
			return a.showRepair(site.writer.Report(done), err)
		},
	}
	memberIDFlag(command.Flags(), &request)
	return command
}

// showRepair reports what was changed, also by a repair that then ended short.
func (a *app) showRepair(done op.Report, err error) error {
	if err != nil && len(done.Changes) == 0 {
		return err
	}
	type repair struct {
		op.Report
		Refusal *op.Refusal `json:"refusal,omitempty"`
	}
	end := conclusion[repair]{text: func(style report.Style) string { return report.Repair(style, done) }}
	if err != nil {
		end.refusal = a.refusalOf(err)
	}
	end.document = repair{done, end.refusal}
	return end.to(a.console)
}
