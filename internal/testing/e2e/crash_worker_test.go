//go:build lab

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	"go.uber.org/zap"
	"google.golang.org/grpc"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/temporal/logging"
	"github.com/unseat/unseat/worker"
)

// moment is a place in the life of an activity.
type moment string

const (
	beforeEffect moment = "before"
	beforeReply  moment = "done"
	afterReply   moment = "replied"
)

// The worker also prints these lines around each activity, and does not wait after them.
const (
	activityBegan    = "began"
	activityReturned = "returned"
)

var moments = []moment{beforeEffect, beforeReply, afterReply}

// steppedWorkerArgument turns the test binary into the product's worker, with one addition: at each
// moment of each activity it prints where it is, and waits for a line on its standard input.
const steppedWorkerArgument = "stepped-worker"

func init() {
	if len(os.Args) == 5 && os.Args[1] == steppedWorkerArgument {
		fmt.Fprintln(os.Stderr, runSteppedWorker(os.Args[2], os.Args[3], os.Args[4]))
		os.Exit(1)
	}
}

func runSteppedWorker(address, taskQueue, clusters string) error {
	logger := zap.Must(zap.NewDevelopment(zap.IncreaseLevel(zap.InfoLevel), zap.AddStacktrace(zap.FatalLevel),
		zap.WithCaller(false)))
	s := &stepper{goAhead: bufio.NewReader(os.Stdin)}
	temporal, err := client.NewLazyClient(client.Options{
		HostPort: address, Logger: logging.Temporal(logger), Interceptors: []interceptor.ClientInterceptor{s},
		ConnectionOptions: client.ConnectionOptions{
			DialOptions: []grpc.DialOption{grpc.WithChainUnaryInterceptor(s.interceptReply)},
		},
	})
	if err != nil {
		return err
	}
	directory, err := worker.OpenDirectory(clusters, worker.DirectoryOptions{})
	if err != nil {
		return err
	}
	// The server may be down, so a worker that fails is started again.
	for {
		err := worker.New(temporal, taskQueue, worker.Config{Clusters: directory.Find, Logger: logger}).Run(nil)
		logger.Warn("the worker failed", zap.Error(err))
		time.Sleep(time.Second)
	}
}

type stepper struct {
	interceptor.InterceptorBase
	steps sync.Map // by task token

	// While one activity waits, no other passes a moment.
	turn    sync.Mutex
	goAhead *bufio.Reader
}

func (s *stepper) announce(step op.Step, at moment) {
	fmt.Println(step, at)
	_, _ = s.goAhead.ReadString('\n') // if the test is gone, so is the sandbox
}

func (s *stepper) interceptReply(
	ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker,
	options ...grpc.CallOption,
) error {
	completion, completes := request.(*workflowservice.RespondActivityTaskCompletedRequest)
	if !completes {
		return invoke(ctx, method, request, reply, conn, options...)
	}
	s.turn.Lock()
	defer s.turn.Unlock()
	err := invoke(ctx, method, request, reply, conn, options...)
	if step, _ := s.steps.Load(string(completion.GetTaskToken())); err == nil {
		s.announce(step.(op.Step), afterReply)
	}
	return err
}

func (s *stepper) InterceptActivity(
	_ context.Context, next interceptor.ActivityInboundInterceptor,
) interceptor.ActivityInboundInterceptor {
	return &steppedActivity{interceptor.ActivityInboundInterceptorBase{Next: next}, s}
}

type steppedActivity struct {
	interceptor.ActivityInboundInterceptorBase
	*stepper
}

func (a *steppedActivity) ExecuteActivity(ctx context.Context, in *interceptor.ExecuteActivityInput) (any, error) {
	info := activity.GetInfo(ctx)
	step := op.Step(info.ActivityType.Name)
	a.steps.Store(string(info.TaskToken), step)
	fmt.Println(activityBegan)
	defer fmt.Println(activityReturned)
	a.wait(ctx, step, beforeEffect)
	result, err := a.Next.ExecuteActivity(ctx, in)
	if err == nil {
		a.wait(ctx, step, beforeReply)
	}
	return result, err
}

// wait heartbeats, so that only the fault can cost an attempt.
func (a *steppedActivity) wait(ctx context.Context, step op.Step, at moment) {
	passed := make(chan struct{})
	go func() {
		a.turn.Lock()
		defer a.turn.Unlock()
		a.announce(step, at)
		close(passed)
	}()
	for {
		select {
		case <-passed:
			return
		case <-time.After(200 * time.Millisecond):
			activity.RecordHeartbeat(ctx)
		}
	}
}
