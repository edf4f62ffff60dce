//go:build lab && tools

package e2e

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// BenchmarkLostQuorum times the whole command that recovers one of two members, with little data and with much, near
// and far, and from a backup.
func BenchmarkLostQuorum(b *testing.B) {
	for _, c := range []struct {
		megabytes  int
		roundTrip  time.Duration
		fromBackup bool
	}{{0, 0, false}, {0, 50 * time.Millisecond, false}, {500, 0, false}, {500, 0, true}} {
		b.Run(fmt.Sprintf("%d MB %s backup=%t", c.megabytes, c.roundTrip, c.fromBackup), func(b *testing.B) {
			for range b.N {
				b.StopTimer()
				s := scene{lab.New(b, lab.Spec{Hosts: lab.Hosts(2)}), b}
				s.addData(c.megabytes)
				args := s.recovery([]string{"cp2"})
				if c.fromBackup {
					args = append(args, "--from-backup", s.unseat("backup", "--backup-dir", b.TempDir()).succeeded().Backup.Path)
					s.sh("cp1", "systemctl stop k0scontroller; rm -r /var/lib/k0s/etcd/member")
				}
				s.must(s.DelaySSH(c.roundTrip))
				s.powerOff("cp2")
				b.StartTimer()
				ended := s.unseat(args...).is(op.Recovered, 0)
				b.StopTimer()
				steps, _, _ := strings.Cut(ended.transcript, "\n{")
				b.Log(steps[max(strings.Index(steps, "StopSurvivors"), 0):])
			}
		})
	}
}

// addData writes values of 10 kB, half of each random, so that gzip cannot make light of them.
func (s scene) addData(megabytes int) {
	client, err := s.Host("cp1").Etcd()
	s.must(err)
	for i := range megabytes {
		var writes []clientv3.Op
		for j := range 100 {
			value := make([]byte, 10_000)
			_, _ = rand.Read(value[:5000]) // it never fails
			writes = append(writes, clientv3.OpPut(fmt.Sprint("/bulk/", i, "/", j), string(value)))
		}
		_, err := client.Txn(s.t.Context()).Then(writes...).Commit()
		s.must(err)
	}
}
