package machineapi

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/machine"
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
func machinesSaying(t *testing.T, messages []string) map[string]cluster.Machine {
	t.Helper()
	withInfrastructure := read(t, cluster.ClusterAPI, "status: {}")
	infrastructure := parse(t, "status: {"+conditionsSaying("False", messages)+"}")
	if err := absorbInfrastructure(&withInfrastructure, "infrastructure.cluster.x-k8s.io", infrastructure); err != nil {
		t.Fatal(err)
	}
	openShift := func(status string) cluster.Machine {
		return read(t, cluster.OpenShiftAPI, "status: {providerStatus: {"+conditionsSaying(status, messages)+"}}")
	}
	return map[string]cluster.Machine{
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
			request := cluster.Request{Machines: []string{"ns/m"}, Release: true}
			_, refusal := machine.PlanRelease(request, nil, cluster.MachineSurvey{Machines: []cluster.Machine{m}})
			if refusal == nil || refusal.Code != cluster.InstanceUnknown {
				t.Errorf("%s, %s: got %v, want %s", name, api, refusal, cluster.InstanceUnknown)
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
			if got, _ := machine.InstanceOf(m); got != machine.NeverHad {
				t.Errorf("%s: it %s, want it %s", api, got, machine.NeverHad)
			}
		}
	}
}
