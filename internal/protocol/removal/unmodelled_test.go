package removal_test

import (
	"context"
	"errors"
	"time"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/op"
)

func (p *process) AwaitHolder(context.Context, []hostinfo.Host, string, time.Duration) (*hostinfo.Host, error) {
	return nil, errors.New("the model's hosts have no floating addresses")
}

// Nothing depends on a host of the model.
func (p *process) CheckDependants(context.Context, op.Job) error { return nil }
func (p *process) VerifyWell(context.Context, op.Job) error      { return nil }
