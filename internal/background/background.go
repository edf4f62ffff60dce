// Package background overlaps a call with the caller's own work.
package background

import "sync"

// Start begins a call, and returns what waits for its answer, as often as it is asked.
func Start[T any](call func() (T, error)) (wait func() (T, error)) {
	wait = sync.OnceValues(call)
	go func() { _, _ = wait() }()
	return wait
}
