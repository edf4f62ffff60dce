//go:build real

package realhost_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"testing"

	"github.com/unseat/unseat/internal/testing/lab"
	"github.com/unseat/unseat/internal/testing/realhost"
)

// The Makefile sets these from its variables.
var (
	k0sBinary      = os.Getenv("UNSEAT_REAL_K0S")
	k0sctlBinary   = os.Getenv("UNSEAT_REAL_K0SCTL")
	kubeVIPBinary  = os.Getenv("UNSEAT_REAL_KUBE_VIP")
	unseatBinary   = cmp.Or(os.Getenv("UNSEAT_REAL_UNSEAT"), "unseat")
	baselineBinary = os.Getenv("UNSEAT_REAL_BASELINE")
)

func TestMain(m *testing.M) {
	os.Exit(realhost.Run(func() int {
		status := m.Run()
		if running != nil {
			if err := running.PowerOff(); err != nil {
				fmt.Fprintln(os.Stderr, err)
				return 1
			}
		}
		return status
	}))
}

// savedCluster is made once, and restored for each test that does not find it as it was made.
type savedCluster struct {
	*realhost.Cluster
	noBalancer bool
	failure    error
	unchanged  bool
}

var (
	balanced   = &savedCluster{}
	unbalanced = &savedCluster{noBalancer: true}
	byK0sctl   = &savedCluster{}
	running    *savedCluster
)

func (s *savedCluster) prepare() error {
	if running != nil && running != s {
		if err := running.PowerOff(); err != nil {
			return err
		}
		running.unchanged = false
	}
	if s.Cluster == nil && s.failure == nil {
		s.failure = s.create()
	}
	if s.Cluster != nil {
		running = s
	}
	if s.failure != nil || s.unchanged {
		return s.failure
	}
	return s.Restore()
}

func (s *savedCluster) create() (err error) {
	spec := realhost.Spec{Distribution: realhost.Kubeadm(), NoBalancer: s.noBalancer}
	if s == byK0sctl {
		spec.Distribution = realhost.K0sByK0sctl(k0sBinary, k0sctlBinary)
	} else if onK0s() {
		spec.Distribution = realhost.K0s(k0sBinary)
	}
	if s.Cluster, err = realhost.Start(spec); err != nil {
		return err
	}
	return s.Save()
}

// cluster is a healthy cluster in the hands of one test.
type cluster struct {
	*savedCluster
	t testing.TB
}

// newCluster returns the cluster with a floating address.
func newCluster(t testing.TB) cluster { return take(t, balanced) }

func take(t testing.TB, s *savedCluster) cluster {
	t.Helper()
	t.Cleanup(func() {
		if t.Failed() && s.Cluster != nil {
			t.Log(s.Journals())
		}
	})
	err := s.prepare()
	s.unchanged = false
	lab.Must(t, err)
	return cluster{s, t}
}

// handOn spares the next test a restore. A test calls it last, when it has put back all that it changed.
func (c cluster) handOn() { c.unchanged = !c.t.Failed() }

func onK0s() bool { return k0sBinary != "" }

func onlyOnK0s(t testing.TB) {
	t.Helper()
	if !onK0s() {
		t.Skip("this is about k0s: run make test-k0s K0S=PATH")
	}
}

func onlyOnKubeadm(t testing.TB) {
	t.Helper()
	if onK0s() {
		t.Skip("this is about kubeadm: run make test-real")
	}
}

func slow(t testing.TB) {
	t.Helper()
	if os.Getenv("UNSEAT_TEST_FULL") == "" {
		t.Skip("this is one of the long cases: set UNSEAT_TEST_FULL=1")
	}
}

// slowOnKubeadm keeps a test out of CI, which runs kubeadm, and in every run on k0s.
func slowOnKubeadm(t testing.TB) {
	t.Helper()
	if !onK0s() {
		slow(t)
	}
}

func (c cluster) must(err error) {
	c.t.Helper()
	lab.Must(c.t, err)
}

func (c cluster) await(what string, check func(context.Context) error) {
	c.t.Helper()
	c.must(lab.Await(what, check))
}

// on runs a shell text as root on a host, and returns what it printed.
func (c cluster) on(h *realhost.Host, text string, args ...string) string {
	c.t.Helper()
	printed, err := h.Run(text, args...)
	c.must(err)
	return printed
}

// awaitOn waits until a shell text succeeds on a host.
func (c cluster) awaitOn(h *realhost.Host, text string, args ...string) {
	c.t.Helper()
	c.await(fmt.Sprintf("%q on %s", text, h), func(context.Context) error {
		_, err := h.Run(text, args...)
		return err
	})
}

// holder returns the controller that has the floating address.
func (c cluster) holder() *realhost.Host {
	c.t.Helper()
	holder, err := c.AddressHolder()
	c.must(err)
	return holder
}

// follower returns a controller that neither leads etcd nor has the floating address.
func (c cluster) follower() *realhost.Host {
	c.t.Helper()
	holder := c.holder()
	c.must(holder.Lead())
	// Never cp1, which alone was installed without a token.
	others := realhost.Without(c.Controllers(), holder)
	return others[len(others)-1]
}

// otherThan returns a controller that is not the target.
func (c cluster) otherThan(target *realhost.Host) *realhost.Host {
	return realhost.Without(c.Controllers(), target)[0]
}

func (c cluster) useKubeVIP() { c.must(c.UseKubeVIP(kubeVIPBinary)) }

func needKubeVIP(t testing.TB) {
	t.Helper()
	onlyOnKubeadm(t)
	if kubeVIPBinary == "" {
		t.Skip("this needs a kube-vip binary: add KUBE_VIP=PATH to the make command")
	}
}
