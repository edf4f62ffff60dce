package workflows_test

import (
	"cmp"
	"encoding/json"
	"slices"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/workflows"
)

type (
	refusals = map[string]codes.Code
	reports  = map[string]op.Report
)

// ending is what goes wrong in a run, and how the run must end.
type ending struct {
	request  op.Request
	goal     op.Goal
	refusals refusals
	broken   []string
	reports  reports

	code  workflows.Code // empty for success
	side  workflows.Side
	state string
	says  string
}

func (e ending) check(t *testing.T) {
	s := newStage(t)
	s.refusals, s.broken, s.reports = e.refusals, e.broken, e.reports
	s.edit = func(plan *op.Plan) { plan.Goal = cmp.Or(e.goal, plan.Goal) }
	e.request.Cluster = "prod"
	input, err := json.Marshal(e.request)
	if err != nil {
		t.Fatal(err)
	}
	result := s.run(workflows.TypeFor(e.request), string(input))
	if e.code != "" {
		wantRefusal(t, result, e.code, e.says)
	} else if result.Refusal != nil {
		t.Fatal(result.Refusal)
	}
	if result.Side != e.side || result.State != e.state {
		t.Errorf("got side %q and state %q, want %q and %q", result.Side, result.State, e.side, e.state)
	}
}

const (
	undone = "This run did not remove cp3 (member 3). " +
		"It has undone its changes and freed the claim; evicted pods stay evicted."
	notUndone = "This run did not remove cp3 (member 3). Its host may be stopped, its node cordoned, and the claim held."
	unsettled = "cp3 (member 3) may or may not be removed. The claim is kept, so that no other removal can begin."
	takenOver = "Another run has taken over the removal of cp3 (member 3), and with it the undo."
	workLeft  = "cp3 (member 3) is out of the cluster for good. Some of the cleanup is left."
)

func leaving(code codes.Code) op.Report {
	return op.Report{Left: &op.Refusal{Code: code, Message: "something is left"}}
}

func TestTheEndingsOfARemoval(t *testing.T) {
	for name, e := range map[string]ending{
		"all goes well": {side: workflows.After},
		"the leave is refused": {
			refusals: refusals{"EtcdLeave cp3": codes.NoQuorum},
			code:     workflows.NoQuorum, side: workflows.Before, state: undone,
		},
		"the leave fails, but has committed": {
			broken: []string{"EtcdLeave cp3"}, reports: reports{"Undo cp3": {Standing: op.HasLeft}},
			side: workflows.After,
		},
		"the leave stays in flight": {
			broken: []string{"EtcdLeave cp3"}, reports: reports{"Undo cp3": {Standing: op.InFlight}},
			code: workflows.LeaveUnknown, side: workflows.Unknown, state: unsettled, says: "neither confirmed nor rejected",
		},
		"the leave and the undo fail": {
			broken: []string{"EtcdLeave cp3", "Undo cp3"},
			code:   workflows.LeaveUnknown, side: workflows.Unknown, state: unsettled, says: "the undo could not find out",
		},
		"the stop and the undo fail": {
			broken: []string{"StopHost cp3", "Undo cp3"},
			code:   workflows.UndoFailed, side: workflows.Before, state: notUndone,
			says: "unseat restore cp3 --member-id 3\nunseat remove cp3 --member-id 3",
		},
		"the undo leaves something": {
			refusals: refusals{"EtcdLeave cp3": codes.NoQuorum}, reports: reports{"Undo cp3": leaving(codes.UndoFailed)},
			code: workflows.UndoFailed, side: workflows.Before, state: notUndone, says: "something is left",
		},
		"the claim is held": {
			refusals: refusals{"Claim cp3": codes.Busy},
			code:     workflows.Busy, side: workflows.Before, state: undone,
		},
		"another run takes over": {
			broken: []string{"StopHost cp3"}, reports: reports{"Undo cp3": {Standing: op.TakenOver}},
			code: workflows.Busy, side: workflows.Unknown, state: takenOver, says: "no route to host",
		},
		"the cleanup fails": {
			broken: []string{"Cleanup cp3"},
			code:   workflows.WorkLeft, side: workflows.After, state: workLeft,
			says: "To finish:\nunseat remove cp3 --member-id 3",
		},
		"the cleanup leaves something": {
			reports: reports{"Cleanup cp3": leaving(codes.WorkLeft)},
			code:    workflows.WorkLeft, side: workflows.After, state: workLeft,
		},
		"another run takes over the cleanup": {
			refusals: refusals{"Cleanup cp3": codes.Busy},
			code:     workflows.WorkLeft, side: workflows.After, state: workLeft, says: "taken over the cleanup",
		},
		"the member had left before": {
			goal: op.CleanUp, refusals: refusals{"Claim cp3": codes.Busy},
			code: workflows.Busy, side: workflows.After, state: undone,
		},
	} {
		e.request.Host = "cp3"
		t.Run(name, e.check)
	}
}

