package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"go.temporal.io/sdk/client"
	"go.uber.org/zap"
)

const (
	readyTimeout = 3 * time.Second
	httpTimeout  = 30 * time.Second
)

// serve answers probes and scrapes until it is closed. Readiness ends with ctx, while steps may still be finishing.
func (f fleetWorker) serve(ctx context.Context, listener net.Listener) *http.Server {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", f.metrics.Exporter())
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := f.ready(ctx); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	server := &http.Server{
		Handler: routes, ReadTimeout: httpTimeout, WriteTimeout: httpTimeout, ErrorLog: zap.NewStdLog(f.logger),
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			f.logger.Error("probes and metrics are no longer served", zap.Error(err))
		}
	}()
	return server
}

// ready does not depend on any one inventory: a bad one spoils only its own cluster.
func (f fleetWorker) ready(ctx context.Context) error {
	if ctx.Err() != nil {
		return errors.New("the worker is stopping")
	}
	if _, err := f.clusters.Names(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, readyTimeout)
	defer cancel()
	if _, err := f.temporal.CheckHealth(ctx, &client.CheckHealthRequest{}); err != nil {
		return fmt.Errorf("the Temporal server does not answer: %w", err)
	}
	return nil
}
