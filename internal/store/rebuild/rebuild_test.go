//go:build lab

package rebuild_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/store/rebuild"
	"github.com/unseat/unseat/internal/testing/lab"
)

// write makes each kind of write that Kubernetes does. Most depend on the revisions of those before.
func (m *member) write(count int, value string) {
	m.t.Helper()
	m.keys()
	ctx, random := m.t.Context(), rand.New(rand.NewPCG(1, 2))
	revisions := map[string]int64{}
	for i := range count {
		key := fmt.Sprint("/key", random.IntN(count/3))
		lease, err := m.client.Grant(ctx, 3600)
		lab.Must(m.t, err)
		change := []clientv3.Op{
			clientv3.OpPut(key, value), clientv3.OpPut(key, fmt.Sprint(i), clientv3.WithLease(lease.ID)), clientv3.OpDelete(key),
		}[random.IntN(3)]
		unchanged := clientv3.Compare(clientv3.ModRevision(key), "=", revisions[key])
		answer, err := m.client.Txn(ctx).If(unchanged).Then(change).Else(clientv3.OpGet(key)).Commit()
		if lab.Must(m.t, err); answer.Succeeded && change.IsPut() {
			revisions[key] = answer.Header.Revision
		} else if answer.Succeeded {
			delete(revisions, key)
		}
		if i%5 == 0 {
			_, err = m.client.Revoke(ctx, lease.ID)
			lab.Must(m.t, err)
		}
	}
}

func found(t *testing.T, data *rebuild.Data, cluster raft.ID, members ...*member) recovering.Founding {
	t.Helper()
	founding := recovering.Founding{ClusterID: cluster, Revision: time.Now().UnixMicro(), Term: uint64(time.Now().Unix())}
	for i, m := range members {
		founding.Members = append(founding.Members,
			raft.Member{ID: raft.ID(0xd1 + i), Name: m.name(), PeerURLs: []string{m.url(0)}})
	}
	lab.Must(t, data.Found(founding))
	return founding
}

func TestTheDataOfAKilledMemberBeginsANewMembership(t *testing.T) {
	t.Parallel()
	source, second, lost, newcomer := newMember(t), newMember(t), newMember(t), newMember(t)
	for _, m := range []*member{source, second, lost} {
		m.start("new", source, second, lost)
	}
	source.write(90, strings.Repeat("x", 50_000))
	source.await("a last write", func(ctx context.Context) error {
		_, err := source.client.Put(ctx, "/last", "write")
		return err
	})
	want, old, revision := source.keys()
	for _, m := range []*member{source, second, lost} {
		m.kill()
	}

	data, err := rebuild.OfMember(t.Context(), source.files())
	lab.Must(t, err)
	defer data.Close()
	if contents := data.Contents(); contents.Revision != revision || len(contents.Members) != 3 {
		t.Errorf("the contents are %+v, want revision %d and three members", contents, revision)
	}
	founding := found(t, data, old.ClusterID, source, second)
	source.install(data, 0xd1, true)
	second.install(data, 0xd2, false)
	source.start("new", source)
	second.start("new", second)
	for i, m := range []*member{source, second} {
		got, identity, revision := m.keys()
		if got != want || revision != founding.Revision || identity.ClusterID != old.ClusterID ||
			identity.MemberID != founding.Members[i].ID {
			t.Fatalf("%v is at revision %d with\n%.2000s\nwant %d with\n%.2000s",
				identity, revision, got, founding.Revision, want)
		}
	}
	answer := <-source.client.Watch(t.Context(), "/last", clientv3.WithRev(revision+1000))
	if !errors.Is(answer.Err(), rpctypes.ErrCompacted) {
		t.Errorf("a watch from a revision of the lost future got %v", answer)
	}

	lost.start("new", lost)
	lost.await("the news of its removal", func(context.Context) error {
		if !strings.Contains(lost.log(), "permanently removed") {
			return errors.New("its log has none")
		}
		return nil
	})
	source.await("a new member", func(ctx context.Context) error {
		_, err := source.client.MemberAddAsLearner(ctx, []string{newcomer.url(0)})
		return err
	})
	newcomer.start("existing", source, second, newcomer)
	newcomer.await("the data", func(ctx context.Context) error {
		got, err := newcomer.client.Get(ctx, "/last", clientv3.WithSerializable())
		if err == nil && got.Count == 0 {
			err = errors.New("it has none")
		}
		return err
	})
	source.kill()
	source.start("new", source)
	if got, _, _ := source.keys(); got != want {
		t.Errorf("after a restart it has\n%.2000s", got)
	}
}

