package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/host/inventory"
)

func (a *app) hostsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hosts",
		Short: "Show the inventory as it was understood",
		Long: `Show the inventory as it was understood, without connecting to anything.

With --kubeconfig and no -c, draft an inventory from the cluster's Nodes.`,
		Example: `  unseat hosts -c k0sctl.yaml
  unseat hosts -c inventory/prod/hosts.ini
  unseat hosts --kubeconfig ~/.kube/config > hosts.yaml`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			inv, err := a.inventoryOrKubeconfig()
			if err != nil {
				return err
			}
			if !a.kubeconfigAlone() {
				return a.console.show(hostsOf(inv))
			}
			nodes, err := a.reach(inv).Nodes(command.Context())
			if err != nil {
				return err
			}
			return a.console.show(report.DraftOf(nodes))
		},
	}
}

// hostsOf lists an inventory, with the defaults filled in.
func hostsOf(inv *inventory.Inventory) report.Hosts {
	hosts := report.Hosts{
		Cluster: inv.Name, Hosts: []report.Host{}, ExternalAddress: inv.ExternalAddress,
		RequireApproval: inv.Policy.RequireApproval, Forbid: inv.Policy.Forbid, LeftOut: inv.LeftOut, Notes: inv.Notes,
	}
	for _, entry := range inv.Hosts {
		login := entry.Endpoint
		host := report.Host{
			Address: login.Address,
			Port:    cmp.Or(login.Port, report.DefaultPort), User: cmp.Or(login.User, report.DefaultUser),
			KeyPath: login.KeyPath, Local: login.Local,
			Role: string(entry.Role), DataDir: entry.DataDir, KubeletRootDir: entry.KubeletRootDir,
			Hostname: entry.Hostname, PrivateAddress: entry.PrivateAddress, Windows: entry.Windows, Source: entry.Source,
		}
		if entry.Alias != login.Address {
			host.Alias = entry.Alias
		}
		for bastion := login.Bastion; bastion != nil; bastion = bastion.Bastion {
			host.Bastions = append(host.Bastions, bastion.String())
		}
		hosts.Hosts = append(hosts.Hosts, host)
	}
	return hosts
}
