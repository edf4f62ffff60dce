package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/starter"
)

func (a *app) cancelCommand() *cobra.Command {
	var name string
	return &cobra.Command{
		Use:   "cancel [RUN|HOST]",
		Short: "Cancel a removal, and wait until it is undone",
		Long: `Cancel the cluster's unfinished removal, and follow it to its end. Before the member has left etcd
everything is undone. After that there is no way back, and the run cleans up instead.

It exits 0 if the run ends undone. If it was too late, it reports as remove does.`,
		Example: `  unseat cancel -c k0sctl.yaml
  unseat cancel cp3 --cluster prod --address temporal.example.com:7233`,
		Args:              optional("RUN or HOST", &name),
		ValidArgsFunction: a.completeHost,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			return a.withOpenRun(ctx, name, func(s *session, run starter.Run) error {
				if err := s.Cancel(ctx, run.Ref); err != nil {
					return err
				}
				run.Cancelling = true
				a.console.notice("Cancelling "+run.Subject().Operation()+": "+run.String()+".", prospect(run))
				return expected(a.drive(ctx, s, run), codes.Cancelled)
			})
		},
	}
}

// expected turns the refusal that a command set out to bring about into success.
func expected(err error, code codes.Code) error {
	if shown, ok := errors.AsType[reported](err); ok && shown.Code == code {
		return nil
	}
	return err
}
