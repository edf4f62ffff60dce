package starter

import (
	"strings"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/workflows"
)

// removingCP3 is a run that was confirmed at a terminal.
// Its host shares a bridge's address with cp2, and holds a floating one.
func removingCP3() Run {
	plan := &op.Plan{
		Subject: claims.Subject{Name: "cp3", MemberID: 0xc3, Names: netname.NamesOf("cp3", "node-3")},
		Voting: op.Voting{
			Membership: raft.Membership{Members: []raft.Member{{ID: 0xc3, PeerURLs: []string{"https://10.0.0.3:2380"}}}},
		},
		Hosts: op.Hosts{
			Host: &hostinfo.Host{
				Listing: hostinfo.Listing{Address: "192.0.2.3"},
				System: hostinfo.System{
					Addresses: netname.NamesOf("172.17.0.1", "192.0.2.100"),
					Floating:  netname.NamesOf("192.0.2.100"),
				},
			},
			Others: []hostinfo.Host{{
				System: hostinfo.System{Hostname: "cp2", Addresses: netname.NamesOf("172.17.0.1")},
			}},
		},
	}
	return Run{Ref: Ref{WorkflowID("prod"), "r1"}, Status: workflows.Status{
		Request: workflows.Request{Cluster: "prod", Host: "cp3", MemberID: 0xc3, Reset: true, PlanDigest: "d1"},
		Result:  workflows.Result{Plan: plan},
	}}
}

func TestOnlyTheSameRequestResumes(t *testing.T) {
	for name, c := range map[string]struct {
		request workflows.Request
		refusal string
	}{
		"as it was typed":     {workflows.Request{Host: "cp3", Reset: true}, ""},
		"as it was suggested": {workflows.Request{Host: "cp3", MemberID: 0xc3, Reset: true}, ""},
		"by member ID alone":  {workflows.Request{MemberID: 0xc3, Reset: true}, ""},
		"by its node's name":  {workflows.Request{Host: "Node-3", Reset: true}, ""},
		"by its SSH address":  {workflows.Request{Host: "192.0.2.3", Reset: true}, ""},
		"by its peer address": {workflows.Request{Host: "10.0.0.3", Reset: true}, ""},
		"with a default spelt out": {
			workflows.Request{Host: "cp3", Reset: true, DrainTimeout: op.Duration(op.DefaultDrainTimeout)}, "",
		},
		"another host":              {workflows.Request{Host: "cp2", Reset: true}, "cp2 must wait"},
		"another host, the same ID": {workflows.Request{Host: "cp2", MemberID: 0xc3, Reset: true}, "must wait"},
		"the same name, another ID": {workflows.Request{Host: "cp3", MemberID: 0xc4, Reset: true}, "must wait"},
		"an address that all have":  {workflows.Request{Host: "172.17.0.1", Reset: true}, "must wait"},
		"a floating address":        {workflows.Request{Host: "192.0.2.100", Reset: true}, "must wait"},
		"a flag less":               {workflows.Request{Host: "cp3"}, "the run has --reset, and this command does not"},
		"another time-out": {
			workflows.Request{Host: "cp3", Reset: true, DrainTimeout: op.Duration(time.Minute)},
			"this command has --drain-timeout 1m0s",
		},
	} {
		c.request.Cluster = "prod"
		refusal := removingCP3().Conflict(c.request, []string{"-c", "my file"})
		if refusal == nil {
			if c.refusal != "" {
				t.Errorf("%s: it resumes", name)
			}
			continue
		}
		text := refusal.Message + strings.Join(refusal.Evidence, "\n")
		if c.refusal == "" || refusal.Code != codes.Busy || !strings.Contains(text, c.refusal) {
			t.Errorf("%s: got %+v, want %q", name, refusal, c.refusal)
		}
		want := "To resume it:\nunseat remove cp3 -c 'my file' --member-id c3 --reset\n" +
			"To cancel it:\nunseat cancel r1 -c 'my file'"
		if refusal.Next != want {
			t.Errorf("%s: the way on is %q, want %q", name, refusal.Next, want)
		}
	}
}

func TestABatchResumesWithItsOwnPinsOrNone(t *testing.T) {
	batch := func(pins ...raft.ID) workflows.Request {
		return workflows.Request{Cluster: "prod", Hosts: []string{"cp4", "cp5"}, MemberIDs: pins}
	}
	for _, started := range []workflows.Request{batch(), batch(0xd4, 0xe5)} {
		run := Run{
			Ref:    Ref{WorkflowID("prod"), "r1"},
			Status: workflows.Status{Request: started, MemberIDs: []raft.ID{0xd4, 0xe5}},
		}
		for _, again := range []workflows.Request{batch(), batch(0xe5, 0xd4)} {
			if refusal := run.Conflict(again, nil); refusal != nil {
				t.Errorf("%v after %v: %v", again.MemberIDs, started.MemberIDs, refusal)
			}
		}
		const resume = "unseat remove cp4 cp5 --member-id d4 --member-id e5\n"
		if refusal := run.Conflict(batch(0xd4, 0xf6), nil); refusal == nil || !strings.Contains(refusal.Next, resume) {
			t.Errorf("other pins after %v: %+v", started.MemberIDs, refusal)
		}
	}
}

func TestFilter(t *testing.T) {
	open, ended, dry := removingCP3(), removingCP3(), removingCP3()
	ended.Ended, dry.Status.Request.DryRun = time.Unix(1, 0), true
	for _, c := range []struct {
		filter Filter
		run    Run
		want   bool
	}{
		{Filter{}, ended, true},
		{Filter{Open: true}, ended, false},
		{Filter{Cluster: "prod", Name: "node-3", Open: true}, open, true},
		{Filter{Cluster: "staging", Name: "cp3"}, open, false},
		{Filter{Cluster: "staging", Name: "r1"}, open, false},
		{Filter{Name: "cp2"}, open, false},
		{Filter{Name: "C3"}, open, true},
		{Filter{Name: "unseat-remove-prod"}, open, true},
		{Filter{Name: "cp3"}, dry, false},
		{Filter{Name: "r1"}, dry, true},
	} {
		if got := c.filter.Picks(c.run); got != c.want {
			t.Errorf("%+v picks %+v: %t", c.filter, c.run.Status.Request, got)
		}
	}
}
