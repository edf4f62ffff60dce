package lab

import (
	"bytes"
	"sync"
)

// Output is output that can be read while it is written.
type Output struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

// Write implements [io.Writer].
func (b *Output) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

// String returns all that has been written.
func (b *Output) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
