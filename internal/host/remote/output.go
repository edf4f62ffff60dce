package remote

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"
)

// maxNoise bounds what a login may print before the script starts.
const maxNoise = 1 << 20

// afterMarker passes on what follows the marker, and drops the login's noise before it.
type afterMarker struct {
	marker []byte
	script io.Writer
	found  bool
	noise  []byte
	// onFound may be nil.
	onFound func()
}

// skipPast reads up to the end of the marker, or of the output. What follows belongs to the caller.
func skipPast(output *bufio.Reader, marker string) error {
	for noise := (&afterMarker{marker: []byte(marker)}); !noise.found; {
		if _, err := io.CopyN(noise, output, 1); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (a *afterMarker) Write(p []byte) (int, error) {
	if a.found {
		return a.script.Write(p)
	}
	from := max(0, len(a.noise)-len(a.marker))
	a.noise = append(a.noise, p...)
	_, rest, found := bytes.Cut(a.noise[from:], a.marker)
	if !found && len(a.noise) > maxNoise {
		return 0, fmt.Errorf("%w: the login printed over %d bytes", ErrOutputLimit, maxNoise)
	}
	if found {
		if a.found, a.noise = true, nil; a.onFound != nil {
			a.onFound()
		}
	}
	if len(rest) > 0 {
		if _, err := a.script.Write(rest); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// tail keeps the end of a stream, where the reason for a failure usually is.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const keep = 2048
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p[max(0, len(p)-keep):]...)
	t.text = t.text[max(0, len(t.text)-keep):]
	return len(p), nil
}

// after returns the printable text that follows marker, or all of it if marker is not there.
func (t *tail) after(marker string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, rest, found := bytes.Cut(t.text, []byte(marker)); found {
		return oneLine(string(rest))
	}
	return oneLine(string(t.text))
}

func (t *tail) String() string { return t.after("") }

// gate guards the caller's writer: it takes a limited amount, and nothing once Run has returned.
type gate struct {
	mu      sync.Mutex
	to      io.Writer
	limit   int64
	written int64
}

func (g *gate) Write(p []byte) (int, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.to == nil {
		return 0, io.ErrClosedPipe
	}
	if g.written += int64(len(p)); g.written > g.limit {
		return 0, fmt.Errorf("%w: the script printed over %d bytes", ErrOutputLimit, g.limit)
	}
	return g.to.Write(p)
}

func (g *gate) shut() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.to = nil
}

// feed copies input to a script. Unlike io.Copy it tells a script that stops
// reading, which is no error, from input that cannot be read.
func feed(script io.Writer, input io.Reader) error {
	buffer := make([]byte, 32<<10)
	for {
		n, err := input.Read(buffer)
		if n > 0 {
			if _, err := script.Write(buffer[:n]); err != nil {
				return nil
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
