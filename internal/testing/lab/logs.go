//go:build linux

package lab

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

const (
	logLines     = 12
	logLineWidth = 300
)

// Logs returns the end of every log of every host.
func (l *Lab) Logs() string {
	var text strings.Builder
	for _, h := range l.Hosts() {
		text.WriteString(h.logs())
	}
	return text.String()
}

func (h *Host) logs() string {
	var text strings.Builder
	paths, _ := filepath.Glob(h.Path(guest.LogDir) + "/*.log")
	for _, path := range append(paths, h.Path(guest.CommandLog)) {
		log, _ := os.ReadFile(path)
		lines := slices.Collect(strings.Lines(string(log)))
		if len(lines) > 0 {
			fmt.Fprintf(&text, "--- %s (%s): %s\n", h.Name(), h.Address(), filepath.Base(path))
		}
		for _, line := range lines[max(0, len(lines)-logLines):] {
			fmt.Fprintf(&text, "%.*s\n", logLineWidth, strings.TrimSpace(line))
		}
	}
	return text.String()
}
