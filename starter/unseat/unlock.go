package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/starter"
	"github.com/unseat/unseat/starter/internal/statedir"
)

func (a *app) unlockCommand() *cobra.Command {
	var force bool
	command := &cobra.Command{
		Use:   "unlock",
		Short: "Release the cluster's claim from a run that was terminated or lost",
		Long: `Show who holds the cluster's one claim to remove something, and release it.

It refuses while the holder runs, or while its request to remove a member may still commit. To tell
whether the holder runs, it asks the Temporal that this command line points at.`,
		Example:           "  unseat unlock -c k0sctl.yaml",
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(command *cobra.Command, _ []string) error { return a.unlock(command.Context(), force) },
	}
	command.Flags().BoolVar(&force, "force", false, "release it even so; the refusal says what that risks")
	return command
}

func (a *app) unlock(ctx context.Context, force bool) error {
	fleet, err := a.fleetOptions()
	if err != nil {
		return err
	}
	inv, err := a.loadInventory()
	if err != nil {
		return err
	}
	root, err := a.stateRoot()
	if err != nil {
		return err
	}
	b := backend{fleet: fleet, store: statedir.For(root, inv)}
	site := a.reach(inv)
	done, err := site.Recovery().Unlock(ctx, force, func(holder claims.Holder) (runs, known bool) {
		run, err := a.describe(ctx, b, starter.Ref{Workflow: holder.Workflow, Run: holder.Run})
		if err != nil && !errors.Is(err, starter.ErrNotFound) {
			a.console.notice("Temporal cannot say whether " + holder.String() + " runs: " + err.Error())
		}
		return err == nil && run.Open(), err == nil
	})
	return a.showRepair(site.writer.Report(done), err)
}

func (a *app) describe(ctx context.Context, b backend, ref starter.Ref) (starter.Run, error) {
	if !b.hasRuns() {
		return starter.Run{}, starter.ErrNotFound
	}
	s, err := a.connect(ctx, b)
	if err != nil {
		return starter.Run{}, err
	}
	defer a.release(s)
	return s.Describe(ctx, ref)
}
