package machineapi

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/decide/machine"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
)

func conditionsSaying(status string, messages []string) string {
	var list []string
	for i, message := range messages {
		list = append(list, fmt.Sprintf("{type: Step%d, status: %q, message: %q}", i, status, message))
	}
	return "conditions: [" + strings.Join(list, ", ") + "]"
}

func numbered(count int, format string) (messages []string) {
	for i := range count {
		messages = append(messages, fmt.Sprintf(format, i))
	}
	return messages
}

// machinesSaying returns a Machine for each place in which a provider keeps a list of errors.
func machinesSaying(t *testing.T, messages []string) map[string]k8s.Machine {
	t.Helper()
	withInfrastructure := read(t, k8s.ClusterAPI, "status: {}")
	infrastructure := parse(t, "status: {"+conditionsSaying("False", messages)+"}")
	if err := absorbInfrastructure(&withInfrastructure, "infrastructure.cluster.x-k8s.io", infrastructure); err != nil {
		t.Fatal(err)
	}
	openShift := func(status string) k8s.Machine {
		return read(t, k8s.OpenShiftAPI, "status: {providerStatus: {"+conditionsSaying(status, messages)+"}}")
	}
	return map[string]k8s.Machine{
		"Cluster API": withInfrastructure, "OpenShift": openShift("False"), "OpenShift, undecided": openShift("Unknown"),
	}
}

func TestEveryErrorOfAProviderIsJudgedWhole(t *testing.T) {
	const lasting, blind = "zone %d not found", "the call was unauthorized"
	padding := strings.Repeat("é", 5000)
	for name, errors := range map[string]struct {
		messages []string
		quoted   string
	}{
		"the fifth of five":           {append(numbered(4, lasting), blind), blind},
		"the last of hundreds":        {append(numbered(300, lasting), blind), blind},
		"the end of a long one":       {[]string{"zone not found " + padding + blind}, blind},
		"the middle of a long one":    {[]string{"zone not found " + padding + blind + padding}, blind},
		"long ones that begin alike":  {[]string{"not found" + padding, "not found" + padding + blind}, blind},
		"a number that a cut changes": {[]string{strings.Repeat("x", 590) + " Error 4041"}, "xxx"},
	} {
		for api, m := range machinesSaying(t, errors.messages) {
			m.Namespace = "ns"
			request := op.Request{Machines: []string{"ns/m"}, Release: true}
			_, why := machine.PlanRelease(request, k8s.MachineSurvey{Machines: []k8s.Machine{m}})
			refusal := explain.Writer{}.Refusal(why)
			if refusal == nil || refusal.Code != codes.InstanceUnknown {
				t.Errorf("%s, %s: got %v, want %s", name, api, refusal, codes.InstanceUnknown)
				continue
			}
			evidence := strings.Join(refusal.Evidence, "\n")
			if !strings.Contains(evidence, errors.quoted) || len(evidence) > 4000 {
				t.Errorf("%s, %s: want brief evidence with %q, got %s", name, api, errors.quoted, evidence)
			}
		}
	}
}

func TestALastingErrorCountsWhereverItIs(t *testing.T) {
	waiting := numbered(4, "step %d is waiting")
	for _, last := range []string{"zone not found", strings.Repeat("x", 5000) + " zone not found"} {
		for api, m := range machinesSaying(t, append(slices.Clone(waiting), last)) {
			if got, _ := machine.InstanceOf(m); got != k8s.InstanceNever {
				t.Errorf("%s: got %s, want %s", api, got, k8s.InstanceNever)
			}
		}
	}
}
