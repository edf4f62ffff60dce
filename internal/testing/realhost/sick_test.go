//go:build real

package realhost_test

import (
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/testing/realhost"
)

// A sickness strikes a host, and returns what a plan must say of it.
type sickness func(cluster, *realhost.Host) (foreseen string)

func fullDisk(c cluster, h *realhost.Host) string {
	release, err := h.FillDisk()
	c.t.Cleanup(func() { c.must(release()) })
	c.must(err)
	return "is full"
}

func brokenConfiguration(c cluster, h *realhost.Host) string {
	file := "/etc/kubernetes/manifests/etcd.yaml"
	if onK0s() {
		file = "/etc/k0s/k0s.yaml"
	}
	// The end of the file's last block has room even on a full disk.
	c.on(h, `printf '\tdebug: [\n' >>"$1"`, file)
	return file + " cannot be parsed"
}

func noServiceManager(c cluster, h *realhost.Host) string {
	c.must(h.CutOffSystemctl())
	return "Failed to connect to bus"
}

func (c cluster) removeSick(sicknesses []sickness, flags ...string) *realhost.Host {
	c.t.Helper()
	target := c.follower()
	var foreseen []string
	for _, strike := range sicknesses {
		foreseen = append(foreseen, strike(c, target))
	}
	r := c.remove(target, flags...).removed()
	for _, text := range foreseen {
		if !strings.Contains(r.stderr.String(), text) {
			c.t.Errorf("the plan does not say %q\n%s", text, r.process)
		}
	}
	c.isGone(target)
	return target
}

func TestRemoveAndWipeAHostWithEverySickness(t *testing.T) {
	c := newCluster(t)
	c.isWiped(c.removeSick([]sickness{fullDisk, brokenConfiguration, noServiceManager}, "--reset"))
}

func TestRemoveAHostWithOneSickness(t *testing.T) {
	slow(t)
	for name, strike := range map[string]sickness{
		"full disk": fullDisk, "broken configuration": brokenConfiguration, "no service manager": noServiceManager,
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			c.staysOutAfterReboot(c.removeSick([]sickness{strike}))
		})
	}
}
