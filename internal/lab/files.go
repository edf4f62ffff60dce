//go:build linux

package lab

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
)

// files changes a file tree, and collects the errors.
type files struct {
	path func(string) string
	err  error
}

func (h *Host) files() *files {
	return &files{path: h.Path}
}

func (l *Lab) files() *files {
	return &files{path: func(name string) string { return filepath.Join(l.Home(), name) }}
}

func (f *files) note(errs ...error) {
	f.err = errors.Join(f.err, errors.Join(errs...))
}

func (f *files) mkdir(mode os.FileMode, names ...string) {
	for _, name := range names {
		f.note(os.MkdirAll(f.path(name), 0o755), os.Chmod(f.path(name), mode))
	}
}

// write replaces a file in one step, since a running program may be reading it.
func (f *files) write(name string, mode os.FileMode, text string) {
	path := f.path(name)
	f.note(
		os.MkdirAll(filepath.Dir(path), 0o755),
		os.WriteFile(path+"~", []byte(text), mode),
		os.Chmod(path+"~", mode),
		os.Rename(path+"~", path))
}

func (f *files) writeJSON(name string, value any) {
	text, err := json.Marshal(value)
	f.note(err)
	f.write(name, 0o644, string(text))
}

func (f *files) link(name, target string) {
	f.remove(name)
	f.note(os.MkdirAll(filepath.Dir(f.path(name)), 0o755), os.Symlink(target, f.path(name)))
}

func (f *files) remove(names ...string) {
	for _, name := range names {
		f.note(os.RemoveAll(f.path(name)))
	}
}
