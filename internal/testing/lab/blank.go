//go:build linux

package lab

import (
	"errors"
	"fmt"
	"os/exec"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// AddBlank boots a host that has nothing of the cluster but an entry in the inventory, and in a k0s lab the program.
// A host of the same Name is re-imaged. It has an API server once it has joined; [Host.AwaitJoined] waits for that.
func (l *Lab) AddBlank(spec HostSpec) (*Host, error) {
	spec.APIServer = true
	h, err := l.blankHost(spec)
	if err != nil {
		return nil, err
	}
	if l.spec.Flavour == K0s {
		if err := errors.Join(h.install(l.cluster, nil), h.AllowRejoin()); err != nil {
			return nil, err
		}
		f := h.files()
		f.remove(h.Spec().DataDir, "/etc/k0s", guest.UnitDir+"/"+h.Service(), guest.WantsDir+"/"+h.Service())
		err = f.err
	}
	return h, errors.Join(err, h.PowerOn())
}

// AllowRejoin lets a k0s controller be joined again after a wipe. It puts aside what real k0s makes or unpacks at its
// first start, which the stand-in cannot. The keys that all controllers share must come with the join.
func (h *Host) AllowRejoin() error {
	const script = `rm -rf "$2" && mkdir "$2" && cd "$1" && cp -a bin pki kubelet* "$2" 2>/dev/null
cd "$2/pki" && rm ca.* sa.* etcd/ca.*`
	cmd := exec.Command("sh", "-c", script, "sh", h.Path(h.Spec().DataDir), h.Path(guest.FirstStartDir))
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("put the files of %s aside: %w: %s", h.Name(), err, output)
	}
	return nil
}

// AwaitJoined is [Host.AwaitReady] for a host whose member someone else has added.
func (h *Host) AwaitJoined() error {
	if err := h.learnMemberID(); err != nil {
		return err
	}
	return h.AwaitReady()
}
