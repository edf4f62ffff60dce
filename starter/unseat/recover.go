package main

import (
	"github.com/spf13/cobra"

	"github.com/unseat/unseat/internal/model/reason"
)

func (a *app) recoverCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "recover HOST...",
		Short: "Show how to win back a lost quorum",
		Long: `Show how to win back a lost quorum. The HOSTs are the controllers that are lost for good.

It checks that nothing less will do, finds the survivor with the newest data, and prints the
procedure for you to follow. It changes nothing itself, so it never exits 0.`,
		Example:           "  unseat recover cp2 cp3 -c k0sctl.yaml",
		ValidArgsFunction: a.completeHost,
		RunE: func(command *cobra.Command, lost []string) error {
			inv, err := a.loadInventory()
			if err != nil {
				return err
			}
			procedure, err := a.reach(inv).RecoveryProcedure(command.Context(), lost)
			if err != nil {
				return err
			}
			return reason.Of(procedure)
		},
	}
}
