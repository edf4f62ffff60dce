package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/remote"
)

const (
	// hostDir is outside every distribution's data dir, so that no reset takes the backups with it.
	hostDir = "/var/backups/unseat"
	// kept is how many snapshots of one cluster stay in one folder.
	kept = 3
	// headroom stays free beside the snapshot: a full disk under etcd is an outage.
	headroom = 256 << 20
)

// Store is a folder for snapshots, on a host or on this machine.
type Store struct {
	Host string
	dir  string
	run  func(ctx context.Context, script string, stdin io.Reader, args ...string) ([]byte, error)
}

// OnHost returns the store of a controller.
func OnHost(name string, conn *remote.Conn) Store {
	return Store{Host: name, dir: hostDir, run: func(ctx context.Context, script string, stdin io.Reader, args ...string) ([]byte, error) {
		return conn.Run(ctx, remote.Script{Text: script, Args: args, Stdin: stdin, Timeout: time.Hour})
	}}
}

// Here returns a store on this machine, which needs no root.
func Here(dir string) Store {
	name, _ := os.Hostname()
	return Store{Host: name, dir: dir, run: func(ctx context.Context, script string, stdin io.Reader, args ...string) ([]byte, error) {
		command := exec.CommandContext(ctx, "sh", append([]string{"-c", script, "sh"}, args...)...)
		var stderr bytes.Buffer
		command.Stdin, command.Stderr = stdin, &stderr
		output, err := command.Output()
		if exit, failed := errors.AsType[*exec.ExitError](err); failed && exit.Exited() {
			err = &remote.ExitError{Status: exit.ExitCode(), Stderr: strings.Join(strings.Fields(stderr.String()), " ")}
		}
		return output, err
	}}
}

// file is a snapshot's name. Within a series, names sort by time.
type file struct{ series, name, extension string }

func (s Store) args(f file, more ...string) []string {
	return append([]string{s.dir, f.series, f.name + "." + f.extension}, more...)
}

const prelude = `set -e; umask 077; dir=$1 series=$1/$2 file=$1/$2-$3
`

// overtaken is the exit status of a writer whose partial file another attempt has removed.
const overtaken = 75

// Earlier partial files go first: their writers were killed, or will fail to keep them.
const receiveScript = prelude + `mkdir -p "$dir"
rm -f "$series"-*.partial
free=$(df -Pk "$dir" | awk 'NR == 2 { print $4 }')
[ "$free" -ge "$4" ] || { echo "it has $((free / 1024)) MiB free, and needs $(($4 / 1024)) MiB" >&2; exit 1; }
cat >"$file.partial"
trap '[ -e "$file.partial" ] || exit 75' EXIT
sync "$file.partial"
if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$file.partial"`

const keepScript = prelude + `mv "$file.partial" "$file"
sync "$dir"
kept=$4
set -- "$series"-*."${file##*.}"
while [ $# -gt "$kept" ]; do [ "$1" = "$file" ] || rm -f "$1"; shift; done
printf %s "$file"`

// receive writes a partial file, and returns the hash of what is on the disk.
func (s Store) receive(ctx context.Context, f file, size int64, snapshot io.Reader) (string, error) {
	output, err := s.run(ctx, receiveScript, snapshot, s.args(f, strconv.FormatInt((size+headroom)>>10, 10))...)
	if exit, failed := errors.AsType[*remote.ExitError](err); failed && exit.Status != overtaken {
		return "", cluster.Refuse(cluster.BackupFailed, "the backup cannot be written to %s on %s: %s", s.dir, s.Host, exit.Stderr).
			Then("Make room there, or choose another place with --backup-dir, or go without with --no-backup.")
	}
	sum, _, _ := strings.Cut(string(output), " ")
	return sum, err
}

// keep gives a verified file its name, and drops the oldest of its series.
func (s Store) keep(ctx context.Context, f file) (string, error) {
	path, err := s.run(ctx, keepScript, nil, s.args(f, strconv.Itoa(kept))...)
	if err != nil {
		return "", fmt.Errorf("keep the snapshot on %s: %w", s.Host, err)
	}
	return string(path), nil
}

// discard tidies up after a failure, if it can. The next backup does otherwise.
func (s Store) discard(ctx context.Context, f file) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	_, _ = s.run(ctx, prelude+`rm -f "$file.partial"`, nil, s.args(f)...)
}
