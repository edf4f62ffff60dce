package main

import (
	"context"

	"github.com/unseat/unseat/internal/decide/dependants"
	"github.com/unseat/unseat/internal/decide/machine"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// dependencies is what the doctor finds when it takes each controller as a target.
type dependencies struct {
	Findings []op.Finding
	Unseen   []string
	// Workers holds the hosts that were read for this.
	Workers []hostinfo.Host
}

// diagnoseDependants finds the controllers on which things depend alone.
func (s *site) diagnoseDependants(ctx context.Context, findings observed.Findings) (found dependencies) {
	read, err := s.Dependencies(ctx, findings)
	if err != nil {
		found.Unseen = []string{"what depends on each controller: " + s.writer.Failure(reason.FailureOf(err))}
	}
	if read == nil {
		return found
	}
	found.Unseen, found.Workers = explain.UnseenDependants(dependants.Unseen(read.Seen)), read.Workers
	for _, controller := range read.Depended {
		problem, _ := dependants.Diagnose(controller.Target, controller.Seen)
		found.Findings = append(found.Findings, s.writer.Finding(problem))
	}
	return found
}

// diagnoseMachines adds the Machines to what Examine found. Failing to read them is a finding too.
func (s *site) diagnoseMachines(
	ctx context.Context, findings observed.Findings, drains []nodedrain.Forecast,
) []op.Finding {
	if findings.Snapshot.APIProblem != "" {
		return nil
	}
	survey, err := s.SurveyMachines(ctx, findings.Controllers())
	if err != nil {
		problem := s.writer.Failure(reason.FailureOf(err))
		return []op.Finding{s.writer.Finding(reason.MachinesUnread{Error: problem})}
	}
	var found []op.Finding
	for _, problem := range machine.Diagnose(findings, drains, survey) {
		found = append(found, s.writer.Finding(problem))
	}
	return found
}
