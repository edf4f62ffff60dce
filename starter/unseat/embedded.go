package main

import (
	"context"
	"errors"
	"fmt"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/unseat/unseat/internal/connect"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/temporal/embedded"
	"github.com/unseat/unseat/starter"
	"github.com/unseat/unseat/worker"
	"github.com/unseat/unseat/workflows"
)

// localTemporal is an embedded store, and this process's worker on it once there is one.
type localTemporal struct {
	backend
	server *embedded.Store
	logger *zap.Logger

	worker sdkworker.Worker
	leave  func() error
	// mayAct is closed once the worker may take activities.
	mayAct chan struct{}
}

func (a *app) openStore(ctx context.Context, b backend) (*session, error) {
	server, err := embedded.Open(ctx, string(b.store), a.logger)
	if err != nil {
		return nil, err
	}
	a.store.Store(server)
	local := &localTemporal{backend: b, server: server, logger: a.logger, mayAct: make(chan struct{})}
	options := server.ClientOptions()
	options.Identity, options.PayloadLimits.MemoSizeWarning = identity(), worker.MemoSizeWarning
	options.ConnectionOptions.DialOptions = append(options.ConnectionOptions.DialOptions,
		grpc.WithChainUnaryInterceptor(local.holdActivities))
	temporal, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, errors.Join(err, server.Close())
	}
	return &session{
		starter.New(temporal, starter.Options{Namespace: embedded.Namespace, LocalWorker: true}), temporal, local,
	}, nil
}

// work starts this process's worker, in embedded mode. From then on the store's run moves.
//
// A run that was cancelled may have its next activity waiting, such as the stop of the host. So the
// worker takes none until the workflow has heard of the cancellation and withdrawn it.
func (a *app) work(s *session, resumed starter.Run) (err error) {
	local := s.local
	if local == nil || local.worker != nil {
		return nil
	}
	if err := a.logFile.open(local.store.Log()); err != nil {
		return err
	}
	if local.leave, err = local.store.Attend(); err != nil {
		return err
	}
	local.worker = worker.New(s.temporal, workflows.TaskQueue, worker.Config{
		Clusters: func(string) (*connect.Cluster, error) { return local.site.cluster, nil }, // a store is one cluster's
		Logger:   a.logger,
	})
	if err := local.worker.Start(); err != nil {
		return fmt.Errorf("start the worker: %w", err)
	}
	if resumed.Cancelling {
		if err := s.AwaitCaughtUp(a.abandoned, resumed.Ref); err != nil {
			return err
		}
	}
	close(local.mayAct)
	return nil
}

func (l *localTemporal) holdActivities(
	ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker,
	options ...grpc.CallOption,
) error {
	if method == workflowservice.WorkflowService_PollActivityTaskQueue_FullMethodName {
		select {
		case <-l.mayAct:
		case <-ctx.Done():
			return status.FromContextError(ctx.Err()).Err()
		}
	}
	return invoke(ctx, method, request, reply, conn, options...)
}

// brokenStore says what is wrong with the embedded store, if that is why calls to Temporal fail.
func (a *app) brokenStore() (reason.StoreBroken, bool) {
	if store := a.store.Load(); store != nil {
		return store.Broken()
	}
	return reason.StoreBroken{}, false
}

// checkSpace refuses to begin a run that the embedded store may have no room for.
func (s *session) checkSpace() error {
	if s.local == nil {
		return nil
	}
	return s.local.server.CheckSpace()
}

// attended reports whether a worker may be driving the session's runs.
func (s *session) attended() (bool, error) {
	if s.local == nil {
		return true, nil
	}
	return s.local.store.Attended()
}

func (l *localTemporal) close(temporal client.Client) {
	var err error
	if l.worker != nil {
		l.worker.Stop()
		err = l.leave()
	}
	temporal.Close()
	// The store is safe against a kill, so it is safe against this.
	if err := errors.Join(err, l.server.Close()); err != nil {
		l.logger.Warn("the store did not close cleanly", zap.Error(err))
	}
}
