// Command unseat-worker is one worker of a fleet. It keeps no state, so any step can run on any of them.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/unseat/unseat/internal/logging"
	"github.com/unseat/unseat/worker"
)

func main() {
	f, err := parseFlags(os.Args[1:])
	if errors.Is(err, pflag.ErrHelp) {
		return
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "unseat-worker: %v; see unseat-worker --help\n", err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	logger := newLogger()
	if err := run(ctx, f, logger); err != nil {
		logger.Fatal("the worker cannot run", zap.Error(err))
	}
}

func newLogger() *zap.Logger {
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.ISO8601TimeEncoder
	logger := zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.Lock(os.Stderr), zap.InfoLevel))
	logging.CaptureLibraries(logger)
	return logger
}

func run(ctx context.Context, f flags, logger *zap.Logger) error {
	clusters, err := worker.OpenDirectory(f.clusters, worker.DirectoryOptions{Logger: logger, TaskQueue: f.taskQueue, IdleTimeout: f.idleTimeout})
	if err != nil {
		return err
	}
	defer clusters.Close()

	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{ConfigFileProfile: f.profile})
	if err != nil {
		return fmt.Errorf("read Temporal's configuration: %w", err)
	}
	options.Logger = logging.Temporal(logger)
	temporal, err := client.DialContext(ctx, options)
	if err != nil {
		return fmt.Errorf("the Temporal server at %s: %w", cmp.Or(options.HostPort, client.DefaultHostPort), err)
	}
	defer temporal.Close()

	w := worker.New(temporal, f.taskQueue, worker.Config{Clusters: clusters.Find, Logger: logger, StopTimeout: f.stopTimeout})
	stop := make(chan any)
	context.AfterFunc(ctx, func() { close(stop) })
	return w.Run(stop)
}
