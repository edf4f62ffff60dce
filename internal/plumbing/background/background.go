// Package background overlaps a call with the caller's own work, and waits.
package background

// Start begins a call, and returns what waits for its answer, as often as it is asked.
func Start[T any](call func() (T, error)) (wait func() (T, error)) {
	var (
		answer T
		err    error
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		answer, err = call()
	}()
	return func() (T, error) {
		<-done
		return answer, err
	}
}