func TestABatchIsAfterTheLeaveOnlyOnceAllItsHostsAre(t *testing.T) {
	const first, last = "Stopped at cp3 (member 3): ", "Removed: cp2. Stopped at cp3 (member 3): "
	cp3First, cp3Last := op.Request{Hosts: []string{"cp3", "cp4"}}, op.Request{Hosts: []string{"cp2", "cp3"}}
	for name, e := range map[string]ending{
		"all goes well": {request: cp3Last, side: workflows.After},
		"work is left of the first": {
			request: cp3First, broken: []string{"Cleanup cp3"},
			code: workflows.WorkLeft, side: workflows.Before, state: first + workLeft + " Not begun: cp4.",
		},
		"work is left of the last": {
			request: cp3Last, broken: []string{"Cleanup cp3"},
			code: workflows.WorkLeft, side: workflows.After, state: last + workLeft,
		},
		"the last is undone": {
			request: cp3Last, broken: []string{"StopHost cp3"},
			code: workflows.Failed, side: workflows.Before, state: last + undone,
		},
		"a leave is unsettled": {
			request: cp3First, broken: []string{"EtcdLeave cp3", "Undo cp3"},
			code: workflows.LeaveUnknown, side: workflows.Unknown, state: first + unsettled + " Not begun: cp4.",
		},
	} {
		t.Run(name, e.check)
	}
}

func TestTheEndingsOfARelease(t *testing.T) {
	const release = "ReleaseMachine Machine ns/a"
	for name, e := range map[string]ending{
		"all goes well": {side: workflows.After},
		"it is refused": {
			reports: reports{release: leaving(codes.HasInstance)},
			code:    workflows.HasInstance, side: workflows.Before, state: "Nothing was changed.",
		},
		"the Machine lingers": {
			reports: reports{release: leaving(codes.WorkLeft)},
			code:    workflows.WorkLeft, side: workflows.Unknown, state: "Not all of the Machines are gone.",
		},
		"it fails": {
			broken: []string{release}, code: workflows.Failed, side: workflows.Unknown,
			state: "Some finalizers may have been dropped. An Event of each Machine records it.",
		},
	} {
		e.request.Machines = []string{"ns/a"}
		t.Run(name, e.check)
	}
}

func TestTheWorkflowTakesThePlansStepsInOrder(t *testing.T) {
	s := newStage(t)
	s.edit = func(plan *op.Plan) {
		plan.Backup, plan.Leads, plan.Node, plan.Machine = true, true, &k8s.Node{}, &k8s.Machine{}
		plan.Moves, plan.SANs = &depend.Moves{Files: []depend.FileMove{{}}}, []op.SANChange{{}}
	}
	plan := s.run(workflows.RemoveControllerType, `{"cluster":"prod","host":"cp3"}`).Plan
	var begun []op.Step
	for _, step := range s.status().Steps {
		begun = append(begun, step.Step)
	}
	begun = begun[slices.Index(begun, op.Identify)+1:]
	if want := plan.Steps(); !slices.Equal(begun, want) || !slices.Equal(want[:len(op.UpToLeave)], op.UpToLeave) {
		t.Errorf("the workflow began %v, and the plan, which must need every step, has %v", begun, want)
	}
}
