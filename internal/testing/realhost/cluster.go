//go:build linux

package realhost

import (
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/kubernetes"

	"github.com/unseat/unseat/internal/testing/lab/sandbox"
)

// rootVariable names the Debian root that the hosts boot from.
const rootVariable = "UNSEAT_REAL_ROOT"

// Spec says what cluster to make.
type Spec struct {
	Distribution Distribution
	// NoBalancer leaves out keepalived and the floating address. The other hosts then join through cp1.
	NoBalancer bool
}

// Cluster is the controllers cp1, cp2 and cp3, and the worker w1. The spares cp4, cp5 and cp6 are off.
type Cluster struct {
	Spec
	Hosts []*Host
	// Kube is an administrator's client. It asks whichever API server listens, and not the floating address.
	Kube kubernetes.Interface
	// KubernetesVersion is that of the kubelet, as in v1.34.3.
	KubernetesVersion string

	founders, spares []*Host
	savedKnownHosts  []byte

	dir        string
	debianRoot string
	adminTLS   *tls.Config
}

// Start boots the hosts, has the distribution make a cluster of them, and waits until it is ready.
// If it returns a cluster with its error, the hosts are still there to be looked at.
func Start(spec Spec) (*Cluster, error) {
	c, err := newCluster(spec)
	if err != nil {
		return nil, err
	}
	for _, step := range []func() error{
		c.buildNodeImages,
		c.buildProgramLayer,
		c.createOperator,
		func() error { return each(c.Hosts, (*Host).create) },
		func() error { return each(c.Hosts, (*Host).trustHostKey) },
		func() error { return spec.Distribution.install(c) },
		c.connect,
		c.AwaitReady,
	} {
		if err := step(); err != nil {
			return c, err
		}
	}
	return c, nil
}

func newCluster(spec Spec) (*Cluster, error) {
	c := &Cluster{Spec: spec, debianRoot: os.Getenv(rootVariable)}
	if c.debianRoot == "" {
		return nil, fmt.Errorf("set %s to the Debian root that `make real-tools` makes", rootVariable)
	}
	kubelet, err := findProgram("kubelet")
	if err != nil {
		return nil, err
	}
	version, err := output(exec.Command(kubelet, "--version"))
	if err != nil {
		return nil, err
	}
	c.KubernetesVersion = strings.TrimPrefix(version, "Kubernetes ")
	for i, name := range append([]string{"cp1", "cp2", "cp3", "w1"}, spareNames...) {
		c.Hosts = append(c.Hosts, &Host{Cluster: c, Name: name, Controller: name != "w1", number: i + 1})
	}
	founders := len(c.Hosts) - len(spareNames)
	c.founders, c.spares = c.Hosts[:founders], c.Hosts[founders:]
	c.Hosts = slices.Clone(c.founders)
	scratch, err := sandbox.Dir()
	if err != nil {
		return nil, err
	}
	c.dir, err = os.MkdirTemp(scratch, spec.Distribution.Name)
	return c, err
}

func (c *Cluster) disks() string { return filepath.Join(c.dir, "disks") }

// programLayer lies over the Debian root on every host, and has the distribution's programs.
func (c *Cluster) programLayer() string { return filepath.Join(c.dir, "programs") }

func (c *Cluster) buildProgramLayer() error {
	for target, name := range c.Distribution.programs {
		program, err := findProgram(name)
		if err != nil {
			return err
		}
		target = filepath.Join(c.programLayer(), target)
		if _, err := output(exec.Command("install", "-D", program, target)); err != nil {
			return err
		}
	}
	return nil
}

// create writes the host's own files, and boots it for the first time.
func (h *Host) create() error {
	root := filepath.Join(h.disk(), "upper")
	for _, tree := range []string{"common", h.Cluster.Distribution.Name} {
		if err := renderTree(tree, root, h); err != nil {
			return err
		}
	}
	if err := runScript("prepare-disk", root); err != nil {
		return err
	}
	if err := h.PowerOn(); err != nil {
		return err
	}
	return h.admitOperator()
}

// Close powers the hosts off and deletes their disks.
func (c *Cluster) Close() error {
	return errors.Join(c.PowerOff(), os.RemoveAll(c.dir))
}

// PowerOff powers off every host, after which another cluster can start.
func (c *Cluster) PowerOff() error { return each(c.Machines(), (*Host).PowerOff) }

// Host returns the host of that name, or nil.
func (c *Cluster) Host(name string) *Host {
	if i := slices.IndexFunc(c.Machines(), func(h *Host) bool { return h.Name == name }); i >= 0 {
		return c.Machines()[i]
	}
	return nil
}

// Controllers returns the hosts that were installed as controllers.
func (c *Cluster) Controllers() []*Host {
	return slices.DeleteFunc(slices.Clone(c.Hosts), func(h *Host) bool { return !h.Controller })
}

// Worker returns the host that is no controller.
func (c *Cluster) Worker() *Host { return c.Host("w1") }

// APIAddress returns the address through which hosts join the cluster.
func (c *Cluster) APIAddress() string {
	if c.NoBalancer {
		return c.founders[0].Address()
	}
	return FloatingAddress
}

// Without returns the hosts other than those given.
func Without(hosts []*Host, others ...*Host) []*Host {
	return slices.DeleteFunc(slices.Clone(hosts), func(h *Host) bool { return slices.Contains(others, h) })
}

// each acts on all the hosts at once.
func each(hosts []*Host, act func(*Host) error) error {
	var group errgroup.Group
	for _, h := range hosts {
		group.Go(func() error { return act(h) })
	}
	return group.Wait()
}

// Journals returns the end of each host's journal.
func (c *Cluster) Journals() string {
	var text strings.Builder
	for _, h := range slices.DeleteFunc(c.Machines(), func(h *Host) bool { return !h.On() }) {
		journal, err := h.Run("journalctl --no-pager --lines 40 | cut -c 1-300")
		if err != nil {
			journal = err.Error()
		}
		fmt.Fprintf(&text, "--- the journal of %s\n%s\n", h, journal)
	}
	return text.String()
}
