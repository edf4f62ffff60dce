package activities

import (
	"context"
	"sync"
)

// mostLooks bounds one worker's dry-run steps on one cluster. Without it, a burst of plans slows
// the hosts until they look dead, to each other and to a real removal.
const mostLooks = 2

// turns makes the steps of dry runs queue, cluster by cluster.
type turns struct {
	mu    sync.Mutex
	slots map[string]chan struct{}
}

// take waits for a turn on a cluster that the worker knows, and returns what ends the turn.
func (t *turns) take(ctx context.Context, cluster string) (end func(), err error) {
	t.mu.Lock()
	if t.slots == nil {
		t.slots = map[string]chan struct{}{}
	}
	if t.slots[cluster] == nil {
		t.slots[cluster] = make(chan struct{}, mostLooks)
	}
	slots := t.slots[cluster]
	t.mu.Unlock()
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
