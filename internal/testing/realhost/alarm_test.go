//go:build real

package realhost_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/testing/realhost"
)

// raiseAlarm raises an alarm for a host's own member.
func (c cluster) raiseAlarm(host *realhost.Host, kind string) {
	c.t.Helper()
	c.on(host, fmt.Sprintf(`cd /var/lib/k0s/pki
		call() {
			curl -fsS --cacert etcd/ca.crt --cert apiserver-etcd-client.crt --key apiserver-etcd-client.key \
				"https://127.0.0.1:2379/v3/maintenance/$1" -d "$2"
		}
		id=$(call status {} | sed 's/.*"member_id":"\([0-9]*\)".*/\1/')
		call alarm '{"action":"ACTIVATE","alarm":"%s","memberID":"'"$id"'"}'`, kind))
}

func TestTheAdviceOnAFullEtcdAndTheRemovalOfACorruptMember(t *testing.T) {
	onlyOnK0s(t)
	c := newCluster(t)
	target := c.follower()
	c.raiseAlarm(target, "NOSPACE")
	for line := range strings.Lines(c.remove(target).refused("AlarmActive", "curl ").Refusal.Next) {
		if strings.HasPrefix(line, "curl ") {
			c.on(target, line)
		}
	}
	w := c.deploy(c.otherThan(target))
	c.raiseAlarm(target, "CORRUPT")

	c.remove(target).removed()

	c.isGone(target)
	w.isWell(target)
}
