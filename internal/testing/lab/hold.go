//go:build linux

package lab

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// Hold keeps one stand-in command waiting at its start, before it has had any effect.
type Hold struct {
	what, path string
}

// Hold catches the next command of systemctl or of a stand-in on the host that has all the given words, in any
// order: "systemctl stop" catches `systemctl --quiet stop k0scontroller`. Later ones run freely, while it lives.
func (h *Host) Hold(words string) (*Hold, error) {
	name := guest.HoldDir + "/" + rand.Text()
	f := h.files()
	f.write(name+guest.Armed, 0o644, words)
	return &Hold{what: words + " on " + h.Name(), path: h.Path(name)}, f.err
}

// Reached reports whether a command is being held.
func (hold *Hold) Reached() bool {
	_, err := os.Stat(hold.path + guest.Reached)
	return err == nil
}

// Await waits until a command is being held.
func (hold *Hold) Await() error {
	return Await(hold.what, func(context.Context) error {
		if !hold.Reached() {
			return errors.New("no such command was run")
		}
		return nil
	})
}

// Release lets the held command go on, or disarms a hold that caught none.
func (hold *Hold) Release() error {
	for _, state := range []string{guest.Armed, guest.Reached} {
		if err := os.Remove(hold.path + state); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Commands returns every such command line that the host ever began, oldest first.
// A start of the service shows as its own command line, "k0s controller ...".
func (h *Host) Commands() ([]string, error) {
	text, err := os.ReadFile(h.Path(guest.CommandLog))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' }), err
}
