package dqlite

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"time"

	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/reason"
)

// Format says what Snapshot streams.
func (c *Client) Format() (store, extension string) { return "dqlite", "tar.gz" }

// Snapshot streams the distribution's own backup to w, as it comes.
func (c *Client) Snapshot(ctx context.Context, w io.Writer) error {
	_, err := c.Host.Run(ctx, remote.Script{Text: c.Backup, Stdout: w, Timeout: time.Hour})
	return err
}

// Repack copies a snapshot for a file of the given name, and fails unless a restore would find keys in it.
//
// `microk8s dbctl restore NAME.tar.gz` reads NAME/0.key and NAME/0.data, then 1, and so on. If the
// first is missing, it restores nothing and reports success. So does the backup of some clusters.
func (c *Client) Repack(w io.Writer, snapshot io.Reader, name string) error {
	unzipped, err := gzip.NewReader(snapshot)
	if err != nil {
		return fmt.Errorf("read the archive: %w", err)
	}
	zipped := gzip.NewWriter(w)
	in, out := tar.NewReader(unzipped), tar.NewWriter(zipped)
	sizes := map[string]int64{}
	for {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return fmt.Errorf("read the archive: %w", err)
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		file := path.Base(header.Name)
		sizes[file] = header.Size
		renamed := tar.Header{Name: name + "/" + file, Size: header.Size, Mode: 0o600, ModTime: header.ModTime}
		if err := out.WriteHeader(&renamed); err != nil {
			return err
		}
		if _, err := io.Copy(out, in); err != nil {
			return fmt.Errorf("copy the archive: %w", err)
		}
	}
	// gzip's checksum comes after the end of the tar.
	if _, err := io.Copy(io.Discard, unzipped); err != nil {
		return fmt.Errorf("read the archive: %w", err)
	}
	if _, hasValue := sizes["0.data"]; sizes["0.key"] == 0 || !hasValue {
		return reason.Of(reason.BackupEmpty{Address: c.Address})
	}
	return errors.Join(out.Close(), zipped.Close())
}
