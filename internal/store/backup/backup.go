// Package backup streams an etcd snapshot to a file, and keeps the file only if it is whole.
package backup

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"time"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// Source is an etcd member.
type Source interface {
	Size(ctx context.Context) (int64, error)
	Snapshot(ctx context.Context, w io.Writer) error
}

// Archive is a source other than etcd, whose snapshots have no hash of their own.
type Archive interface {
	Source
	// Format returns the name of its store, and the extension of its files.
	Format() (store, extension string)
	// Repack checks a snapshot, and copies it into the form that a file of this name, less the extension, must have.
	Repack(w io.Writer, snapshot io.Reader, name string) error
}

// Take saves a snapshot of the source, made before member was removed from the cluster. It streams,
// so its memory does not grow with the database.
func Take(ctx context.Context, source Source, store Store, before raft.Identity, now time.Time) (op.BackupFile, error) {
	file := name{store: "etcd", before: before, taken: now, extension: "db"}
	archive, isArchive := source.(Archive)
	if isArchive {
		file.store, file.extension = archive.Format()
	}
	size, err := source.Size(ctx)
	if err != nil {
		return op.BackupFile{}, fmt.Errorf("ask %s for its size: %w", file.store, err)
	}

	check := newChecker()
	var stored partial
	streamErr, err := pipe(func(w io.Writer) error {
		if w = io.MultiWriter(check, w); isArchive {
			return repack(ctx, archive, w, file.stem())
		}
		if err := source.Snapshot(ctx, w); err != nil {
			return err
		}
		return check.verify()
	}, func(r io.Reader) (err error) {
		stored, err = store.receive(ctx, file, size, r)
		return err
	})
	if err == nil && streamErr != nil {
		err = fmt.Errorf("stream the snapshot: %w", streamErr)
	}
	if err == nil && stored.sha256 != check.sum() {
		err = fmt.Errorf("the stored snapshot differs from what %s sent", file.store)
	}
	if err != nil {
		store.discard(ctx, file)
		return op.BackupFile{}, err
	}
	// A file that gets its name must get into the report too, even if the run is cancelled meanwhile.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keepTimeout)
	defer cancel()
	return op.BackupFile{
		Host: store.Host, Path: stored.path, Size: check.size, SHA256: stored.sha256, Volatile: stored.volatile,
	}, store.keep(ctx, stored)
}

const keepTimeout = time.Minute

func repack(ctx context.Context, archive Archive, w io.Writer, name string) error {
	sendErr, repackErr := pipe(
		func(w io.Writer) error { return archive.Snapshot(ctx, w) },
		func(r io.Reader) error { return archive.Repack(w, r, name) })
	// Either side's failure makes the other fail too. An archive that ends early is the sender's.
	cutShort := errors.Is(repackErr, io.EOF) || errors.Is(repackErr, io.ErrUnexpectedEOF)
	if cutShort || repackErr == nil {
		return cmp.Or(sendErr, repackErr)
	}
	return repackErr
}

// pipe runs a writer and its reader side by side, until both have ended.
func pipe(write func(io.Writer) error, read func(io.Reader) error) (writeErr, readErr error) {
	reader, writer := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := write(writer)
		_ = writer.Close()
		written <- err
	}()
	readErr = read(reader)
	_ = reader.Close()
	return <-written, readErr
}

// ErrHash is from a snapshot that is not whole.
var ErrHash = errors.New("it does not match etcd's own hash")

// Copy copies a snapshot, and checks it. It returns the size of the database, which etcd's hash follows, and the
// SHA-256 of both.
func Copy(w io.Writer, snapshot io.Reader) (size int64, sum string, err error) {
	check := newChecker()
	if _, err = io.Copy(io.MultiWriter(check, w), snapshot); err == nil {
		err = check.verify()
	}
	if err != nil {
		return 0, "", err
	}
	return check.size - sha256.Size, check.sum(), nil
}

// checker hashes a snapshot, whose last bytes are etcd's own hash of the rest.
type checker struct {
	body hash.Hash
	tail []byte // not hashed yet
	size int64
}

func newChecker() *checker { return &checker{body: sha256.New()} }

func (c *checker) Write(p []byte) (int, error) {
	c.size += int64(len(p))
	c.tail = append(c.tail, p...)
	if excess := len(c.tail) - sha256.Size; excess > 0 {
		c.body.Write(c.tail[:excess])
		c.tail = append(c.tail[:0], c.tail[excess:]...)
	}
	return len(p), nil
}

func (c *checker) verify() error {
	if c.size <= sha256.Size || !bytes.Equal(c.body.Sum(nil), c.tail) {
		return ErrHash
	}
	return nil
}

// sum returns the hash of the whole file. Call it once, after verify.
func (c *checker) sum() string {
	c.body.Write(c.tail)
	return hex.EncodeToString(c.body.Sum(nil))
}
