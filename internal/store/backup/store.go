package backup

import (
	"bytes"
	"context"
	_ "embed" // for the shell script
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

//go:embed store.sh
var script string

// A host's folders for backups, the preferred one first. The first two are outside all that a wipe takes.
const (
	usualDir = "/var/backups/unseat"
	// localDir is on a disk where /var is in memory, as on Harvester and Elemental.
	localDir = "/usr/local/var/backups/unseat"
	// dataSubdir is for a host whose data dir is all that it keeps.
	dataSubdir = "unseat-backups"
)

const (
	// headroom stays free beside the snapshot: a full disk under etcd is an outage.
	headroom = 256 << 20
	// overtaken is the exit status of a writer whose partial file another attempt has removed.
	overtaken = 75
)

// Store is the folders for snapshots on one host, or one folder on this machine.
type Store struct {
	Host string
	dirs []string
	// data is the host's data dir. What shares its file system lasts as long as the member does.
	data string
	run  func(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error)
}

// OnHost returns the store of a controller.
func OnHost(host hostinfo.Host, conn *remote.Conn) Store {
	store := Store{Host: host.String(), dirs: []string{usualDir, localDir}, data: host.DataDir}
	if host.DataDir != "" {
		store.dirs = append(store.dirs, path.Join(host.DataDir, dataSubdir))
	}
	store.run = func(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
		return conn.Run(ctx, remote.Script{Text: script, Args: args, Stdin: stdin, Timeout: time.Hour})
	}
	return store
}

// Here returns a store on this machine, which needs no root.
func Here(dir string) Store {
	name, _ := os.Hostname()
	return Store{Host: name, dirs: []string{dir}, run: runHere}
}

func runHere(ctx context.Context, stdin io.Reader, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "sh", append([]string{"-c", script, "sh"}, args...)...)
	var stderr bytes.Buffer
	command.Stdin, command.Stderr = stdin, &stderr
	output, err := command.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.Exited() {
		err = &remote.ExitError{Status: exit.ExitCode(), Stderr: strings.Join(strings.Fields(stderr.String()), " ")}
	}
	return output, err
}

// partial is a snapshot that is on the disk, and not yet verified.
type partial struct {
	// path is the name that it gets if it is kept.
	path     string
	sha256   string
	volatile bool
}

// receive writes a partial file to the best of the folders.
func (s Store) receive(ctx context.Context, n name, size int64, snapshot io.Reader) (partial, error) {
	kilobytes := strconv.FormatInt((size+headroom)>>10, 10)
	args := append([]string{"receive", n.series(), n.String(), kilobytes, s.data}, s.dirs...)
	output, err := s.run(ctx, snapshot, args...)
	if exit, failed := errors.AsType[*remote.ExitError](err); failed && exit.Status != overtaken {
		dir := s.dirs[0]
		if chosen, _, found := strings.Cut(string(output), "\x00"); found {
			dir = chosen
		}
		return partial{}, reason.Of(reason.BackupUnwritable{Host: s.Host, Folder: dir, Error: exit.Stderr})
	}
	dir, rest, _ := strings.Cut(string(output), "\x00")
	medium, rest, _ := strings.Cut(rest, "\x00")
	sum, _, _ := strings.Cut(rest, " ")
	return partial{path: dir + "/" + n.String(), sha256: sum, volatile: medium == "volatile"}, err
}

// keep gives a verified file its name.
func (s Store) keep(ctx context.Context, p partial) error {
	if _, err := s.run(ctx, nil, "keep", p.path); err != nil {
		return fmt.Errorf("keep the snapshot on %s: %w", s.Host, err)
	}
	return nil
}

// discard tidies up after a failure, if it can. The next backup does otherwise.
func (s Store) discard(ctx context.Context, n name) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	var paths []string
	for _, dir := range s.dirs {
		paths = append(paths, dir+"/"+n.String()+".partial")
	}
	_ = s.Delete(ctx, paths)
}

// List returns the cluster's backups in all of the store's folders, the oldest first.
func (s Store) List(ctx context.Context, clusterID raft.ID) ([]Stored, error) {
	output, err := s.run(ctx, nil, append([]string{"list", clusterID.String()}, s.dirs...)...)
	if err != nil {
		return nil, fmt.Errorf("list the backups on %s: %w", s.Host, err)
	}
	return parseListing(strings.Split(string(output), "\x00"), clusterID), nil
}

// Delete deletes files, which may be gone already.
func (s Store) Delete(ctx context.Context, paths []string) error {
	if _, err := s.run(ctx, nil, append([]string{"delete"}, paths...)...); err != nil {
		return fmt.Errorf("delete backups on %s: %w", s.Host, err)
	}
	return nil
}
