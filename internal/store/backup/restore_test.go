//go:build lab

package backup_test

import (
	"context"
	"fmt"
	"os"
	"testing"

	"go.etcd.io/etcd/etcdutl/v3/snapshot"
	"go.uber.org/zap"

	"github.com/unseat/unseat/internal/store/backup"
	"github.com/unseat/unseat/internal/store/etcd"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

// TestEtcdRestoresASnapshot runs the code of `etcdutl snapshot restore`, hash check and all, and starts a
// member on the result.
func TestEtcdRestoresASnapshot(t *testing.T) {
	host := lab.New(t, lab.Spec{Hosts: lab.Hosts(1), NoKubernetes: true}).Host("cp1")
	keys, err := host.Etcd()
	lab.Must(t, err)
	run := func(command string) {
		_, err := host.Run(command)
		lab.Must(t, err)
	}
	pki := func(name string) []byte {
		content, err := os.ReadFile(host.Path("/var/lib/k0s/pki/" + name))
		lab.Must(t, err)
		return content
	}
	source, err := etcd.New(etcd.Config{
		Address: "127.0.0.1:2379", Dial: host.Dial,
		CA: pki("etcd/ca.crt"), Cert: pki("apiserver-etcd-client.crt"), Key: pki("apiserver-etcd-client.key"),
	})
	lab.Must(t, err)
	defer source.Close()

	_, err = keys.Put(t.Context(), "/greeting", "before")
	lab.Must(t, err)
	file, err := backup.Take(t.Context(), source, backup.Here(t.TempDir()), member, noon)
	lab.Must(t, err)
	_, err = keys.Put(t.Context(), "/greeting", "after")
	lab.Must(t, err)

	run("systemctl stop k0scontroller && mv " + host.EtcdDir() + " " + host.EtcdDir() + ".old")
	peer := fmt.Sprintf("https://%s:2380", host.Address())
	lab.Must(t, snapshot.NewV3(zap.NewNop()).Restore(snapshot.RestoreConfig{
		SnapshotPath: file.Path, OutputDataDir: host.Path(host.EtcdDir()),
		Name: "cp1", PeerURLs: []string{peer}, InitialCluster: "cp1=" + peer,
		RevisionBump: 1_000_000_000, MarkCompacted: true,
	}))
	run("systemctl start k0scontroller")
	lab.Must(t, lab.Await("the restored value", func(ctx context.Context) error {
		got, err := keys.Get(ctx, "/greeting")
		if err == nil && (len(got.Kvs) != 1 || string(got.Kvs[0].Value) != "before") {
			t.Fatalf("the restored member has %v", got.Kvs)
		}
		return err
	}))
}
