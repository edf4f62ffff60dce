//go:build linux

package lab

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/util/connrotation"

	"github.com/unseat/unseat/internal/testing/lab/sandbox"
)

// Lab is one cluster on a network of its own. Its methods may be called from any goroutine, but a
// host takes one change of power, address or image at a time.
type Lab struct {
	spec     Spec
	number   byte // the third number of every address
	dir      string
	programs map[string]string
	cluster  *authorities
	operator
	kubeClients

	mu    sync.Mutex
	hosts []*Host
}

// Start returns a lab once every member serves and every object exists. The program must be in a
// sandbox (see [Main]). A lab that is never closed ends with the program.
func Start(spec Spec) (*Lab, error) {
	spec, err := spec.withDefaults()
	if err != nil {
		return nil, err
	}
	l := &Lab{spec: spec, cluster: newAuthorities()}
	if spec.Flavour.oneCA {
		l.cluster.etcd, l.cluster.etcdClient = l.cluster.kubernetes, l.cluster.admin
	}
	l.dialer = connrotation.NewDialer(l.dialAPIServer)
	if err := l.reserve(); err != nil {
		return nil, err
	}
	if err := l.start(); err != nil {
		return nil, errors.Join(fmt.Errorf("start lab: %w\n%s", err, l.Logs()), l.Close())
	}
	return l, nil
}

// reserve takes a subnet by making the folder of its number, which settles races between programs too.
func (l *Lab) reserve() error {
	parent, err := sandbox.Dir()
	if err != nil {
		return err
	}
	for l.number = 1; l.number < 255; l.number++ {
		l.dir = filepath.Join(parent, strconv.Itoa(int(l.number)))
		if err = os.Mkdir(l.dir, 0o755); !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return err
}

func (l *Lab) start() (err error) {
	if err := l.createBridge(); err != nil {
		return err
	}
	if l.programs, err = findPrograms(l.spec); err != nil {
		return err
	}
	if err := l.createOperator(); err != nil {
		return err
	}
	for _, spec := range l.spec.Hosts {
		if _, err := l.addHost(spec); err != nil {
			return err
		}
	}
	if err := errors.Join(l.publish(), l.connectKube()); err != nil {
		return err
	}

	controllers := l.controllers()
	if err := l.store().found(controllers); err != nil {
		return err
	}
	if prepare := l.spec.Flavour.prepare; prepare != nil && !l.spec.NoKubernetes {
		if err := prepare(l); err != nil {
			return err
		}
	}
	if err := each(l.Hosts(), (*Host).AwaitReady); err != nil {
		return err
	}
	return l.MoveLeader(controllers[0]) // last, since the start of the API servers can cause an election
}

// found starts the members one by one, on a network that is
// already whole: a new one waits a second for each peer that neither answers nor refuses.
func (l etcdStore) found(controllers []*Host) error {
	holds := make([]*Hold, len(l.Hosts()))
	err := each(l.Hosts(), func(h *Host) (err error) {
		if err := errors.Join(h.writeImage(), h.install(l.cluster, foundingFlags(l.cluster, h, controllers))); err != nil {
			return err
		}
		if h.Spec().hasMember() {
			holds[h.index-1], err = h.Hold(l.spec.Flavour.command)
		}
		return errors.Join(err, h.PowerOn())
	})
	if err != nil {
		return err
	}
	for _, h := range controllers {
		if err := holds[h.index-1].Release(); err != nil {
			return err
		}
		err := Await("etcd to start on "+h.Name(), func(context.Context) error {
			_, err := os.Stat(h.Path(h.EtcdDir() + "/member/wal"))
			return err
		})
		if err != nil {
			return err
		}
	}
	return each(controllers, (*Host).learnMemberID)
}

// Close powers every host off and deletes the lab.
func (l *Lab) Close() error {
	err := each(l.Hosts(), func(h *Host) error {
		defer h.unmountOwn("/")
		h.closeEtcd()
		return h.PowerOff()
	})
	return errors.Join(err, ip("link delete "+l.bridge()), os.RemoveAll(l.dir))
}

// Hosts returns every host that the lab ever had, oldest first.
func (l *Lab) Hosts() []*Host {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.hosts)
}

// Host returns the host of that name. An unknown name is a mistake in the caller, and panics.
func (l *Lab) Host(name string) *Host {
	h := l.find(name)
	if h == nil {
		panic("the lab has no host " + name)
	}
	return h
}

// Address returns the address in the lab's subnet that ends in octet.
func (l *Lab) Address(octet byte) netip.Addr {
	return netip.AddrFrom4([4]byte{10, 77, l.number, octet})
}

func (l *Lab) find(name string) *Host {
	for _, h := range l.Hosts() {
		if h.Name() == name {
			return h
		}
	}
	return nil
}

func (l *Lab) controllers() []*Host {
	return slices.DeleteFunc(l.Hosts(), func(h *Host) bool { return !h.Spec().hasMember() })
}

// addHost makes a host that is off and has no files yet.
func (l *Lab) addHost(spec HostSpec) (*Host, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if slices.ContainsFunc(l.hosts, func(h *Host) bool { return h.Name() == spec.Name }) {
		return nil, fmt.Errorf("two hosts are named %s", spec.Name)
	}
	h := &Host{lab: l, index: len(l.hosts) + 1, hostKey: newSSHKey()}
	h.root = filepath.Join(l.dir, "host"+strconv.Itoa(h.index))
	if err := h.respecify(spec, l.Address(byte(10+h.index))); err != nil {
		return nil, err
	}
	l.hosts = append(l.hosts, h)
	return h, errors.Join(h.mountOwnDisk(), h.TrustHostKey())
}

// each runs work for all hosts at once.
func each(hosts []*Host, work func(*Host) error) error {
	var group errgroup.Group
	for _, h := range hosts {
		group.Go(func() error { return work(h) })
	}
	return group.Wait()
}
