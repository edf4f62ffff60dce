package machineapi

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unseat/unseat/internal/cluster"
)

// olderStages are the conditions by which a release before 1.9 shows its stage, the latest stage first:
// one that was skipped half-way stays false.
var olderStages = []struct {
	condition string
	stage     cluster.DeletionStage
}{
	{"PreTerminateDeleteHookSucceeded", cluster.StagePreTerminateHook},
	{"VolumeDetachSucceeded", cluster.StageVolumeDetach},
	{"DrainingSucceeded", cluster.StageDrain},
	{"PreDrainDeleteHookSucceeded", cluster.StagePreDrainHook},
}

func readClusterAPI(m *cluster.Machine, annotations map[string]string, f fields) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		switch prefix, name, _ := strings.Cut(key, "/"); prefix {
		case "pre-drain.delete.hook.machine.cluster.x-k8s.io":
			m.Hooks = append(m.Hooks, cluster.MachineHook{Stage: cluster.StagePreDrainHook, Name: cmp.Or(name, key), Owner: brief(annotations[key])})
		case "pre-terminate.delete.hook.machine.cluster.x-k8s.io":
			m.Hooks = append(m.Hooks, cluster.MachineHook{Stage: cluster.StagePreTerminateHook, Name: cmp.Or(name, key), Owner: brief(annotations[key])})
		}
	}
	_, paused := annotations["cluster.x-k8s.io/paused"]
	m.Paused = m.Paused || paused
	all := f.conditions()
	switch deleting := all.of("Deleting"); {
	case !m.Deleting:
	case !slices.Contains(m.Finalizers, "machine.cluster.x-k8s.io"):
		m.Stage = cluster.StageOtherFinalizer
	case deleting.Status == "True":
		m.Stage, m.StageDetail = cluster.DeletionStage(deleting.Reason), brief(deleting.Message)
	case all.of(olderStages[0].condition).Status == "True":
		m.Stage = cluster.StageInfrastructure
	default:
		m.Stage = cluster.StageNotBegun
		for _, older := range olderStages {
			if shown := all.of(older.condition); shown.Status == "False" {
				m.Stage, m.StageDetail = older.stage, brief(shown.Message)
				break
			}
		}
	}
}

// absorbInfrastructure adds the provider's object, which learns of an instance before the Machine does.
func absorbInfrastructure(m *cluster.Machine, group string, item *unstructured.Unstructured) error {
	m.Infrastructure = &cluster.Infrastructure{Object: objectOf(item), Group: group}
	f, err := fieldsOf(item)
	absorb(m, m.Infrastructure.String(), f)
	for _, each := range f.conditions() {
		if each.Status != "True" && each.Type != "Paused" && each.Type != "Deleting" {
			complain(m, each.Message)
		}
	}
	return err
}
