package inventory

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// source is a file as it is saved.
type source struct {
	// text is the file's own bytes, unless it is in UTF-16.
	text     []byte
	encoding encoding.Encoding
}

func readSource(path string) (saved source, err error) {
	if saved.text, err = os.ReadFile(path); err != nil {
		return saved, err
	}
	for mark, order := range map[string]unicode.Endianness{
		"\xff\xfe": unicode.LittleEndian, "\xfe\xff": unicode.BigEndian,
	} {
		if saved.encoding == nil && bytes.HasPrefix(saved.text, []byte(mark)) {
			saved.encoding = unicode.UTF16(order, unicode.UseBOM)
			saved.text, err = saved.encoding.NewDecoder().Bytes(saved.text)
		}
	}
	return saved, err
}

func (s source) bytes() ([]byte, error) {
	if s.encoding == nil {
		return s.text, nil
	}
	return s.encoding.NewEncoder().Bytes(s.text)
}

// Write replaces each file in one step, and keeps its mode, its owner and any symbolic link to it. It writes
// all the new files before it replaces the first, and refuses a file that has changed since it was read.
func (p Patch) Write() error { return p.write(os.Rename) }

// Writable tries all of [Patch.Write] but its last step.
func (p Patch) Writable() error { return p.write(func(string, string) error { return nil }) }

func (p Patch) write(replace func(from, to string) error) (err error) {
	targets, drafts := make([]string, len(p)), make([]string, len(p))
	for i, file := range p {
		if targets[i], err = filepath.EvalSymlinks(file.Path); err != nil {
			return fileError(file.Path, err)
		}
		// The name is hidden, so that no one who reads the folder takes it for an inventory.
		draft, err := os.CreateTemp(filepath.Dir(targets[i]), "."+filepath.Base(targets[i])+".*")
		if err != nil {
			return fileError(file.Path+": its folder cannot be written to", err)
		}
		drafts[i] = draft.Name()
		defer os.Remove(drafts[i])
		if err := errors.Join(file.fill(draft), draft.Close()); err != nil {
			return fileError(file.Path, err)
		}
	}
	for _, file := range p {
		if now, err := readSource(file.Path); err != nil || !bytes.Equal(now.text, file.before.text) {
			return fmt.Errorf("%s: it has just been changed by someone else", file.Path)
		}
	}
	for i, file := range p {
		if err := replace(drafts[i], targets[i]); err != nil {
			return fileError(file.Path, err)
		}
	}
	return nil
}

func (f FilePatch) fill(draft *os.File) error {
	info, err := os.Stat(f.Path)
	if err != nil {
		return err
	}
	if owner, known := info.Sys().(*syscall.Stat_t); known && draft.Chown(int(owner.Uid), int(owner.Gid)) != nil {
		return errors.New("it belongs to another user or group, which a new file could not keep")
	}
	content, err := f.after.bytes()
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	return errors.Join(err, draft.Chmod(info.Mode().Perm()), draft.Sync())
}
