package activities

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"

	"github.com/unseat/unseat/workflows"
)

// A namespace allows ten searches a second, so an answer is kept for a while.
const (
	searchMemory  = time.Minute
	searchTimeout = 5 * time.Second
)

// searchProbe finds out whether the namespace has our search attributes.
type searchProbe struct {
	mu    sync.Mutex
	asked time.Time
	has   bool
}

// searchable tries a search, since a worker may not be allowed to list the attributes. On any
// doubt the answer is no.
func (p *searchProbe) searchable(ctx context.Context) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.asked) > searchMemory {
		query := fmt.Sprintf("%s = '-' AND %s = '-' AND %s = '-'",
			workflows.ClusterAttribute.GetName(), workflows.HostsAttribute.GetName(), workflows.OutcomeAttribute.GetName())
		ctx, cancel := context.WithTimeout(ctx, searchTimeout)
		defer cancel()
		_, err := activity.GetClient(ctx).CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: query})
		p.asked, p.has = time.Now(), err == nil
	}
	return p.has
}
