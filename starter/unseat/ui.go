package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/temporal/embedded"
)

func (a *app) uiCommand() *cobra.Command {
	var port uint16
	command := &cobra.Command{
		Use:   "ui",
		Short: "Serve Temporal's Web UI over a cluster's store",
		Long: `Serve Temporal's Web UI over a cluster's embedded store, read-only and on loopback, until Ctrl-C.
The link that it prints admits one browser. It never resumes anything.`,
		Example:           "  unseat ui -c k0sctl.yaml",
		Args:              noArguments,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(command *cobra.Command, _ []string) error { return a.serveUI(command.Context(), int(port)) },
	}
	command.Flags().Uint16Var(&port, "port", 0, "the `PORT` to listen on (default: any free one)")
	return command
}

func (a *app) serveUI(ctx context.Context, port int) error {
	venues, err := a.allVenues()
	switch {
	case err != nil:
		return err
	case len(venues) == 0:
		return badRequest("there is nothing to show: no removal has been started")
	case len(venues) > 1:
		return badRequest("the state dir holds the stores of %d clusters; name one with -c, or with --kubeconfig if its removals had no inventory", len(venues))
	case venues[0].fleet != nil:
		return badRequest("ui serves an embedded store, and the Temporal server at %s has a Web UI of its own", venues[0].fleet.HostPort)
	}
	store, err := embedded.Open(ctx, string(venues[0].store), a.logger)
	if err != nil {
		return err
	}
	var shown error
	err = store.ServeUI(ctx, port, func(url string) {
		shown = conclusion[map[string]string]{document: map[string]string{"url": url}, text: func(style report.Style) string {
			return report.Notice(style, "Open this link, which admits one browser. Ctrl-C stops the server.", url)
		}}.to(a.console)
	})
	return errors.Join(err, shown, store.Close())
}
