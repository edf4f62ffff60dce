package embedded

import (
	"context"
	"net"
	"sync"

	"go.temporal.io/server/common"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/log/tag"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/common/rpc"
	"go.uber.org/fx"
	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"
)

const pipeSize = 64 << 10

// transport stands in for the server's TCP ports: the frontend listens on the store's socket,
// and the services behind it are reached through memory.
type transport struct {
	dir               string
	frontend          net.Listener
	history, matching *bufconn.Listener

	mu    sync.Mutex
	conns []*grpc.ClientConn
}

func newTransport(dir string) (*transport, error) {
	frontend, err := listenSocket(dir)
	if err != nil {
		return nil, err
	}
	return &transport{
		dir: dir, frontend: frontend, history: bufconn.Listen(pipeSize), matching: bufconn.Listen(pipeSize),
	}, nil
}

// serve makes a service listen on listener and reach the others through t.
func (t *transport) serve(listener net.Listener) fx.Option {
	return fx.Decorate(func(tcp common.RPCFactory, options dialOptionsByService, logger log.Logger) common.RPCFactory {
		return &rpcFactory{RPCFactory: tcp, transport: t, listener: listener, options: options, logger: logger}
	})
}

func (t *transport) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, conn := range t.conns {
		conn.Close()
	}
	t.frontend.Close()
}

type dialOptionsByService = map[primitives.ServiceName][]grpc.DialOption

// rpcFactory overrides each method of the server's own factory that would open a gRPC socket.
type rpcFactory struct {
	common.RPCFactory
	*transport
	listener net.Listener
	options  dialOptionsByService
	logger   log.Logger
}

func (f *rpcFactory) GetGRPCListener() net.Listener { return f.listener }

func (f *rpcFactory) CreateHistoryGRPCConnection(string) *grpc.ClientConn {
	return f.connect(primitives.HistoryService, f.history.DialContext)
}

func (f *rpcFactory) CreateMatchingGRPCConnection(string) *grpc.ClientConn {
	return f.connect(primitives.MatchingService, f.matching.DialContext)
}

func (f *rpcFactory) CreateLocalFrontendGRPCConnection() *grpc.ClientConn {
	return f.connect(primitives.FrontendService, func(context.Context) (net.Conn, error) { return dialSocket(f.dir) })
}

// CreateRemoteFrontendGRPCConnection stays local: the only cluster is this one.
func (f *rpcFactory) CreateRemoteFrontendGRPCConnection(string) *grpc.ClientConn {
	return f.CreateLocalFrontendGRPCConnection()
}

func (f *rpcFactory) connect(
	service primitives.ServiceName, dial func(context.Context) (net.Conn, error),
) *grpc.ClientConn {
	dialer := grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return dial(ctx) })
	conn, err := rpc.Dial(target, nil, f.logger, metrics.NoopMetricsHandler,
		append([]grpc.DialOption{dialer}, f.options[service]...)...)
	if err != nil {
		f.logger.Error("Failed to create gRPC connection", tag.Service(service), tag.Error(err))
		return nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.conns = append(f.conns, conn)
	return conn
}
