package machineapi

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/unseat/unseat/internal/model/k8s"
)

// olderStages are the conditions by which a release before 1.9 shows its stage, the latest stage first:
// one that was skipped half-way stays false.
var olderStages = []struct {
	condition string
	stage     k8s.DeletionStage
}{
	{"PreTerminateDeleteHookSucceeded", k8s.StagePreTerminateHook},
	{"VolumeDetachSucceeded", k8s.StageVolumeDetach},
	{"DrainingSucceeded", k8s.StageDrain},
	{"PreDrainDeleteHookSucceeded", k8s.StagePreDrainHook},
}

func readClusterAPI(m *k8s.Machine, annotations map[string]string, f fields) {
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		switch prefix, name, _ := strings.Cut(key, "/"); prefix {
		case "pre-drain.delete.hook.machine.cluster.x-k8s.io":
			m.Hooks = append(m.Hooks, k8s.MachineHook{
				Stage: k8s.StagePreDrainHook, Name: cmp.Or(name, key), Owner: brief(annotations[key]),
			})
		case "pre-terminate.delete.hook.machine.cluster.x-k8s.io":
			m.Hooks = append(m.Hooks, k8s.MachineHook{
				Stage: k8s.StagePreTerminateHook, Name: cmp.Or(name, key), Owner: brief(annotations[key]),
			})
		}
	}
	_, paused := annotations["cluster.x-k8s.io/paused"]
	m.Paused = m.Paused || paused
	all := f.conditions()
	switch deleting := all.of("Deleting"); {
	case !m.Deleting:
	case !slices.Contains(m.Finalizers, "machine.cluster.x-k8s.io"):
		m.Stage = k8s.StageOtherFinalizer
	case deleting.Status == "True":
		m.Stage, m.StageDetail = k8s.DeletionStage(deleting.Reason), brief(deleting.Message)
	case all.of(olderStages[0].condition).Status == "True":
		m.Stage = k8s.StageInfrastructure
	default:
		m.Stage = k8s.StageNotBegun
		for _, older := range olderStages {
			if shown := all.of(older.condition); shown.Status == "False" {
				m.Stage, m.StageDetail = older.stage, brief(shown.Message)
				break
			}
		}
	}
}

// absorbInfrastructure adds the provider's object, which learns of an instance before the Machine does.
func absorbInfrastructure(m *k8s.Machine, group string, item *unstructured.Unstructured) error {
	m.Infrastructure = &k8s.Infrastructure{Object: objectOf(item), Group: group}
	f, err := fieldsOf(item)
	absorb(m, m.Infrastructure.String(), f)
	for _, each := range f.conditions() {
		if each.Status != "True" && each.Type != "Paused" && each.Type != "Deleting" {
			complain(m, each.Message)
		}
	}
	return err
}
