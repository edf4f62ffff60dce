package connect

import (
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/protocol"
	"github.com/unseat/unseat/internal/store/rebuild"
)

// transferTimeout lets the largest database that etcd takes cross a link of a few Mbit/s.
const transferTimeout = 6 * time.Hour

// Recover runs a command of a recovery on a survivor.
func (c *Cluster) Recover(ctx context.Context, command fence.RecoveryCommand) (recovering.Report, error) {
	return c.recover(ctx, command, remote.Script{Timeout: time.Hour})
}

func (c *Cluster) recover(
	ctx context.Context, command fence.RecoveryCommand, script remote.Script,
) (report recovering.Report, err error) {
	if script.Text, err = command.Script(); err != nil {
		return report, err
	}
	l, err := c.link(ctx, command.Host)
	if err != nil {
		return report, asRefusal(err)
	}
	output, err := l.conn.Run(ctx, script)
	report, refusal := command.Read(string(output))
	switch {
	case refusal != nil:
		return report, refusal
	case err != nil:
		return report, asRefusal(fmt.Errorf("%s on host %s: %w", command.Action, command.Host, err))
	}
	return report, nil
}

// ReadLog says how far a member's log goes.
func (c *Cluster) ReadLog(ctx context.Context, host hostinfo.Host, segments []string) (recovering.Log, error) {
	return c.memberFiles(host, "member/", segments).Position(ctx)
}

// ReadData reads a member's data, or the copy of it.
func (c *Cluster) ReadData(
	ctx context.Context, host hostinfo.Host, segments []string, copied bool,
) (protocol.Data, error) {
	folder := "member/"
	if copied {
		folder = "copy/"
	}
	read, err := rebuild.OfMember(ctx, c.memberFiles(host, folder, segments))
	return data{read, c}, err
}

func (c *Cluster) memberFiles(host hostinfo.Host, folder string, segments []string) rebuild.Files {
	return rebuild.Files{
		Segments: segments,
		Open:     func(ctx context.Context, name string) io.ReadCloser { return c.download(ctx, host, folder+name) },
	}
}

// download streams a file of a host. The reader may stop before its end.
func (c *Cluster) download(ctx context.Context, host hostinfo.Host, file string) io.ReadCloser {
	command := fence.RecoveryCommand{Action: fence.SendFile, Host: host, File: file}
	packed := piped(func(w io.Writer) error {
		_, err := c.recover(ctx, command, remote.Script{Stdout: w, Timeout: transferTimeout})
		if exit, failed := errors.AsType[*remote.ExitError](err); failed && exit.Status == fence.NoSuchFile {
			err = &fs.PathError{Op: "read", Path: file, Err: fs.ErrNotExist}
		}
		return err
	})
	return piped(func(w io.Writer) error {
		defer packed.Close()
		unpacked, err := gzip.NewReader(packed)
		if err == nil {
			_, err = io.Copy(w, unpacked)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			err = fmt.Errorf("%s has come from host %s only in part", file, host) // no reader may take this for its end
		}
		return err
	})
}

// piped returns a reader of what a function writes, and then of its error. Closing it fails the function's next write.
func piped(write func(io.Writer) error) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() { _ = writer.CloseWithError(write(writer)) }() // it never fails
	return reader
}

// data adds the way to the hosts.
type data struct {
	*rebuild.Data
	cluster *Cluster
}

func (d data) Stage(
	ctx context.Context, command fence.RecoveryCommand, member raft.ID, onCopy bool,
) (report recovering.Report, err error) {
	if command.Data, err = d.For(member, onCopy); err != nil {
		return report, err
	}
	blocks := piped(func(w io.Writer) error { return d.WriteBlocks(w, command.Data.Blocks) })
	report, err = d.cluster.recover(ctx, command, remote.Script{Stdin: blocks, Timeout: transferTimeout})
	return report, cmp.Or(err, blocks.Close())
}
