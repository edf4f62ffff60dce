// Package connect reaches one cluster through SSH alone: its hosts, each host's etcd, and a controller's API server.
// The inventory is all that it needs. It implements those seams of package protocol that change things.
//
// The credentials that it reads on the hosts stay in this process's memory.
package connect

import (
	"context"
	"sync"

	"go.uber.org/zap"

	"github.com/unseat/unseat/internal/host/remote"
)

// Clients keeps the etcd and Kubernetes clients of each connection, so that steps share them.
type Clients struct {
	pool   *remote.Pool
	logger *zap.Logger

	mu    sync.Mutex
	links map[*remote.Conn]*link
}

// NewClients returns clients that connect through pool.
func NewClients(pool *remote.Pool, logger *zap.Logger) *Clients {
	return &Clients{pool: pool, logger: logger, links: map[*remote.Conn]*link{}}
}

// Close ends every connection, and the pool.
func (c *Clients) Close() { c.pool.Close() }

// link returns the link to an endpoint. It lasts as long as its connection.
func (c *Clients) link(ctx context.Context, endpoint remote.Endpoint) (*link, error) {
	conn, err := c.pool.Connect(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.links[conn]; known != nil {
		return known, nil
	}
	fresh := &link{conn: conn}
	c.links[conn] = fresh
	go func() {
		<-conn.Done()
		c.mu.Lock()
		delete(c.links, conn)
		c.mu.Unlock()
		fresh.adopt(nil)
	}()
	return fresh, nil
}
