package workflows_test

import (
	"testing"

	"github.com/unseat/unseat/workflows"
)

func TestBadInputIsRefusedByNameBeforeAnyStep(t *testing.T) {
	const one, several = workflows.RemoveControllerType, workflows.RemoveControllersType
	for _, c := range []struct{ workflow, input, want string }{
		{one, `{"cluster":"prod","host":"cp3","dryrun":true}`, `"dryrun"; it is spelt "dryRun"`},
		{one, `{"cluster":"prod","host":"cp3","dry_run":true}`, `"dry_run"; it is spelt "dryRun"`},
		{one, `{"cluster":"prod","host":"cp3","dryRun":"true"}`, `"dryRun": want true or false`},
		{one, `{"cluster":"prod","host":"cp3","dryRun":null}`, `"dryRun": want true or false`},
		{one, `{"cluster":"prod","host":"cp3","dryRun":true,"dryRun":false}`, `"dryRun" is given twice`},
		{one, `{"cluster":"prod","host":"cp3","memberID":10276657743932975437}`, `"memberID": want a string`},
		{one, `{"cluster":"prod","host":"cp3","memberID":null}`, `"memberID": want a string`},
		{one, `{"cluster":"prod","host":"cp3","memberID":""}`, `"memberID": it is empty`},
		{one, `{"cluster":"prod","host":"cp3","drainTimeout":600}`, `"drainTimeout": want a string`},
		{one, `{"cluster":"prod","host":"cp3","repoint":""}`, `"repoint": `},
		{one, `{"cluster":"prod","host":"cp3","repoint":"lb:6443/api"}`, "which is no address"},
		{one, `{"cluster":"prod","host":"cp3","new":"cp4"}`, "Start this request as ReplaceController"},
		{workflows.JoinControllerType, `{"cluster":"prod","new":"cp4","gone":true}`, "a join removes nothing"},
		{workflows.JoinControllerType, `{"cluster":"prod","new":"-oProxyCommand=x@cp4"}`, "[user@]address[:port]"},
		{workflows.ReplaceControllerType, `{"cluster":"prod","old":"cp3","host":"cp2"}`, "takes the place of host"},
		{one, `{"cluster":"prod","node":"cp3"}`, `unknown field "node"; the fields are cluster, host`},
		{one, `{"cluster":"prod"}`, "neither a host nor"},
		{one, `"cp3"`, "not a JSON object"},
		{one, `{"cluster":"prod","hosts":["cp2","cp3"]}`, "Start this request as RemoveControllers."},
		{several, `{"cluster":"prod","host":"cp3"}`, "Start this request as RemoveController."},
		{several, `{"cluster":"prod","hosts":"cp2,cp3"}`, `"hosts": want a list`},
		{several, `{"cluster":"prod","hosts":["cp2"," "]}`, "blank"},
		{several, `{"cluster":"prod","hosts":["cp2","CP2"]}`, "named twice"},
		{several, `{"cluster":"prod","hosts":["cp2","cp3"],"memberID":"c3"}`, "neither host nor memberID"},
	} {
		t.Run(c.input, func(t *testing.T) {
			s := newStage(t)
			wantRefusal(t, s.run(c.workflow, c.input), workflows.BadRequest, c.want, "Nothing was changed.")
			s.wantSteps()
		})
	}
}

// The Temporal CLI passes each --input as an argument of its own.
func TestASecondInputIsNotIgnored(t *testing.T) {
	s := newStage(t)
	s.ExecuteWorkflow(workflows.RemoveControllerType, workflows.Request{Cluster: "prod", Host: "cp3"},
		map[string]bool{"dryRun": true})
	result, _ := workflows.ResultOf(s.GetWorkflowError())
	wantRefusal(t, result, workflows.BadRequest, "one input")
	s.wantSteps()
}

func TestADryRunEndsWithItsPlan(t *testing.T) {
	s := newStage(t)
	s.facts.MustApprove = true
	result := s.run(workflows.RemoveControllerType, `{"cluster":"prod","host":"cp3","dryRun":true}`)
	if result.Outcome != workflows.Planned || result.Plan.Subject.MemberID != 3 {
		t.Errorf("got %+v", result)
	}
	s.wantSteps()
}
