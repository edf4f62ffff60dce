package observe

import (
	"context"

	"github.com/unseat/unseat/internal/connect"
	"github.com/unseat/unseat/internal/kube/machineapi"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
)

// Machines returns the API that has the cluster's Machines. The Nodes are read through one of these
// hosts or, with none, through any API server that the inventory leads to.
func (o Observer) Machines(ctx context.Context, hosts []hostinfo.Host) (machineapi.Client, error) {
	client, err := o.requireAPI(ctx, hosts)
	if err != nil {
		return machineapi.Client{}, err
	}
	return o.cluster.Machines(client)
}

// SurveyMachines reads all Machines, through the same hosts as [Observer.Machines].
func (o Observer) SurveyMachines(ctx context.Context, hosts []hostinfo.Host) (k8s.MachineSurvey, error) {
	machines, err := o.Machines(ctx, hosts)
	if err != nil {
		return k8s.MachineSurvey{}, err
	}
	survey, err := machines.Survey(ctx)
	return survey, connect.Forbidden(err)
}
