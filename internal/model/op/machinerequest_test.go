package op_test

import (
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/op"
)

func TestARequestOfMachines(t *testing.T) {
	one := []string{"ns/a"}
	for want, request := range map[string]op.Request{
		"a host or Machines":       {Host: "cp3", Machines: one},
		"Machines or a MachineSet": {Machines: one, MachineSet: "ns/set"},
		`and not "a"`:              {Machines: []string{"a"}},
		`and not ""`:               {Machines: []string{"ns/a", ""}},
		`and not "ns/../a"`:        {MachineSet: "ns/../a"},
		"at most 200":              {Machines: make([]string, op.MostMachines+1)},
		"gone is for a host":       {Machines: one, Gone: true},
		"release is for a Machine": {Host: "cp3", Release: true},
	} {
		request.Cluster = "prod"
		if refusal := request.Validate(); refusal == nil || !strings.Contains(refusal.Message, want) {
			t.Errorf("got %v, want a refusal with %q", refusal, want)
		}
	}
	request := op.Request{Cluster: "prod", Machines: []string{"ns/b", " NS/a "}, Release: true}
	if got, want := request.Command(nil), "unseat remove --machine ns/a --machine ns/b --release"; got != want || request.Validate() != nil {
		t.Errorf("got %s and %v, want %s", got, request.Validate(), want)
	}
}
