package machine_test

import (
	"fmt"
	"testing"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/machine"
)

func TestInstanceOf(t *testing.T) {
	for message, want := range map[string]machine.Instance{
		zoneError: machine.NeverHad,
		"InvalidParameterValue: Invalid availability zone: [zone-x]":                           machine.NeverHad,
		"unable to verify project/zone exists: auth-prod/zone-x; err: googleapi: Error 404":    machine.NeverHad,
		"unable to verify project/zone exists: lab/zone-a; err: googleapi: Error 403: no":      machine.CannotTell,
		"unable to verify project/zone exists: lab-404/zone-a; err: unexpected EOF":            machine.CannotTell,
		`error getting credentials secret "cloud" in namespace "ns": Secret "cloud" not found`: machine.CannotTell,
		"InvalidClientTokenId: The security token included in the request is invalid":          machine.CannotTell,
		"oauth2: cannot fetch token: status 400: invalid_grant":                                machine.CannotTell,
		"dial tcp: lookup compute.example.com: no such host":                                   machine.CannotTell,
		"context deadline exceeded": machine.CannotTell,
	} {
		if got, _ := machine.InstanceOf(cluster.Machine{Errors: []string{message}}); got != want {
			t.Errorf("%s: it %s, want it %s", message, got, want)
		}
	}
	for name, c := range map[string]struct {
		machine cluster.Machine
		want    machine.Instance
	}{
		"no word at all":           {cluster.Machine{}, machine.CannotTell},
		"being created":            {cluster.Machine{NotCreated: true}, machine.CannotTell},
		"failed to be created":     {cluster.Machine{NotCreated: true, Failed: true}, machine.NeverHad},
		"its zone was edited":      {cluster.Machine{Traces: []string{"it has provider ID x"}, Errors: []string{zoneError}}, machine.HasOne},
		"a part could not be read": {cluster.Machine{Unread: "forbidden", Errors: []string{zoneError}}, machine.CannotTell},
		"only an Event says so":    {cluster.Machine{Events: []string{zoneError}}, machine.CannotTell},
	} {
		if got, grounds := machine.InstanceOf(c.machine); got != c.want || len(grounds) == 0 {
			t.Errorf("%s: it %s on the grounds %q, want it %s", name, got, grounds, c.want)
		}
	}
}

func underClusterAPI(m *cluster.Machine, finalizers ...string) {
	m.API, m.Finalizers = cluster.ClusterAPI, []string{"machine.cluster.x-k8s.io"}
	m.Infrastructure = &cluster.Infrastructure{
		Group: "infrastructure.cluster.x-k8s.io", Object: cluster.Object{Kind: "AWSMachine", Namespace: "ns", Name: m.Name, UID: "infra", Deleting: true, Finalizers: finalizers},
	}
}

const awsFinalizer = "awsmachine.infrastructure.cluster.x-k8s.io"

func TestPlanRelease(t *testing.T) {
	for name, c := range map[string]struct {
		change    func(*cluster.Request, *cluster.Machine, *cluster.MachineSurvey)
		finalizer string
		code      cluster.Code
	}{
		"as diagnosed": {func(*cluster.Request, *cluster.Machine, *cluster.MachineSurvey) {}, machine.OpenShiftFinalizer, ""},
		"named twice": {func(r *cluster.Request, _ *cluster.Machine, _ *cluster.MachineSurvey) {
			r.Machines = []string{"ns/a", " NS/a"}
		}, machine.OpenShiftFinalizer, ""},
		"without consent": {func(r *cluster.Request, _ *cluster.Machine, _ *cluster.MachineSurvey) { r.Release = false }, "", cluster.ConsentNeeded},
		"not yet deleted": {func(_ *cluster.Request, m *cluster.Machine, _ *cluster.MachineSurvey) { m.Deleting = false }, "", cluster.ConsentNeeded},
		"paused":          {func(_ *cluster.Request, m *cluster.Machine, _ *cluster.MachineSurvey) { m.Paused = true }, "", cluster.ManagedElsewhere},
		"held by a hook": {func(_ *cluster.Request, m *cluster.Machine, _ *cluster.MachineSurvey) {
			m.Hooks = []cluster.MachineHook{auditHook}
		}, "", cluster.ManagedElsewhere},
		"held by another finalizer alone": {func(_ *cluster.Request, m *cluster.Machine, _ *cluster.MachineSurvey) {
			m.Finalizers = []string{"example.com/audit"}
		}, "", cluster.ManagedElsewhere},
		"a Node has registered for it": {func(_ *cluster.Request, m *cluster.Machine, s *cluster.MachineSurvey) {
			s.Nodes = []cluster.MachineNode{{Name: "w1", Machine: m.Ref()}}
		}, "", cluster.HasInstance},
		"the provider's, under Cluster API": {func(_ *cluster.Request, m *cluster.Machine, _ *cluster.MachineSurvey) {
			underClusterAPI(m, "example.com/audit", awsFinalizer)
		}, awsFinalizer, ""},
		"no finalizer of the provider's": {func(_ *cluster.Request, m *cluster.Machine, _ *cluster.MachineSurvey) {
			underClusterAPI(m, "example.com/audit")
		}, "", cluster.ManagedElsewhere},
		"a name that both APIs have": {func(_ *cluster.Request, _ *cluster.Machine, s *cluster.MachineSurvey) {
			s.Machines = []cluster.Machine{stuck("a")}
			underClusterAPI(&s.Machines[0], awsFinalizer)
		}, "", cluster.Ambiguous},
		"a typing error": {func(_ *cluster.Request, m *cluster.Machine, _ *cluster.MachineSurvey) { m.Name = "b" }, "", cluster.UnknownMachine},
	} {
		t.Run(name, func(t *testing.T) {
			request, m, survey := cluster.Request{Cluster: "prod", Machines: []string{"ns/a"}, Release: true}, stuck("a"), cluster.MachineSurvey{}
			c.change(&request, &m, &survey)
			survey.Machines = append(survey.Machines, m)
			plan, refusal := machine.PlanRelease(request, nil, survey)
			if wantRefusal(t, refusal, c.code, "ns/a"); refusal != nil {
				return
			}
			if wantMentions(t, plan.Warnings, "leaks"); len(plan.Releases) != 1 || plan.Releases[0].Finalizer != c.finalizer {
				t.Errorf("got %+v, want the one finalizer %s", plan.Releases, c.finalizer)
			}
		})
	}
}

