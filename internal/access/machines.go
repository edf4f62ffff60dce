package access

import (
	"cmp"
	"context"

	"github.com/unseat/unseat/internal/decide/machine"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/kube/machineapi"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
)

// Machines returns the API that has the cluster's Machines. The Nodes are read through one of these
// hosts or, with none, through any API server that the inventory leads to.
func (c *Cluster) Machines(ctx context.Context, hosts []hostinfo.Host) (machineapi.Client, error) {
	if len(hosts) > 0 {
		client, err := c.Kube(ctx, hosts)
		if err != nil {
			return machineapi.Client{}, err
		}
		return c.machines(client)
	}
	findings, client, err := c.anyAPI(ctx)
	if err != nil {
		return machineapi.Client{}, err
	}
	if client == nil {
		return machineapi.Client{}, c.apiUnavailable(findings)
	}
	return c.machines(client)
}

func (c *Cluster) machines(own *kube.Client) (machineapi.Client, error) {
	server := machineapi.NewServer(own.Typed, own.Dynamic())
	machines := machineapi.Client{Management: server, Workload: server}
	// A context alone picks another cluster of the same file.
	path, contextName := cmp.Or(c.inventory.ManagementKubeconfig, c.inventory.Kubeconfig), c.inventory.ManagementContext
	if c.inventory.ManagementKubeconfig == "" && contextName == "" {
		return machines, nil
	}
	config, err := kube.LoadConfig(path, contextName)
	if err != nil {
		return machines, op.Refuse(codes.BadInventory, "the management cluster's %v", err).Then("Correct its kubeconfig or its context.")
	}
	management, err := kube.New(config)
	if err != nil {
		return machines, err
	}
	machines.Management, machines.Name = machineapi.NewServer(management.Typed, management.Dynamic()), "the management cluster of "+cmp.Or(contextName, path)
	return machines, nil
}

func (c *Cluster) surveyMachines(ctx context.Context, hosts []hostinfo.Host) (k8s.MachineSurvey, error) {
	machines, err := c.Machines(ctx, hosts)
	if err != nil {
		return k8s.MachineSurvey{}, err
	}
	survey, err := machines.Survey(ctx)
	return survey, Forbidden(err)
}

// withMachine adds the host's Machine to a plan, which comes after the earlier ones of its batch.
// A cluster without Machines is asked nothing more.
func (c *Cluster) withMachine(ctx context.Context, request op.Request, snapshot observed.Snapshot, plan op.Plan, earlier []op.Plan) (op.Plan, error) {
	if !machine.Concerned(snapshot, plan) {
		return plan, nil
	}
	survey, err := c.surveyMachines(ctx, plan.Others)
	if err != nil {
		return op.Plan{}, err
	}
	survey.Tenants = machine.After(earlier, survey.Tenants)
	plan, refusal := machine.Plan(op.Job{Request: request, Plan: plan}, survey)
	if refusal != nil {
		return op.Plan{}, refusal
	}
	return plan, nil
}

// PlanRelease plans a request that names Machines.
func (c *Cluster) PlanRelease(ctx context.Context, request op.Request) (op.Plan, error) {
	if err := c.Permit(request); err != nil {
		return op.Plan{}, err
	}
	survey, err := c.surveyMachines(ctx, nil)
	if err != nil {
		return op.Plan{}, err
	}
	plan, refusal := machine.PlanRelease(request, c.selector, survey)
	if refusal != nil {
		return op.Plan{}, refusal
	}
	return plan, nil
}

// MustApprove reports whether the cluster's policy demands an approval of every plan.
func (c *Cluster) MustApprove() bool { return c.inventory.Policy.RequireApproval }

// DiagnoseMachines adds the Machines to what Examine found. Failing to read them is a finding too.
func (c *Cluster) DiagnoseMachines(ctx context.Context, findings observed.Findings, drains []nodedrain.Forecast) []op.Finding {
	if findings.Snapshot.APIProblem != "" {
		return nil
	}
	survey, err := c.surveyMachines(ctx, findings.Controllers())
	if err != nil {
		return []op.Finding{machine.Unread(err.Error(), "Mend that, then run the same command again.")}
	}
	return machine.Diagnose(findings, drains, survey)
}
