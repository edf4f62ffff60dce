package plan_test

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// codeOf returns the code of a reason, and nothing for any other error.
func codeOf(err error) codes.Code {
	if why, _ := errors.AsType[*reason.Reason](err); why != nil {
		return why.Code
	}
	return ""
}

func draftWithNode() (draft plan.Draft) {
	draft.Findings.Request = op.Request{Cluster: "prod", Host: "cp3"}
	draft.Plan.Subject = claims.Subject{Name: "cp3", MemberID: 3}
	draft.Plan.Node = &k8s.Node{Object: k8s.Object{Kind: "Node", Name: "cp3"}}
	return draft
}

func lossyDrain() *nodedrain.Forecast {
	return &nodedrain.Forecast{Node: "cp3", EmptyDirPods: nodedrain.List[string]{Items: []string{"app/cache"}, Total: 1}}
}

func TestThePolicyRefusesOnlyWhatItForbids(t *testing.T) {
	policy := plan.Policy{Forbid: []string{"reset"}}
	if why := policy.Permit(op.Request{Host: "cp3", Gone: true}); why != nil {
		t.Errorf("refused as %s", why.Code)
	}
	if got := codeOf(policy.Permit(op.Request{Host: "cp3", Gone: true, Reset: true})); got != codes.Forbidden {
		t.Errorf("the code is %q", got)
	}
}

// Each obstacle is added to those before it, and must then be the one that is reported.
func TestTheGravestObstacleIsReported(t *testing.T) {
	var details plan.Details
	want := func(code codes.Code) error {
		t.Helper()
		_, err := plan.Complete(draftWithNode(), details)
		if got := codeOf(err); err == nil || got != code {
			t.Errorf("the error is %v, want code %q", err, code)
		}
		return err
	}
	details.Drain = lossyDrain()
	_ = want(codes.ConsentNeeded)
	details.Running.Pods = []k8s.Object{{Namespace: "app", Name: "db-0"}}
	_ = want(codes.HostAlive)
	details.DrainError = errors.New("timed out")
	if err := want(""); !errors.Is(err, details.DrainError) {
		t.Errorf("the error is %v", err)
	}
	details.Dependants.Seen.ReplicasDenied = true
	details.Dependants.Seen.Denied = append(details.Dependants.Seen.Denied, "kube-proxy")
	_ = want(codes.AccessDenied)
}

func TestACompletePlanHasItsDrainAndItsRemarksInOrder(t *testing.T) {
	draft := draftWithNode()
	draft.Findings.Request.DeleteEmptydirData = true
	details := plan.Details{
		Drain: lossyDrain(), Advice: "Restart the operator.",
		AddOnObjects: []string{"CiliumNode cp3"}, AddOnError: errors.New("timed out"),
	}
	details.Dependants.Target.Node = draft.Plan.Node
	planned, err := plan.Complete(draft, details)
	if err != nil {
		t.Fatal(err)
	}
	want := []op.Remark{
		reason.DistributionAdvice{Advice: details.Advice},
		reason.DrainForecast{Forecast: *details.Drain},
		reason.AddOnObjects{Node: "cp3", Objects: details.AddOnObjects},
		reason.AddOnsUnread{Failure: reason.Failure{Error: "timed out"}},
	}
	if planned.Drain != details.Drain || !reflect.DeepEqual(planned.Remarks, want) {
		t.Errorf("the drain is %+v, and the remarks are %+v", planned.Drain, planned.Remarks)
	}
}

func TestAPlanWithNothingToDoGivesNoAdvice(t *testing.T) {
	planned, err := plan.Complete(plan.Draft{Plan: op.Plan{Idle: true}}, plan.Details{Advice: "Restart the operator."})
	if err != nil || len(planned.Remarks) > 0 {
		t.Errorf("the remarks are %+v, and the error is %v", planned.Remarks, err)
	}
}

func TestADraftsTargetKnowsTheRestOfItsBatch(t *testing.T) {
	part := func(name string) op.Plan { return op.Plan{Subject: claims.Subject{Name: name}} }
	target := plan.Draft{Plan: part("b"), Earlier: []op.Plan{part("a")}, Later: []op.Plan{part("c")}}.Target()
	if got := target.Earlier[0].Subject.Name + target.Subject.Name + target.Later[0].Subject.Name; got != "abc" {
		t.Errorf("the order is %q", got)
	}
}

func TestWhateverIsNotWellAfterwardsIsWorkLeft(t *testing.T) {
	job := draftWithNode().Job()
	if why := plan.Verify(job, plan.Afterwards{}); why != nil {
		t.Errorf("a cluster that is well is refused as %s", why.Code)
	}
	for name, afterwards := range map[string]plan.Afterwards{
		"an address": {Unserved: []plan.UnservedAddress{{Address: "192.0.2.100", Problem: "no answer"}}},
		"a kubelet":  {SilentNodes: []string{"w1"}},
	} {
		if got := codeOf(plan.Verify(job, afterwards)); got != codes.WorkLeft {
			t.Errorf("for %s, the code is %q", name, got)
		}
	}
}

func TestAnAddressThatHasLeftASurvivorIsAwaited(t *testing.T) {
	holder, address := listed("cp1", "192.0.2.1"), netname.NamesOf("192.0.2.100")
	holder.Addresses, holder.Floating = address, address
	planned := op.Plan{Hosts: op.Hosts{Others: []hostinfo.Host{holder}}}
	var now plan.Dependants
	now.Seen.Hosts = []hostinfo.Host{holder}
	if got := plan.FloatingToAwait(planned, now); len(got) > 0 {
		t.Errorf("while cp1 holds it, %s is awaited", got)
	}
	now.Seen.Hosts[0].Addresses = nil
	if got := plan.FloatingToAwait(planned, now); !slices.Equal(got, address) {
		t.Errorf("%q is awaited, want %s", got, address)
	}
}