// The survivor was the leader, and has logged a write that no one else has. The data is also large enough to show that
// little of it goes back to its host.
func TestAWriteThatWasNotCommittedIsKept(t *testing.T) {
	t.Parallel()
	survivor, lost := newMember(t), newMember(t)
	survivor.start("new", survivor)
	survivor.write(150, strings.Repeat("x", 200_000))
	_, identity, _ := survivor.keys()
	snapshot, err := survivor.client.Snapshot(t.Context()) // this also writes the database out
	lab.Must(t, err)
	backup, err := io.ReadAll(snapshot)
	lab.Must(t, err)
	_, err = survivor.client.MemberAdd(t.Context(), []string{lost.url(0)})
	lab.Must(t, err)
	before, err := survivor.files().Position(t.Context())
	lab.Must(t, err)
	go survivor.client.Put(t.Context(), "/unanswered", "write") //nolint:errcheck // no answer comes
	survivor.await("the entry", func(ctx context.Context) error {
		if now, err := survivor.files().Position(ctx); err != nil || now.Compare(before) <= 0 {
			return fmt.Errorf("its log ends at %v: %w", now, err)
		}
		return nil
	})
	survivor.kill()

	data, err := rebuild.OfMember(t.Context(), survivor.files())
	lab.Must(t, err)
	defer data.Close()
	if members := data.Contents().Members; len(members) != 2 {
		t.Errorf("the members are %v, want the one that only the log has too", members)
	}
	found(t, data, identity.ClusterID, survivor)
	if sent := survivor.install(data, 0xd1, true); sent > len(backup)/4 {
		t.Errorf("%d bytes were sent for a database of %d", sent, len(backup))
	}
	survivor.start("new", survivor)
	if got, _, _ := survivor.keys(); !strings.Contains(got, "/unanswered write") {
		t.Errorf("the write is missing from\n%.2000s", got)
	}

	restored, _, err := rebuild.OfBackup(io.NopCloser(bytes.NewReader(backup)))
	lab.Must(t, err)
	defer restored.Close()
	found(t, restored, identity.ClusterID, lost)
	lost.install(restored, 0xd1, false)
	lost.start("new", lost)
	if got, _, _ := lost.keys(); strings.Contains(got, "/unanswered") || !strings.Contains(got, "/key1") {
		t.Errorf("from the backup it has\n%.2000s", got)
	}
}

func isDamage(err error) bool {
	_, is := errors.AsType[recovering.Damage](err)
	return is
}

func TestDamageIsFoundAndEndsNoProcess(t *testing.T) {
	t.Parallel()
	m := newMember(t)
	m.start("new", m)
	m.write(90, strings.Repeat("x", 500))
	snapshot, err := m.client.Snapshot(t.Context())
	lab.Must(t, err)
	backup, err := io.ReadAll(snapshot)
	lab.Must(t, err)
	m.write(9, "in the log alone")
	m.kill()
	database, err := os.ReadFile(m.path(rebuild.Database))
	lab.Must(t, err)
	log, err := os.ReadFile(m.path(m.files().Segments[0]))
	lab.Must(t, err)
	log = bytes.TrimRight(log[:1<<20], "\x00")
	read := func(database, log io.Reader) error {
		files := m.files()
		files.Open = func(_ context.Context, name string) io.ReadCloser {
			return io.NopCloser(map[bool]io.Reader{true: database, false: log}[name == rebuild.Database])
		}
		data, err := rebuild.OfMember(t.Context(), files)
		if err == nil {
			data.Close()
		}
		return err
	}
	flipped := func(content []byte, at int) io.Reader {
		content = bytes.Clone(content)
		content[at] ^= 1
		return bytes.NewReader(content)
	}
	whole, dropped := bytes.NewReader, errors.New("the connection has dropped")

	for name, file := range map[string]io.Reader{
		"empty": whole(nil), "cut short": whole(backup[:len(backup)-4096]), "with no hash": whole(database),
		"with a wrong bit": flipped(backup, len(backup)/2), "of text": strings.NewReader(strings.Repeat("text\n", 999)),
	} {
		if _, _, err := rebuild.OfBackup(io.NopCloser(file)); !isDamage(err) {
			t.Errorf("a backup %s gives %v", name, err)
		}
	}
	for name, err := range map[string]error{
		"an empty database":      read(whole(nil), whole(log)),
		"half of a database":     read(whole(database[:len(backup)/2]), whole(log)),
		"a wrong bit in the log": read(whole(database), flipped(log, bytes.Index(log, []byte("xxxx")))),
	} {
		if !isDamage(err) {
			t.Errorf("%s gives %v", name, err)
		}
	}
	if err := read(whole(database), whole(log[:len(log)-9])); err != nil {
		t.Errorf("a torn last write gives %v", err)
	}
	inPart := io.MultiReader(whole(log[:len(log)/2]), iotest.ErrReader(dropped))
	if err := read(whole(database), inPart); !errors.Is(err, dropped) {
		t.Errorf("a log that arrives in part gives %v", err)
	}

	// Some of these hit pages that are free, or a value, which no reader can tell.
	random, noticed := rand.New(rand.NewPCG(3, 4)), 0
	for range 200 {
		spoiled, page := bytes.Clone(database), random.IntN(len(backup)/4096)*4096
		for i := range []int{1, 64, 4096}[random.IntN(3)] {
			spoiled[page+i] = byte(random.IntN(256))
		}
		if err := read(whole(spoiled), whole(log)); isDamage(err) {
			noticed++
		} else if err != nil {
			t.Errorf("damage at %d gives %v", page, err)
		}
	}
	if noticed < 20 {
		t.Errorf("only %d damaged pages were noticed", noticed)
	}
}
