package workflows_test

import (
	"slices"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/workflows"
)

func (s *stage) planRecovery(request op.Request) op.Plan {
	recovery := recovering.Plan{Survivors: []recovering.Survivor{{}}, Finishes: &recovering.Record{}}
	for _, name := range request.Lost {
		recovery.Lost = append(recovery.Lost, recovering.Lost{Argument: name})
	}
	plan := op.Plan{Goal: op.RecoverQuorum, Subject: request.Subject(), Recovery: &recovery}
	if !slices.Contains(request.Lost, "earlier") {
		recovery.Finishes = nil
	}
	return plan
}

func TestTheEndingsOfARecovery(t *testing.T) {
	steps := func(names ...op.Step) (ran []string) {
		for _, name := range names {
			ran = append(ran, string(name)+" the quorum")
		}
		return ran
	}
	var (
		upTo    = steps(op.UpToReplace...)
		undo    = steps(op.UndoRecovery)
		serve   = steps(op.StartMembers, op.ResetClaim)
		cleanUp = func(host string) []string { return []string{"Claim " + host, "Cleanup " + host} }
		whole   = slices.Concat(serve, cleanUp("cp2"), cleanUp("cp3"))
	)
	for name, c := range map[string]struct {
		lost, refuses string
		undoFinds     op.Standing
		want          []string
		ending        codes.Code
		side          op.Side
	}{
		"all goes well": {want: slices.Concat(upTo, whole), side: op.After},
		"a step refuses": {
			refuses: upTo[1], want: slices.Concat(upTo[:2], undo), ending: codes.HostUnfit, side: op.Before,
		},
		"the answer of the last step is lost": {
			refuses: upTo[2], undoFinds: op.HasReplaced, want: slices.Concat(upTo, undo, whole), side: op.After,
		},
		"a rival takes over": {
			refuses: upTo[0], undoFinds: op.TakenOver, want: slices.Concat(upTo[:1], undo), ending: codes.Busy, side: op.Unknown,
		},
		"the members do not start": {
			refuses: serve[0], want: slices.Concat(upTo, serve[:1]), ending: codes.WorkLeft, side: op.After,
		},
		"one cleanup refuses": {
			refuses: "Claim cp2", want: slices.Concat(upTo, serve, []string{"Claim cp2", "Undo cp2"}, cleanUp("cp3")),
			ending: codes.WorkLeft, side: op.After,
		},
		"a successor has a lost host's address": {lost: `["cp4"]`, want: slices.Concat(upTo, serve), side: op.After},
		"an earlier run is finished": {
			lost: `["earlier"]`, want: slices.Concat(serve, cleanUp("earlier")), side: op.After,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t)
			s.edit = func(plan *op.Plan) {
				if plan.Subject.Name != "cp4" {
					plan.Goal, plan.Host = op.CleanUp, nil
				}
			}
			if s.refusals[c.refuses] = codes.HostUnfit; c.undoFinds != "" {
				s.reports = map[string]op.Report{undo[0]: {Standing: c.undoFinds}}
			}
			if c.lost == "" {
				c.lost = `["cp2","cp3"]`
			}
			result := s.run(workflows.RecoverQuorumType, `{"cluster":"prod","hosts":`+c.lost+`}`)
			if s.wantSteps(c.want...); c.ending != "" {
				wantRefusal(t, result, c.ending)
			} else if result.Outcome != workflows.Recovered || result.State != "" {
				t.Errorf("got %+v", result)
			}
			if result.Side != c.side || result.Plan.Goal != op.RecoverQuorum {
				t.Errorf("the side is %s and the goal %s, want %s", result.Side, result.Plan.Goal, c.side)
			}
		})
	}
}
