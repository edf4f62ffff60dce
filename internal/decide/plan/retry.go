package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
)

// DoubtFacts returns an error if the facts are worth reading again. If no host answers at all, the fault is likely
// ours, and may pass.
func DoubtFacts(facts observed.Facts) error {
	heard := slices.ContainsFunc(facts.Hosts, func(host hostinfo.Host) bool {
		return host.Reached() || host.Denied || host.Answer == hostinfo.AnsweredTooSlowly
	})
	if heard || len(facts.Hosts) == 0 {
		return nil
	}
	return errors.New(facts.Hosts[0].Problem)
}

// DoubtSnapshot returns an error if the snapshot is worth taking again, since it lacks what should have been there.
func DoubtSnapshot(findings observed.Findings) error {
	running := slices.ContainsFunc(findings.Facts.Hosts, func(host hostinfo.Host) bool { return host.EtcdRunning })
	switch etcd := findings.Snapshot.Etcd; {
	case findings.Request.Recovers():
		// A member that has restarted without a quorum answers nothing, and a recovery reads its files.
	case running && len(etcd.Identities) == 0 && len(etcd.Lapses) == 0:
		return fmt.Errorf("%s ran a moment ago, and answers on no controller of cluster %s",
			etcd.Store(), findings.Request.Cluster)
	case etcd.Quorum && len(etcd.Alarms) == 0 && findings.Snapshot.APIProblem != "":
		return errors.New(findings.Snapshot.APIProblem)
	}
	return nil
}
