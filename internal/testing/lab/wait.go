//go:build linux

package lab

import (
	"context"
	"fmt"
	"time"
)

// Patience bounds every wait. It is generous because labs share their machine.
const Patience = 3 * time.Minute

// attemptTimeout keeps one hung request from using up all the patience.
const attemptTimeout = 10 * time.Second

// Await calls check until it returns nil. After [Patience] it returns the last error.
func Await(what string, check func(context.Context) error) error {
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		ctx, cancel := context.WithTimeout(context.Background(), attemptTimeout)
		err := check(ctx)
		cancel()
		if err == nil {
			return nil
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("waited %s for %s: %w", Patience, what, err)
		}
		time.Sleep(pause)
	}
}
