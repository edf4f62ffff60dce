package embedded

import (
	"context"
	"errors"
	"fmt"

	"go.opentelemetry.io/otel/sdk/trace"
	"go.temporal.io/server/chasm"
	"go.temporal.io/server/common/authorization"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence/serialization"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/common/resource"
	"go.temporal.io/server/common/rpc/interceptor"
	"go.temporal.io/server/schema"
	"go.temporal.io/server/schema/sqlite"
	"go.temporal.io/server/service/frontend"
	"go.temporal.io/server/service/history"
	"go.temporal.io/server/service/history/replication"
	"go.temporal.io/server/service/matching"
	"go.temporal.io/server/temporal"
	"go.uber.org/fx"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"
)

// server is a running Temporal server: frontend, history and matching.
type server struct {
	dir       string
	transport *transport
	temporal  *temporal.ServerFx
	frontend  *grpc.Server
	health    *interceptor.HealthInterceptor
}

// startServer serves the store in dir. The caller holds its lock.
func startServer(ctx context.Context, dir string, logger log.Logger) (*server, error) {
	if err := migrate(ctx, dir, schema.Assets()); err != nil {
		return nil, err
	}
	database := serverDatabase(dir)
	if err := ensureNamespace(database); err != nil {
		return nil, err
	}
	transport, err := newTransport(dir)
	if err != nil {
		return nil, err
	}

	s := &server{dir: dir, transport: transport}
	s.temporal, err = temporal.NewServerFx(s.module(),
		temporal.WithConfig(staticConfig(dir, database)),
		temporal.WithStaticHosts(staticHosts()),
		temporal.WithDynamicConfigClient(dynamicConfig()),
		temporal.WithLogger(logger),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		// Whoever reaches the socket is the store's user.
		temporal.WithAuthorizer(authorization.NewNoopAuthorizer()),
		temporal.WithClaimMapper(func(*config.Config) authorization.ClaimMapper {
			return authorization.NewNoopClaimMapper()
		}),
	)
	if err == nil {
		err = s.temporal.Start()
	}
	if err != nil {
		transport.close()
		return nil, fmt.Errorf("start Temporal: %w", err)
	}
	// The frontend does this itself a moment later, and until then would turn the first client away.
	s.health.SetHealthy(true)
	return s, nil
}

func ensureNamespace(database *config.SQL) error {
	namespace, err := sqlite.NewNamespaceConfig(clusterName, Namespace, false, nil)
	if err != nil {
		return err
	}
	namespace.Detail.Config.Retention = durationpb.New(retention)
	return sqlite.CreateNamespaces(database, namespace)
}

// module is [temporal.TopLevelModule] with our transport, and without the parts that open a port
// (pprof), obey OTEL_* variables (trace export) or only slow the start (the worker service).
func (s *server) module() fx.Option {
	return fx.Options(
		fx.Provide(
			temporal.NewServerFxImpl,
			temporal.ServerOptionsProvider,
			temporal.TaskCategoryRegistryProvider,
			temporal.ApplyClusterMetadataConfigProvider,
			resource.ArchivalMetadataProvider,
			fx.Annotate(s.services, fx.ResultTags(`group:"services,flatten"`)),
		),
		fx.Supply([]trace.SpanExporter{}),
		dynamicconfig.Module,
		chasm.Module,
		serialization.Module,
		temporal.FxLogAdapter,
		fx.Invoke(temporal.ServerLifetimeHooks),
	)
}

func (s *server) services(params temporal.ServiceProviderParamsCommon) ([]*temporal.ServicesMetadata, error) {
	var services []*temporal.ServicesMetadata
	for name, module := range map[primitives.ServiceName]fx.Option{
		primitives.HistoryService: fx.Options(s.transport.serve(s.transport.history), history.QueueModule, history.Module,
			replication.Module),
		primitives.MatchingService: fx.Options(s.transport.serve(s.transport.matching), matching.Module),
		primitives.FrontendService: fx.Options(s.transport.serve(s.transport.frontend), frontend.Module,
			fx.Supply(params.CustomFrontendInterceptors), fx.Populate(&s.frontend, &s.health)),
	} {
		app := fx.New(params.GetCommonServiceOptions(name), module)
		if err := app.Err(); err != nil {
			return nil, err
		}
		services = append(services, temporal.NewService(app, name, params.Logger).Services)
	}
	return services, nil
}

func (s *server) stop() error {
	s.frontend.Stop() // a graceful stop would wait for other processes' long polls
	err := s.temporal.Stop()
	s.transport.close()
	return errors.Join(err, checkpoint(s.dir))
}
