package removal_test

import (
	"context"
	"errors"
	"time"

	"github.com/unseat/unseat/internal/cluster"
)

func (p *process) AwaitHolder(context.Context, []cluster.Host, string, time.Duration) (*cluster.Host, error) {
	return nil, errors.New("the model's hosts have no floating addresses")
}

// Nothing depends on a host of the model.
func (p *process) CheckDependants(context.Context, cluster.Job) error { return nil }
func (p *process) VerifyWell(context.Context, cluster.Job) error      { return nil }
