package op_test

import (
	"testing"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

func TestOnlyARequestThatPinsEveryMemberIsRepeatable(t *testing.T) {
	two := []string{"cp2", "cp3"}
	for name, c := range map[string]struct {
		request op.Request
		want    bool
	}{
		"a name":             {op.Request{Host: "cp3"}, false},
		"a name and an ID":   {op.Request{Host: "cp3", MemberID: 3}, true},
		"a dry run":          {op.Request{Hosts: two, DryRun: true}, true},
		"a batch of names":   {op.Request{Hosts: two}, false},
		"half of a batch":    {op.Request{Hosts: two, MemberIDs: []raft.ID{2}}, false},
		"one ID given twice": {op.Request{Hosts: two, MemberIDs: []raft.ID{2, 2}}, false},
		"all of a batch":     {op.Request{Hosts: two, MemberIDs: []raft.ID{3, 2}}, true},
		"Machines":           {op.Request{MachineSet: "default/pool"}, false},
	} {
		if got := c.request.Repeatable(); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
