//go:build real

package realhost_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/testing/realhost"
)

func TestThePrintedProcedureWinsBackALostQuorum(t *testing.T) {
	slow(t)
	c := newCluster(t)
	survivor := c.follower()
	lost := realhost.Without(c.Controllers(), survivor)
	c.unseat("backup", "--backup-dir", t.TempDir()).succeeded()
	c.must(c.Command("kubectl", "create", "configmap", "last-write").Run())
	c.must(survivor.Lead()) // so it knows that this write is committed
	for _, h := range lost {
		c.must(h.PowerOff())
	}

	c.unseat("doctor").says("NoQuorum", "unseat recover")
	c.unseat("backup").succeeded().says(`"quorum": false`)
	c.unseat("recover", lost[0].Name).refused("HostUnreachable", lost[1].Address())
	printed := c.unseat("recover", lost[0].Name, lost[1].Address()).
		refused("Unsupported", "the data to keep is on "+survivor.Name, "Z.db on "+survivor.Name)
	t.Log(printed.Refusal.Next)
	c.followProcedure(printed.Refusal.Next)

	for _, h := range lost {
		c.must(c.Left(h))
	}
	c.hasMembers([]*realhost.Host{survivor})
	c.must(c.Command("kubectl", "get", "configmap", "last-write").Run())
	c.on(survivor, `! grep -qa -e force-new-cluster -e FORCE_NEW_CLUSTER /proc/"$(pgrep -x etcd)"/cmdline \
		/proc/"$(pgrep -x etcd)"/environ`)
	for _, h := range lost {
		c.must(h.Reimage())
		c.unseat("join", h.Address(), "--yes").is("Joined")
		c.hasJoined(h)
	}
}

var onHost = regexp.MustCompile(`^\d+\. On \S+ \((\S+)\), as root`)

// followProcedure runs each command of numbered steps, on the host that its step names.
func (c cluster) followProcedure(steps string) {
	c.t.Helper()
	var h *realhost.Host
	for line := range strings.Lines(steps) {
		switch named := onHost.FindStringSubmatch(line); {
		case named != nil:
			h = c.Hosts[slices.IndexFunc(c.Hosts, func(h *realhost.Host) bool { return h.Address() == named[1] })]
		case strings.HasPrefix(line, "    "):
			c.on(h, `timeout 150 sh -c "$1"`, line)
		case strings.HasPrefix(line, "unseat remove "):
			c.follow(line, "--gone").succeeded()
		}
	}
}
