package machine_test

import (
	"fmt"
	"testing"

	"github.com/unseat/unseat/internal/decide/machine"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
)

func TestInstanceOf(t *testing.T) {
	for message, want := range map[string]k8s.Instance{
		zoneError: k8s.InstanceNever,
		"InvalidParameterValue: Invalid availability zone: [zone-x]":                           k8s.InstanceNever,
		"unable to verify project/zone exists: auth-prod/zone-x; err: googleapi: Error 404":    k8s.InstanceNever,
		"unable to verify project/zone exists: lab/zone-a; err: googleapi: Error 403: no":      k8s.InstanceUnknown,
		"unable to verify project/zone exists: lab-404/zone-a; err: unexpected EOF":            k8s.InstanceUnknown,
		`error getting credentials secret "cloud" in namespace "ns": Secret "cloud" not found`: k8s.InstanceUnknown,
		"InvalidClientTokenId: The security token included in the request is invalid":          k8s.InstanceUnknown,
		"oauth2: cannot fetch token: status 400: invalid_grant":                                k8s.InstanceUnknown,
		"dial tcp: lookup compute.example.com: no such host":                                   k8s.InstanceUnknown,
		"context deadline exceeded": k8s.InstanceUnknown,
	} {
		if got, _ := machine.InstanceOf(k8s.Machine{Errors: []string{message}}); got != want {
			t.Errorf("%s: got %s, want %s", message, got, want)
		}
	}
	for name, c := range map[string]struct {
		machine k8s.Machine
		want    k8s.Instance
	}{
		"no word at all":       {k8s.Machine{}, k8s.InstanceUnknown},
		"being created":        {k8s.Machine{NotCreated: true}, k8s.InstanceUnknown},
		"failed to be created": {k8s.Machine{NotCreated: true, Failed: true}, k8s.InstanceNever},
		"its zone was edited": {
			k8s.Machine{Traces: []string{"it has provider ID x"}, Errors: []string{zoneError}}, k8s.InstanceExists,
		},
		"a part could not be read": {k8s.Machine{Unread: "forbidden", Errors: []string{zoneError}}, k8s.InstanceUnknown},
		"only an Event says so":    {k8s.Machine{Events: []string{zoneError}}, k8s.InstanceUnknown},
	} {
		if got, basis := machine.InstanceOf(c.machine); got != c.want || basis == "" {
			t.Errorf("%s: got %s on the basis %q, want %s", name, got, basis, c.want)
		}
	}
}

func underClusterAPI(m *k8s.Machine, finalizers ...string) {
	m.API, m.Finalizers = k8s.ClusterAPI, []string{"machine.cluster.x-k8s.io"}
	m.Infrastructure = &k8s.Infrastructure{
		Group: "infrastructure.cluster.x-k8s.io",
		Object: k8s.Object{
			Kind: "AWSMachine", Namespace: "ns", Name: m.Name, UID: "infra", Deleting: true, Finalizers: finalizers,
		},
	}
}

const awsFinalizer = "awsmachine.infrastructure.cluster.x-k8s.io"

func TestPlanRelease(t *testing.T) {
	for name, c := range map[string]struct {
		change    func(*op.Request, *k8s.Machine, *k8s.MachineSurvey)
		finalizer string
		code      codes.Code
	}{
		"as diagnosed": {func(*op.Request, *k8s.Machine, *k8s.MachineSurvey) {}, k8s.OpenShiftFinalizer, ""},
		"named twice": {func(r *op.Request, _ *k8s.Machine, _ *k8s.MachineSurvey) {
			r.Machines = []string{"ns/a", " NS/a"}
		}, k8s.OpenShiftFinalizer, ""},
		"without consent": {
			func(r *op.Request, _ *k8s.Machine, _ *k8s.MachineSurvey) { r.Release = false }, "", codes.ConsentNeeded,
		},
		"not yet deleted": {func(_ *op.Request, m *k8s.Machine, _ *k8s.MachineSurvey) {
			m.Deleting = false
		}, "", codes.ConsentNeeded},
		"paused": {func(_ *op.Request, m *k8s.Machine, _ *k8s.MachineSurvey) { m.Paused = true }, "", codes.ManagedElsewhere},
		"held by a hook": {func(_ *op.Request, m *k8s.Machine, _ *k8s.MachineSurvey) {
			m.Hooks = []k8s.MachineHook{auditHook}
		}, "", codes.ManagedElsewhere},
		"held by another finalizer alone": {func(_ *op.Request, m *k8s.Machine, _ *k8s.MachineSurvey) {
			m.Finalizers = []string{"example.com/audit"}
		}, "", codes.ManagedElsewhere},
		"a Node has registered for it": {func(_ *op.Request, m *k8s.Machine, s *k8s.MachineSurvey) {
			s.Nodes = []k8s.MachineNode{{Name: "w1", Machine: m.Ref()}}
		}, "", codes.HasInstance},
		"the provider's, under Cluster API": {func(_ *op.Request, m *k8s.Machine, _ *k8s.MachineSurvey) {
			underClusterAPI(m, "example.com/audit", awsFinalizer)
		}, awsFinalizer, ""},
		"no finalizer of the provider's": {func(_ *op.Request, m *k8s.Machine, _ *k8s.MachineSurvey) {
			underClusterAPI(m, "example.com/audit")
		}, "", codes.ManagedElsewhere},
		"a name that both APIs have": {func(_ *op.Request, _ *k8s.Machine, s *k8s.MachineSurvey) {
			s.Machines = []k8s.Machine{stuck("a")}
			underClusterAPI(&s.Machines[0], awsFinalizer)
		}, "", codes.Ambiguous},
		"a typing error": {
			func(_ *op.Request, m *k8s.Machine, _ *k8s.MachineSurvey) { m.Name = "b" }, "", codes.UnknownMachine,
		},
	} {
		t.Run(name, func(t *testing.T) {
			request := op.Request{Cluster: "prod", Machines: []string{"ns/a"}, Release: true}
			m, survey := stuck("a"), k8s.MachineSurvey{}
			c.change(&request, &m, &survey)
			survey.Machines = append(survey.Machines, m)
			plan, refusal := machine.PlanRelease(request, survey)
			if wantRefusal(t, refusal, c.code, "ns/a"); refusal != nil {
				return
			}
			wantMentions(t, explain.Writer{}.Plan(plan).Warnings, "leaks")
			if len(plan.Releases) != 1 || plan.Releases[0].Finalizer != c.finalizer {
				t.Errorf("got %+v, want the one finalizer %s", plan.Releases, c.finalizer)
			}
		})
	}
}

