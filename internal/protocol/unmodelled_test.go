package protocol_test

import (
	"context"
	"errors"
	"time"

	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/protocol"
)

func (p *process) AwaitHolder(context.Context, []hostinfo.Host, string, time.Duration) (*hostinfo.Host, error) {
	return nil, errors.New("the model's hosts have no floating addresses")
}

// Nothing depends on a host of the model.
func (p *process) Dependants(context.Context, op.Plan) (plan.Dependants, error) {
	return plan.Dependants{}, nil
}

func (p *process) Afterwards(context.Context, op.Plan) (plan.Afterwards, error) {
	return plan.Afterwards{}, nil
}

// The model's Nodes have no pods that an eviction could move.
func (server) Evict(context.Context, op.Job, protocol.Eviction) (nodedrain.Progress, error) {
	return nodedrain.Progress{}, nil
}
