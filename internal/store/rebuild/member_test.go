//go:build lab

package rebuild_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/store/rebuild"
	"github.com/unseat/unseat/internal/testing/lab"
)

// The sandbox has a loopback of its own, so any port is free.
func TestMain(m *testing.M) { lab.Main(m) }

var lastPort atomic.Int32

// member is a real etcd. UNSEAT_TEST_ETCD names the program, to try another version.
type member struct {
	t       testing.TB
	dir     string
	port    int32
	process *exec.Cmd
	client  *clientv3.Client
}

func newMember(t testing.TB) *member {
	m := &member{t: t, dir: t.TempDir(), port: 20000 + lastPort.Add(2)}
	var err error
	m.client, err = clientv3.New(clientv3.Config{Endpoints: []string{m.url(1)}, Logger: zap.NewNop()})
	lab.Must(t, err)
	t.Cleanup(func() {
		m.kill()
		m.client.Close()
		if log := m.log(); t.Failed() {
			t.Log(log[max(len(log)-3000, 0):])
		}
	})
	return m
}

func (m *member) url(offset int32) string { return fmt.Sprint("http://127.0.0.1:", m.port+offset) }
func (m *member) name() string            { return fmt.Sprint("m", m.port) }

func (m *member) log() string {
	text, _ := os.ReadFile(m.dir + "/log") // it may never have started
	return string(text)
}

// start starts it with a member list, which counts only if it has no data.
func (m *member) start(state string, all ...*member) {
	var list []string
	for _, other := range all {
		list = append(list, other.name()+"="+other.url(0))
	}
	m.process = exec.Command(cmp.Or(os.Getenv("UNSEAT_TEST_ETCD"), "etcd"),
		"--name", m.name(), "--data-dir", m.dir+"/data",
		"--listen-peer-urls", m.url(0), "--initial-advertise-peer-urls", m.url(0),
		"--listen-client-urls", m.url(1), "--advertise-client-urls", m.url(1),
		"--initial-cluster", strings.Join(list, ","), "--initial-cluster-state", state,
		// So the last writes are in the log alone.
		"--backend-batch-interval", "1h")
	log, err := os.Create(m.dir + "/log")
	lab.Must(m.t, err)
	defer log.Close()
	m.process.Stderr = log
	lab.Must(m.t, m.process.Start())
}

func (m *member) kill() {
	if m.process != nil {
		_ = m.process.Process.Kill() // it may have ended
		_ = m.process.Wait()
		m.process = nil
	}
}

func (m *member) await(what string, call func(context.Context) error) {
	m.t.Helper()
	lab.Must(m.t, lab.Await(what+" on "+m.name(), call))
}

// keys returns all that a client can see of each key, by a quorum read.
func (m *member) keys() (text string, header raft.Identity, revision int64) {
	m.t.Helper()
	m.await("a read", func(ctx context.Context) error {
		all, err := m.client.Get(ctx, "/", clientv3.WithPrefix())
		if err != nil {
			return err
		}
		header = raft.Identity{ClusterID: raft.ID(all.Header.ClusterId), MemberID: raft.ID(all.Header.MemberId)}
		revision = all.Header.Revision
		for _, pair := range all.Kvs {
			text += fmt.Sprintln(string(pair.Key), string(pair.Value),
				pair.CreateRevision, pair.ModRevision, pair.Version, pair.Lease)
		}
		return nil
	})
	return text, header, revision
}

func (m *member) path(name string) string {
	if strings.HasSuffix(name, ".wal") {
		return m.dir + "/data/member/wal/" + name
	}
	return m.dir + "/data/member/snap/" + name
}

func (m *member) files() rebuild.Files {
	files := rebuild.Files{Open: func(_ context.Context, name string) io.ReadCloser {
		file, err := os.Open(m.path(name))
		if err != nil {
			return io.NopCloser(iotest.ErrReader(err))
		}
		return file
	}}
	paths, _ := filepath.Glob(m.path("*.wal")) // the pattern is valid
	for _, path := range paths {
		files.Segments = append(files.Segments, filepath.Base(path))
	}
	return files
}

func unpack(t testing.TB, packed []byte) []byte {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	lab.Must(t, err)
	content, err := io.ReadAll(reader)
	lab.Must(t, err)
	return content
}

// install puts a new member's files in the place of its own, and returns how many bytes of the database it was sent.
func (m *member) install(data *rebuild.Data, id raft.ID, onCopy bool) (sent int) {
	m.t.Helper()
	files, err := data.For(id, onCopy)
	lab.Must(m.t, err)
	var packed bytes.Buffer
	lab.Must(m.t, data.WriteBlocks(&packed, files.Blocks))
	blocks, database := unpack(m.t, packed.Bytes()), make([]byte, files.Size)
	if sent = len(blocks); onCopy {
		old, err := os.ReadFile(m.path(rebuild.Database))
		lab.Must(m.t, err)
		copy(database, old)
	}
	for _, stretch := range files.Blocks {
		length := min(len(blocks), int(stretch.Count*fence.BlockSize))
		blocks = blocks[copy(database[stretch.First*fence.BlockSize:], blocks[:length]):]
	}
	lab.Must(m.t, cmp.Or(os.RemoveAll(m.dir+"/data"), os.MkdirAll(m.path(""), 0o700),
		os.MkdirAll(filepath.Dir(m.path(".wal")), 0o700), os.WriteFile(m.path(rebuild.Database), database, 0o600)))
	for name, content := range files.Files {
		lab.Must(m.t, os.WriteFile(m.path(name), unpack(m.t, content), 0o600))
	}
	return sent
}