func TestOfASetOnlyThoseThatNeverHadAnInstanceAreReleased(t *testing.T) {
	var survey k8s.MachineSurvey
	for i := range op.MostMachines + 3 {
		m := stuck(fmt.Sprint("m", i))
		m.Owner = &k8s.MachineOwner{
			Object: k8s.Object{Kind: "MachineSet", Namespace: "ns", Name: "workers"}, Group: "machine.openshift.io", Replicas: 2,
			Set: "workers",
		}
		survey.Machines = append(survey.Machines, m)
	}
	survey.Machines[0].Traces, survey.Machines[1].Owner.Set = []string{"it has provider ID x"}, "others"
	request := op.Request{Cluster: "prod", MachineSet: "ns/workers", Release: true}
	plan, refusal := machine.PlanRelease(request, survey)
	wantRefusal(t, refusal, "")
	wantMentions(t, explain.Writer{}.Plan(plan).Warnings, "has replicas: 2", "waits for something else: m0")
	wantMentions(t, explain.Writer{}.Plan(plan).FollowUps,
		"kubectl -n ns scale machineset.machine.openshift.io workers --replicas=0", "the other 1 Machines")
	if len(plan.Releases) != op.MostMachines || plan.Releases[0].Machine.Name != "m2" {
		t.Errorf("got %d releases, from %s", len(plan.Releases), plan.Releases[0].Machine)
	}

	survey.Machines = survey.Machines[:1]
	_, refusal = machine.PlanRelease(request, survey)
	wantRefusal(t, refusal, codes.HasInstance, "ns/m0")

	// A healthy set is "already removed" only if a run has released some of it.
	survey.Machines[0].Deleting, survey.Machines[0].Node = false, "w1"
	_, refusal = machine.PlanRelease(request, survey)
	wantRefusal(t, refusal, codes.HasInstance, "ns/m0")
	survey.ReleasedSets = []string{"ns/workers"}
	if plan, refusal = machine.PlanRelease(request, survey); refusal != nil || !plan.Idle {
		t.Errorf("got %+v, %v; want nothing to do", plan, refusal)
	}
}

func TestAReleaseIsDiagnosedAfresh(t *testing.T) {
	plan, _ := machine.PlanRelease(op.Request{Machines: []string{"ns/a"}, Release: true},
		k8s.MachineSurvey{Machines: []k8s.Machine{stuck("a")}})
	for name, c := range map[string]struct {
		change func(*k8s.Machine)
		drop   bool
		code   codes.Code
	}{
		"unchanged": {func(*k8s.Machine) {}, true, ""},
		"an instance has turned up": {func(m *k8s.Machine) {
			m.Traces = []string{"it has provider ID x"}
		}, false, codes.HasInstance},
		"the provider can no longer look": {
			func(m *k8s.Machine) { m.Errors = []string{"Error 503"} }, false, codes.InstanceUnknown,
		},
		"a hook was added": {
			func(m *k8s.Machine) { m.Hooks = []k8s.MachineHook{auditHook} }, false, codes.ManagedElsewhere,
		},
		"its controller may be creating one": {func(m *k8s.Machine) { m.Stage = k8s.StageNotBegun }, false, ""},
		"only another finalizer is left": {func(m *k8s.Machine) {
			m.Finalizers = []string{"example.com/audit"}
		}, false, ""},
	} {
		t.Run(name, func(t *testing.T) {
			m := stuck("a")
			c.change(&m)
			move, refusal := machine.NextRelease(plan.Releases[0], m)
			if wantRefusal(t, refusal, c.code); (move.Drop != nil) != c.drop || move.Delete {
				t.Errorf("got %+v", move)
			}
		})
	}
}
