// Package embedded runs a real Temporal server inside this process, on SQLite.
//
// A store is one directory that only its user can enter. The process that holds the store's lock runs
// the server; every client, in that process or another, reaches it through a unix socket in the
// directory. No port is opened. A client that finds the socket dead takes the lock and starts the server
// itself, so a store is served for as long as anyone uses it.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"go.temporal.io/sdk/client"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/unseat/unseat/internal/temporal/logging"
)

// Namespace is the Temporal namespace of every store.
const Namespace = "default"

const (
	// patience bounds the wait for a process that holds the lock and does not answer.
	patience     = 30 * time.Second
	pollInterval = 5 * time.Millisecond
	// target only names a connection: dialers decide where it goes.
	target = "passthrough:///embedded"
)

var errClosed = errors.New("the store is closed")

// Store is one process's handle on a store. It is safe for concurrent use.
type Store struct {
	dir    string
	logger *zap.Logger
	lock   *flock.Flock
	// sound ends once the store is broken, and its cause says how.
	sound      context.Context
	markBroken context.CancelCauseFunc

	mu     sync.Mutex
	server *server // nil while another process serves the store
	closed bool
}

// Exists reports whether dir holds a store. It creates nothing.
func Exists(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, DatabaseFile))
	return err == nil
}

// Open serves the store in dir, creating or upgrading it as needed, or attaches to the process that
// already serves it. It starts no worker, so no workflow makes progress because of it.
// ctx bounds only the opening.
func Open(ctx context.Context, dir string, logger *zap.Logger) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, logger: logger, lock: flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(fileMode))}
	s.sound, s.markBroken = context.WithCancelCause(context.Background())
	if err := s.open(ctx); err != nil {
		return nil, errors.Join(cmp.Or(s.whyUnopened(err), fmt.Errorf("open store %s: %w", dir, err)), s.Close())
	}
	return s, nil
}

func (s *Store) open(ctx context.Context) error {
	if err := makePrivate(s.dir, os.Geteuid()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience,
		errors.New("its server does not answer: is another unseat process suspended?"))
	defer cancel()
	defer context.AfterFunc(s.sound, cancel)()
	for answered := false; !answered; {
		conn, err := s.connect(ctx)
		if err != nil {
			return err
		}
		answered = awaitGreeting(ctx, conn)
	}

	// The server may belong to another process, and so to another release.
	db, err := openDatabase(s.dir)
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := readVersions(ctx, db); err != nil {
		return err
	}
	return awaitListings(ctx, db)
}

// ClientOptions returns the options that dial this store. The client outlives any change of serving process.
func (s *Store) ClientOptions() client.Options {
	return client.Options{
		HostPort:                target,
		Namespace:               Namespace,
		Logger:                  logging.Temporal(s.logger),
		WorkerHeartbeatInterval: -1, // there is no fleet to report on
		ConnectionOptions: client.ConnectionOptions{
			DialOptions:           s.dialOptions(),
			GrpcCompression:       &client.GrpcCompressionNone{},
			DisableKeepAliveCheck: true, // the kernel reports a dead peer at once
			GetSystemInfoTimeout:  patience,
		},
	}
}

// dialOptions route a gRPC connection to the store. With a dialer of its own, gRPC ignores proxy variables.
func (s *Store) dialOptions() []grpc.DialOption {
	return []grpc.DialOption{
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return s.connect(ctx) }),
		grpc.WithChainUnaryInterceptor(s.failOnceBroken),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: pollInterval, Multiplier: 2, MaxDelay: time.Second},
			MinConnectTimeout: patience,
		}),
	}
}

// connect dials the store's socket, and starts the server first if no process runs it.
func (s *Store) connect(ctx context.Context) (net.Conn, error) {
	for ctx.Err() == nil {
		if err := s.serveIfVacant(ctx); err != nil {
			return nil, err
		}
		conn, err := dialSocket(s.dir)
		if !errors.Is(err, syscall.ENOENT) && !errors.Is(err, syscall.ECONNREFUSED) && !errors.Is(err, syscall.EAGAIN) {
			return conn, err
		}
		time.Sleep(pollInterval) // the lock's holder is starting or stopping
	}
	return nil, context.Cause(ctx)
}

func (s *Store) serveIfVacant(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errClosed
	}
	if s.server != nil {
		return nil
	}
	if locked, err := s.lock.TryLock(); !locked {
		return err
	}
	server, err := startServer(ctx, s.dir, serverLogger(s.logger, s.notice))
	if err != nil {
		s.notice(err)
		return errors.Join(err, s.lock.Unlock())
	}
	s.server = server
	return nil
}

// awaitGreeting closes conn and reports whether a server spoke on it first, as gRPC does once it serves.
func awaitGreeting(ctx context.Context, conn net.Conn) bool {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	_, err := conn.Read(make([]byte, 1))
	return err == nil
}

// Close stops the server, if this process runs it, and leaves the store to whoever else is attached.
// Stop this process's workers and clients first. The server of a broken store may never stop, so it is left to end
// with the process, which is as safe as a kill.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	server := s.server
	s.server, s.closed = nil, true
	if server == nil || s.sound.Err() != nil {
		return nil
	}
	if err := errors.Join(server.stop(), s.lock.Unlock()); err != nil {
		return fmt.Errorf("close store %s: %w", s.dir, err)
	}
	return nil
}
