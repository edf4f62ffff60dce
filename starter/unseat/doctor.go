package main

import (
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/unseat/unseat/internal/decide/drift"
	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "List what is wrong, each thing with its repair",
		Long: `List ghost members, leftover objects, disagreements between sources, blocked drains, stuck
Machines, stale claims and what depends on one controller alone, each with the command that repairs it.
It changes nothing, and exits 0 whatever it finds.

With --kubeconfig alone it sees what Kubernetes knows, and not etcd.`,
		Example: `  unseat doctor -c k0sctl.yaml
  unseat doctor --kubeconfig ~/.kube/config -o json`,
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, _ []string) error {
			inv, err := a.inventoryOrKubeconfig()
			if err != nil {
				return err
			}
			site := a.reach(inv)
			findings, drains, err := site.Examine(command.Context())
			if err != nil {
				return err
			}
			var machines []op.Finding
			var reading sync.WaitGroup
			reading.Go(func() { machines = site.diagnoseMachines(command.Context(), findings, drains) })
			dependencies := site.diagnoseDependants(command.Context(), findings)
			reading.Wait()
			findings.Snapshot.Found = append(findings.Snapshot.Found, dependencies.Workers...)
			found := []op.Finding{}
			for _, problem := range append(identify.Diagnose(findings), drift.Diagnose(findings)...) {
				found = append(found, site.writer.Finding(problem))
			}
			// JSON has empty lists, not nulls.
			return a.console.show(report.Diagnosis{
				Cluster:        inv.Name,
				KubernetesOnly: len(inv.Hosts) == 0,
				Findings:       append(found, slices.Concat(dependencies.Findings, machines)...),
				Unseen:         append(explain.Unchecked(findings.Snapshot), dependencies.Unseen...),
				Drains:         append([]nodedrain.Forecast{}, drains...),
			})
		},
	}
}
