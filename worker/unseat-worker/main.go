// Command unseat-worker is one worker of a fleet. It keeps no state, so any step can run on any of them.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/pflag"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	sdkworker "go.temporal.io/sdk/worker"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/unseat/unseat/internal/temporal/logging"
	"github.com/unseat/unseat/internal/temporal/metrics"
	"github.com/unseat/unseat/starter"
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
	if f.version {
		fmt.Println("unseat-worker version", worker.Version())
		return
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

// cachedRuns replaces the SDK's 10,000. A run that another worker finishes stays in this one's
// cache, with its goroutines, until it is pushed out.
const cachedRuns = 16

// fleetWorker is what the parts of this process share.
type fleetWorker struct {
	clusters *worker.Directory
	temporal client.Client
	metrics  *metrics.Metrics
	logger   *zap.Logger
}

func run(ctx context.Context, flags flags, logger *zap.Logger) (err error) {
	f := fleetWorker{metrics: metrics.New(), logger: logger}
	f.clusters, err = worker.OpenDirectory(flags.clusters, worker.DirectoryOptions{
		Logger: logger, TaskQueue: flags.taskQueue, IdleTimeout: flags.idleTimeout,
		SudoPasswordFile: flags.sudoPasswordFile,
	})
	if err != nil {
		return err
	}
	defer f.clusters.Close()

	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{ConfigFileProfile: flags.profile})
	if err != nil {
		return fmt.Errorf("read Temporal's configuration: %w", err)
	}
	options.Logger, options.MetricsHandler = logging.Temporal(logger), f.metrics.Handler()
	options.PayloadLimits.MemoSizeWarning = worker.MemoSizeWarning
	if f.temporal, err = client.DialContext(ctx, options); err != nil {
		return fmt.Errorf("the Temporal server at %s: %w", cmp.Or(options.HostPort, client.DefaultHostPort), err)
	}
	defer f.temporal.Close()

	if flags.listen != "" {
		listener, err := net.Listen("tcp", flags.listen)
		if err != nil {
			return err
		}
		defer f.serve(ctx, listener).Close()
		logger.Info("listening", zap.Stringer("address", listener.Addr()))
		go f.patrol(ctx, starter.New(f.temporal, starter.Options{Namespace: options.Namespace}))
	} else {
		f.checkInventories()
	}

	sdkworker.SetStickyWorkflowCacheSize(cachedRuns)
	w := worker.New(f.temporal, flags.taskQueue, worker.Config{
		Clusters: f.clusters.Find, Logger: logger, StopTimeout: flags.stopTimeout,
	})
	worker.RegisterNexus(w)
	stop := make(chan any)
	context.AfterFunc(ctx, func() { close(stop) })
	return w.Run(stop)
}
