package main

import (
	"github.com/spf13/cobra"

	"github.com/unseat/unseat/internal/explain/report"
)

func (a *app) hostsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hosts",
		Short: "Show the inventory as it was understood",
		Long: `Show the inventory as it was understood, without connecting to anything.

With --kubeconfig and no -c, draft an inventory from the cluster's Nodes.`,
		Example: `  unseat hosts -c k0sctl.yaml
  unseat hosts --kubeconfig ~/.kube/config > hosts.yaml`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			inv, err := a.inventoryOrKubeconfig()
			if err != nil {
				return err
			}
			if !a.kubeconfigAlone() {
				return a.console.show(report.HostsOf(inv))
			}
			nodes, err := a.reach(inv).Nodes(command.Context())
			if err != nil {
				return err
			}
			return a.console.show(report.DraftOf(nodes))
		},
	}
}
