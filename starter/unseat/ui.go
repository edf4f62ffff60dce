package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/reason"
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
	backends, err := a.allBackends()
	switch {
	case err != nil:
		return err
	case len(backends) == 0:
		return misused(reason.UsageNoStore, "")
	case len(backends) > 1:
		return reason.Of(reason.BadUsage{Fault: reason.UsageSeveralStores, Count: len(backends)})
	case backends[0].fleet != nil:
		return misused(reason.UsageUIOnFleet, backends[0].fleet.HostPort)
	}
	store, err := embedded.Open(ctx, string(backends[0].store), a.logger)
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
