package starter

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.temporal.io/api/workflowservice/v1"
)

// Filter picks runs. The zero value picks all.
type Filter struct {
	Cluster string
	// Name is a workflow ID, a run ID, a member ID, or any name or address of the host.
	Name string
	// Open leaves out the runs that have ended.
	Open bool
	// Limit is the most runs to return. Zero is no limit.
	Limit int
}

const (
	pageSize = 100
	// maxPages bounds a search of a namespace with years of runs.
	maxPages = 50
)

// Picks reports whether a run passes the filter. A dry run is picked only by its ID.
func (f Filter) Picks(run Run) bool {
	if f.Open && !run.Open() || f.Cluster != "" && f.Cluster != run.Status.Request.Cluster {
		return false
	}
	if run.HasID(f.Name) {
		return true
	}
	named := f.Name == "" || run.concerns(f.Name) || run.Subject().MemberID.String() == strings.ToLower(f.Name)
	return named && !run.Status.Request.DryRun
}

// HasID reports whether id is that of the run or of its workflow.
func (r Run) HasID(id string) bool { return id == r.Workflow || strings.EqualFold(id, r.Run) }

// List returns the runs that the filter picks, whoever started them: those that are open first, then
// the latest. Temporal's listing can lag by a moment.
func (c *Client) List(ctx context.Context, filter Filter) ([]Run, error) {
	request := &workflowservice.ListWorkflowExecutionsRequest{
		PageSize: pageSize, Query: "WorkflowType IN ('" + strings.Join(workflowTypes, "', '") + "')",
	}
	if filter.Open {
		request.Query += " AND ExecutionStatus = 'Running'"
	}
	var runs []Run
	for range maxPages {
		page, err := c.temporal.ListWorkflow(ctx, request)
		if err != nil {
			return nil, fmt.Errorf("list the removals: %w", err)
		}
		for _, info := range page.GetExecutions() {
			run, err := runOf(info)
			if err == nil && (run.Open() || !run.Status.Done) {
				run, err = c.Describe(ctx, run.Ref)
			}
			if err != nil {
				return nil, err
			}
			if !filter.Picks(run) {
				continue
			}
			if runs = append(runs, run); len(runs) == filter.Limit {
				return runs, nil
			}
		}
		if request.NextPageToken = page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			break
		}
	}
	return runs, nil
}

// Unfinished returns the open runs of a cluster, or of any, that go by name as in a [Filter].
// Unlike List, it does not lag for a run under [WorkflowID], or for one named by its workflow ID.
func (c *Client) Unfinished(ctx context.Context, cluster, name string) ([]Run, error) {
	filter := Filter{Cluster: cluster, Name: name, Open: true}
	runs, err := c.List(ctx, filter)
	if err != nil {
		return nil, err
	}
	for _, id := range []string{WorkflowID(cluster), name} {
		if id == "" || slices.ContainsFunc(runs, func(run Run) bool { return run.Workflow == id }) {
			continue
		}
		run, err := c.Describe(ctx, Ref{Workflow: id})
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		if err == nil && filter.Picks(run) {
			runs = append(runs, run)
		}
	}
	return runs, nil
}
