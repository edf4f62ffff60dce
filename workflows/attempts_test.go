package workflows_test

import (
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/model/op"
)

// noSpareAttempts ends a step of the stage at the limit where a real activity ends itself.
type noSpareAttempts struct {
	interceptor.WorkerInterceptorBase
}

func (*noSpareAttempts) InterceptWorkflow(
	_ workflow.Context, next interceptor.WorkflowInboundInterceptor,
) interceptor.WorkflowInboundInterceptor {
	return &limitingInbound{interceptor.WorkflowInboundInterceptorBase{Next: next}}
}

type limitingInbound struct {
	interceptor.WorkflowInboundInterceptorBase
}

func (i *limitingInbound) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return i.Next.Init(&limitingOutbound{interceptor.WorkflowOutboundInterceptorBase{Next: next}})
}

type limitingOutbound struct {
	interceptor.WorkflowOutboundInterceptorBase
}

func (o *limitingOutbound) ExecuteActivity(ctx workflow.Context, step string, input ...any) workflow.Future {
	if policy := workflow.GetActivityOptions(ctx).RetryPolicy; policy != nil && policy.MaximumAttempts > op.SpareAttempts {
		policy.MaximumAttempts -= op.SpareAttempts
		ctx = workflow.WithRetryPolicy(ctx, *policy)
	}
	return o.Next.ExecuteActivity(ctx, step, input...)
}
