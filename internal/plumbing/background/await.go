package background

import "context"

// Await makes a call that cannot be cancelled, and stops waiting for it when the context ends.
func Await[T any](ctx context.Context, call func() (T, error)) (T, error) {
	done := make(chan struct{})
	answer := Start(func() (T, error) {
		defer close(done)
		return call()
	})
	select {
	case <-done:
		return answer()
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}
