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
