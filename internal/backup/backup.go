// Package backup streams an etcd snapshot to a file, and keeps the file only if it is whole.
package backup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"time"

	"github.com/unseat/unseat/internal/cluster"
)

// Source is an etcd member.
type Source interface {
	Size(ctx context.Context) (int64, error)
	Snapshot(ctx context.Context, w io.Writer) error
}

// Archive is a source other than etcd. It checks what it streams itself.
type Archive interface {
	Source
	// Format returns the name of its store, and the extension of its files.
	Format() (store, extension string)
}

// Take saves a snapshot of the source, made before member was removed from the cluster. It streams,
// so its memory does not grow with the database.
func Take(ctx context.Context, source Source, store Store, before cluster.Identity, now time.Time) (cluster.BackupFile, error) {
	kind, extension := "etcd", "db"
	archive, checked := source.(Archive)
	if checked {
		kind, extension = archive.Format()
	}
	size, err := source.Size(ctx)
	if err != nil {
		return cluster.BackupFile{}, fmt.Errorf("ask %s for its size: %w", kind, err)
	}
	file := file{
		series:    kind + "-" + before.ClusterID.String(),
		name:      fmt.Sprintf("%s-before-%s", now.UTC().Format("20060102T150405.000Z"), before.MemberID),
		extension: extension,
	}

	reader, writer := io.Pipe()
	check := newChecker()
	streamed := make(chan error, 1)
	go func() {
		err := source.Snapshot(ctx, io.MultiWriter(check, writer))
		if err == nil && !checked {
			err = check.verify()
		}
		_ = writer.Close()
		streamed <- err
	}()
	stored, err := store.receive(ctx, file, size, reader)
	_ = reader.Close()
	if streamErr := <-streamed; err == nil && streamErr != nil {
		err = fmt.Errorf("stream the snapshot: %w", streamErr)
	}
	if err == nil && stored != check.sum() {
		err = fmt.Errorf("the stored snapshot differs from what %s sent", kind)
	}
	if err != nil {
		store.discard(ctx, file)
		return cluster.BackupFile{}, err
	}
	path, err := store.keep(ctx, file)
	return cluster.BackupFile{Host: store.Host, Path: path, Size: check.size, SHA256: stored}, err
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
		return errors.New("it does not match etcd's own hash")
	}
	return nil
}

// sum returns the hash of the whole file. Call it once, after verify.
func (c *checker) sum() string {
	c.body.Write(c.tail)
	return hex.EncodeToString(c.body.Sum(nil))
}
