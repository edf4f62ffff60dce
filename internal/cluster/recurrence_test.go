package cluster_test

import (
	"testing"

	"github.com/unseat/unseat/internal/cluster"
)

func TestOnlyARequestThatPinsEveryMemberIsRepeatable(t *testing.T) {
	two := []string{"cp2", "cp3"}
	for name, c := range map[string]struct {
		request cluster.Request
		want    bool
	}{
		"a name":             {cluster.Request{Host: "cp3"}, false},
		"a name and an ID":   {cluster.Request{Host: "cp3", MemberID: 3}, true},
		"a dry run":          {cluster.Request{Hosts: two, DryRun: true}, true},
		"a batch of names":   {cluster.Request{Hosts: two}, false},
		"half of a batch":    {cluster.Request{Hosts: two, MemberIDs: []cluster.ID{2}}, false},
		"one ID given twice": {cluster.Request{Hosts: two, MemberIDs: []cluster.ID{2, 2}}, false},
		"all of a batch":     {cluster.Request{Hosts: two, MemberIDs: []cluster.ID{3, 2}}, true},
		"Machines":           {cluster.Request{MachineSet: "default/pool"}, false},
	} {
		if got := c.request.Repeatable(); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}
