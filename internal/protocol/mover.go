package protocol

import (
	"context"
	"time"

	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
)

// Mover changes the hosts and the settings that stay.
type Mover interface {
	// ReadKey reads afresh the host that has this key, in the inventory or among the others.
	ReadKey(ctx context.Context, key string, others []hostinfo.Host) hostinfo.Host
	// Reach has each host dial an endpoint, and says for each why none of the controllers' API servers answered with
	// a certificate for it. It sends no credentials.
	Reach(ctx context.Context, from []hostinfo.Host, to depend.Endpoint, controllers []hostinfo.Host) []error
	// Edit runs an edit on its host, and returns what that printed.
	Edit(ctx context.Context, edit fence.Edit) ([]byte, error)
	// ProxyAdrift reports whether kube-proxy on the host of this key was seen to have no connection to a server.
	ProxyAdrift(ctx context.Context, key string, others []hostinfo.Host) bool
	// Settings returns the API server of whichever of these hosts answers first.
	Settings(ctx context.Context, hosts []hostinfo.Host) (Settings, error)
}

// Settings is one API server, as a move uses it.
type Settings interface {
	// Heartbeat says when a Node's kubelet last renewed its Lease, and whether the Node is Ready.
	Heartbeat(ctx context.Context, node string) (renewed time.Time, ready bool, err error)
	// EditSetting reads the object, asks permit, and writes only if it is still as it was read. It returns when the
	// object was last written, by the API server's clock.
	EditSetting(ctx context.Context, move depend.SettingMove, permit func() error) (time.Time, error)
	// Restart replaces the pods that run with the old setting, a few at a time, and waits until the new ones work.
	Restart(ctx context.Context, restart depend.Restart) error
}
