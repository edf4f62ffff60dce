package parse_test

import (
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/decide/parse"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

func refusalOf(request op.Request) *op.Refusal {
	_, why := parse.Request(request)
	return explain.Writer{}.Refusal(why)
}

func TestARequestOfHosts(t *testing.T) {
	for want, request := range map[string]op.Request{
		"names no cluster":   {Host: "cp3"},
		"neither a host nor": {Cluster: "prod", Host: " "},
		"control characters": {Cluster: "prod", Host: "cp3\x1b[2J"},
		"at most":            {Cluster: "prod", Host: strings.Repeat("a", 261)},
		"for several hosts":  {Cluster: "prod", Host: "cp3", MemberIDs: []raft.ID{0xc3}},
		"none that is blank": {Cluster: "prod", Hosts: []string{"cp2", "cp3"}, MemberIDs: []raft.ID{0xb2, 0}},
		"negative":           {Cluster: "prod", Host: "cp3", DrainTimeout: -1},
	} {
		if refusal := refusalOf(request); refusal == nil || !strings.Contains(refusal.Message, want) {
			t.Errorf("got %v, want a refusal with %q", refusal, want)
		}
	}
	if refusal := refusalOf(op.Request{Cluster: "prod", MemberID: 0xc3}); refusal != nil {
		t.Errorf("a member ID alone: %v", refusal)
	}
}

func TestARequestOfARecovery(t *testing.T) {
	lost := []string{"cp2", "cp3"}
	for want, request := range map[string]op.Request{
		"not take host":      {Lost: lost, Host: "cp1"},
		"not take hosts":     {Lost: lost, Hosts: lost},
		"not take new":       {Lost: lost, New: "cp4"},
		"not take reset":     {Lost: lost, Reset: true},
		"blank":              {Lost: []string{"cp2", " "}},
		"at most 16":         {Lost: make([]string, op.MostHosts+1)},
		"control characters": {FromBackup: "a\nb"},
	} {
		request.Cluster = "prod"
		if refusal := refusalOf(request); refusal == nil || !strings.Contains(refusal.Message, want) {
			t.Errorf("got %v, want a refusal with %q", refusal, want)
		}
	}
	request := op.Request{Cluster: "prod", Lost: lost, FromBackup: "my backup.db"}
	got, want := explain.Writer{}.RemoveCommand(request), "unseat recover cp2 cp3 --from-backup 'my backup.db'"
	if got != want || refusalOf(request) != nil {
		t.Errorf("got %s and %v, want %s", got, refusalOf(request), want)
	}
}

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
		if refusal := refusalOf(request); refusal == nil || !strings.Contains(refusal.Message, want) {
			t.Errorf("got %v, want a refusal with %q", refusal, want)
		}
	}
	request := op.Request{Cluster: "prod", Machines: []string{"ns/b", " NS/a "}, Release: true}
	got, want := explain.Writer{}.RemoveCommand(request), "unseat remove --machine ns/a --machine ns/b --release"
	if got != want || refusalOf(request) != nil {
		t.Errorf("got %s and %v, want %s", got, refusalOf(request), want)
	}
}
