//go:build lab

package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"go.temporal.io/sdk/client"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

// rig is a lab with a Temporal server of its own, in which a removal can be stopped at any moment.
type rig struct {
	scene
	clusters string // the workers' folder
	server   *server
	temporal client.Client
}

// newRigScene starts a lab whose first two hosts have API servers, and whose disks can be filled.
func newRigScene(t *testing.T, members int) scene {
	t.Helper()
	hosts := lab.Hosts(members)
	hosts[0].APIServer, hosts[1].APIServer = true, true
	for i := range hosts {
		hosts[i].OwnDisk = true
	}
	return newScene(t, lab.Spec{Hosts: hosts})
}

// runInRig runs a subtest in the same lab, with a new server.
func (s scene) runInRig(name string, test func(*rig)) {
	s.t.Helper()
	s.run(name, func(s scene) {
		clusters, server := s.t.TempDir(), startServer(s.t)
		s.must(os.Symlink(s.Inventory(), filepath.Join(clusters, "lab.yaml")))
		test(&rig{s, clusters, server, dialTemporal(s.t, server.address(), client.DefaultNamespace)})
	})
}

// repairLater undoes a fault after a while, unless the result is called sooner. That waits for it.
func (r *rig) repairLater(after time.Duration, undo func() error) (repair func()) {
	now, done := make(chan struct{}), make(chan error, 1)
	go func() {
		select {
		case <-now:
		case <-time.After(after):
		}
		done <- undo()
	}()
	return func() {
		r.t.Helper()
		close(now)
		r.must(<-done)
	}
}

// cutSSH drops every SSH connection, and refuses new ones for a while.
func (r *rig) cutSSH(outage time.Duration) (repair func()) {
	r.t.Helper()
	hosts := r.Hosts()
	for _, host := range hosts {
		r.must(host.CutSSH())
	}
	return r.repairLater(outage, func() (err error) {
		for _, host := range hosts {
			err = errors.Join(err, host.RestoreSSH())
		}
		return err
	})
}

// endOf names how a run ended.
func endOf(result op.Result) string {
	switch {
	case result.Refusal != nil:
		return string(result.Refusal.Code)
	case result.Outcome == "":
		return "terminated"
	}
	return string(result.Outcome)
}

// needsWayOut reports whether a result tells the operator that there is something left to do.
func needsWayOut(result op.Result) bool {
	return slices.Contains([]string{
		"terminated", string(codes.UndoFailed), string(codes.LeaveUnknown), string(codes.WorkLeft),
	}, endOf(result))
}

// takeWayOut does what the docs say, from a machine that knows nothing of the run.
func (r *rig) takeWayOut(host string, restore bool) (removed bool) {
	r.t.Helper()
	if hold := r.claim().Hold; restore && slices.Contains(r.members(), r.id(host)) &&
		(hold == nil || hold.Phase() != claims.Leaving) {
		r.unseat("restore", host).succeeded()
		return false
	}
	finish := func() ending { return r.remove(host, "--member-id", r.id(host).String()) }
	ended := finish()
	// On a starved machine a step can miss every heartbeat. The result then says to run it again.
	if ended.Refusal != nil && ended.Refusal.Code == codes.Failed {
		ended = finish()
	}
	ended.succeeded()
	return true
}

// awaitOthers waits until every member but one serves.
func (r *rig) awaitOthers(but ...string) {
	r.t.Helper()
	for _, host := range r.Hosts() {
		if !slices.Contains(but, host.Name()) {
			r.must(host.AwaitReady())
		}
	}
}

// rejoinAll gives each host that was removed a new member.
func (s scene) rejoinAll() {
	s.t.Helper()
	for _, host := range s.Hosts() {
		if !slices.Contains(s.members(), s.id(host.Name())) {
			_, err := s.Join(host.Spec())
			s.must(err)
		}
	}
}