func TestOfASetOnlyThoseThatNeverHadAnInstanceAreReleased(t *testing.T) {
	var survey cluster.MachineSurvey
	for i := range cluster.MostMachines + 3 {
		m := stuck(fmt.Sprint("m", i))
		m.Owner = &cluster.MachineOwner{Object: cluster.Object{Kind: "MachineSet", Namespace: "ns", Name: "workers"}, Group: "machine.openshift.io", Replicas: 2, Set: "workers"}
		survey.Machines = append(survey.Machines, m)
	}
	survey.Machines[0].Traces, survey.Machines[1].Owner.Set = []string{"it has provider ID x"}, "others"
	request := cluster.Request{Cluster: "prod", MachineSet: "ns/workers", Release: true}
	plan, refusal := machine.PlanRelease(request, nil, survey)
	wantRefusal(t, refusal, "")
	wantMentions(t, plan.Warnings, "has replicas: 2", "waits for something else: m0")
	wantMentions(t, plan.FollowUps, "kubectl -n ns scale machineset.machine.openshift.io workers --replicas=0", "the other 1 Machines")
	if len(plan.Releases) != cluster.MostMachines || plan.Releases[0].Machine.Name != "m2" {
		t.Errorf("got %d releases, from %s", len(plan.Releases), plan.Releases[0].Machine)
	}

	survey.Machines = survey.Machines[:1]
	_, refusal = machine.PlanRelease(request, nil, survey)
	wantRefusal(t, refusal, cluster.HasInstance, "ns/m0")

	// A healthy set is "already removed" only if a run has released some of it.
	survey.Machines[0].Deleting, survey.Machines[0].Node = false, "w1"
	_, refusal = machine.PlanRelease(request, nil, survey)
	wantRefusal(t, refusal, cluster.HasInstance, "ns/m0")
	survey.ReleasedSets = []string{"ns/workers"}
	if plan, refusal = machine.PlanRelease(request, nil, survey); refusal != nil || !plan.Idle {
		t.Errorf("got %+v, %v; want nothing to do", plan, refusal)
	}
}

func TestAReleaseIsDiagnosedAfresh(t *testing.T) {
	plan, _ := machine.PlanRelease(cluster.Request{Machines: []string{"ns/a"}, Release: true}, nil, cluster.MachineSurvey{Machines: []cluster.Machine{stuck("a")}})
	for name, c := range map[string]struct {
		change func(*cluster.Machine)
		drop   bool
		code   cluster.Code
	}{
		"unchanged":                          {func(*cluster.Machine) {}, true, ""},
		"an instance has turned up":          {func(m *cluster.Machine) { m.Traces = []string{"it has provider ID x"} }, false, cluster.HasInstance},
		"the provider can no longer look":    {func(m *cluster.Machine) { m.Errors = []string{"Error 503"} }, false, cluster.InstanceUnknown},
		"a hook was added":                   {func(m *cluster.Machine) { m.Hooks = []cluster.MachineHook{auditHook} }, false, cluster.ManagedElsewhere},
		"its controller may be creating one": {func(m *cluster.Machine) { m.Stage = cluster.StageNotBegun }, false, ""},
		"only another finalizer is left":     {func(m *cluster.Machine) { m.Finalizers = []string{"example.com/audit"} }, false, ""},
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
