//go:build lab

package lab_test

import (
	"testing"

	"github.com/unseat/unseat/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func TestSmoke(t *testing.T) {
	l := lab.New(t, lab.Spec{})
	t.Log(l.Objects("cp3"))
	t.Log(l.Members())
	out, err := l.Command("ssh", "-F", "/dev/null", "-i", l.KeyPath(), "-o", "UserKnownHostsFile="+l.KnownHosts(), "root@"+l.Host("cp1").Address().String(), "ps -eo pid,rss,cputimes,args; systemctl cat k0scontroller; cat /proc/[0-9]*/stat | cut -d' ' -f2,14,15").CombinedOutput()
	t.Log(string(out), err)
	t.Log(l.Logs())
}
