// Package dependants finds all that would break with one host: kubelets, the API's names and floating
// addresses, settings in the cluster, and the last replicas of volumes. A plan, the doctor, and a run before
// its stop and at its end all ask [Find], about what was [Seen] just then.
//
// It does no I/O and reads no clock.
package dependants

import (
	"slices"

	"github.com/unseat/unseat/internal/model/depend"
)

// Find lists all that depends on the target alone.
func Find(target Target, seen Seen) []depend.Dependant {
	s := newSearch(target, seen)
	if !target.HasAPI {
		return s.lastReplicas()
	}
	found := s.marked(slices.Concat(
		s.published(), s.names(), s.kubelets(), s.unaskedKubelets(), s.joinSettings(),
		s.settings(), s.proxies(), s.strandedAddresses(), s.lastReplicas(),
	))
	return slices.DeleteFunc(found, func(d depend.Dependant) bool { return d.Movable && target.Repointed })
}
