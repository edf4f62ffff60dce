package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/unseat/unseat/internal/decide/identify"
	"github.com/unseat/unseat/internal/decide/overview"
	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/observe/saved"
	"github.com/unseat/unseat/internal/plumbing/background"
)

func (a *app) membersCommand() *cobra.Command {
	var host string
	var files []string
	command := &cobra.Command{
		Use:   "members [HOST]",
		Short: "Show etcd's members beside their EtcdMembers and Nodes",
		Long: `Show etcd's members beside their EtcdMembers and Nodes, with a verdict for each. With HOST, also
show which member that is, and the evidence. It works without quorum and without an API server.

With --from it reads saved output instead, and connects to nothing.`,
		Example: `  unseat members -c k0sctl.yaml
  unseat members cp3 -o json

  etcdctl member list -w json > members.json
  kubectl get etcdmembers,nodes -o yaml > objects.yaml
  unseat members cp3 --from members.json --from objects.yaml`,
		Args:              optional("HOST", &host),
		ValidArgsFunction: a.completeHost,
		RunE: func(command *cobra.Command, _ []string) error {
			var findings observed.Findings
			var err error
			if len(files) > 0 {
				findings, err = a.savedFindings(files, host)
			} else {
				findings, err = a.liveFindings(command.Context(), host)
			}
			if err != nil {
				return err
			}
			seen, why := overview.Of(findings)
			members := report.MembersOf(findings, seen, why)
			return conclusion[report.Members]{document: members, text: members.Text, refusal: members.Refusal}.to(a.console)
		},
	}
	command.Flags().StringArrayVar(&files, "from", nil,
		"read saved etcdctl or kubectl output from this `FILE`, or - for stdin; repeatable")
	return command
}

func (a *app) liveFindings(ctx context.Context, host string) (observed.Findings, error) {
	inv, err := a.loadInventory()
	if err != nil {
		return observed.Findings{}, err
	}
	findings, err := a.reach(inv).Look(ctx, op.Request{Cluster: inv.Name, Host: host, DryRun: true})
	if err != nil {
		return findings, err
	}
	if refusal := identify.OneCluster(findings); refusal != nil {
		return findings, refusal
	}
	return findings, nil
}

func (a *app) savedFindings(files []string, host string) (observed.Findings, error) {
	if len(a.flags.configs) > 0 || a.flags.kubeconfig != "" {
		return observed.Findings{}, misused(reason.UsageSavedAndLive, "")
	}
	snapshot, err := background.Await(a.interrupted, func() (observed.Snapshot, error) {
		return saved.Load(files, os.Stdin)
	})
	if err != nil {
		return observed.Findings{}, unusable(reason.UsageSavedUnreadable, err)
	}
	const name = "(saved)"
	return observed.Findings{
		Request: op.Request{Cluster: name, Host: host}, Facts: observed.Facts{Cluster: name}, Snapshot: snapshot,
	}, nil
}
