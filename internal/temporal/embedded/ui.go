package embedded

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/labstack/echo/v4/middleware"
	"github.com/temporalio/ui-server/v2/server/api"
	"github.com/temporalio/ui-server/v2/server/config"
	"github.com/temporalio/ui-server/v2/server/route"
	"github.com/temporalio/ui-server/v2/ui"
	"go.temporal.io/api/workflowservice/v1"
	serverapi "go.temporal.io/server/common/api"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

// ServeUI serves Temporal's Web UI over the store, read-only, on a loopback port (0 picks a free one).
// It calls ready with a link that admits one browser, and returns nil when ctx ends.
func (s *Store) ServeUI(ctx context.Context, port int, ready func(url string)) error {
	if err := s.serveUI(ctx, port, ready); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serve the Web UI: %w", err)
	}
	return nil
}

func (s *Store) serveUI(ctx context.Context, port int, ready func(url string)) error {
	conn, err := grpc.NewClient(target, append(s.dialOptions(),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithUnaryInterceptor(refuseWrites),
		grpc.WithDefaultCallOptions(grpc.WaitForReady(true), grpc.MaxCallRecvMsgSize(64<<20)),
	)...)
	if err != nil {
		return err
	}
	defer conn.Close()
	logger := s.logger.Named("ui")
	pages, err := webUI(conn, logger)
	if err != nil {
		return err
	}

	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return err
	}
	gate := newGate(listener.Addr().String(), pages)
	server := &http.Server{Handler: gate, ReadHeaderTimeout: 10 * time.Second, ErrorLog: zap.NewStdLog(logger)}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	ready(gate.link())
	return server.Serve(listener)
}

// webUI assembles the UI from its parts, since its own server opens an unguarded port and can dial only an address.
func webUI(conn *grpc.ClientConn, logger *zap.Logger) (http.Handler, error) {
	settings, err := config.NewConfigProviderWithRefresh(&config.Config{
		DefaultNamespace:    Namespace,
		DisableWriteActions: true,
		DisableNewsFetch:    true,
		NotifyOnNewVersion:  false,
	})
	if err != nil {
		return nil, err
	}
	assets, err := ui.Assets()
	if err != nil {
		return nil, err
	}
	if assets, err = fs.Sub(assets, "local"); err != nil {
		return nil, err
	}

	e := echo.New()
	e.Logger.SetOutput(zap.NewStdLog(logger).Writer())
	e.Use(middleware.Secure())
	v1 := e.Group("/api/v1")
	v1.GET("/settings", api.GetSettings(settings))
	v1.GET("/releases", api.GetLatestReleases(settings, nil))
	v1.GET("/ui-extensions", api.GetUIExtensions(settings, nil))
	v1.GET(api.WorkflowRawHistoryUrl, api.WorkflowRawHistoryHandler(workflowservice.NewWorkflowServiceClient(conn)))
	v1.Any("/*", api.TemporalAPIHandler(settings, nil, conn))
	route.SetRenderRoute(e, "/")
	return e, route.SetUIRoutes(e, "", assets, settings)
}

// refuseWrites judges the call that a request turns into, as the server's own table classes it.
// The UI's switch goes by the URL, in which a workflow ID can pose as a query.
func refuseWrites(
	ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker,
	options ...grpc.CallOption,
) error {
	if serverapi.GetMethodMetadata(method).Access != serverapi.AccessReadOnly {
		return status.Error(codes.PermissionDenied, "this Web UI is read-only")
	}
	return invoke(ctx, method, req, reply, conn, options...)
}
