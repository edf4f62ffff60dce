// Command provision is a worker of your own that hosts unseat, and a workflow that calls it.
//
//	provision -clusters DIR -provision ./provision.sh
//	temporal workflow execute --type ProvisionAndReplace --task-queue provision \
//	  --input '{"cluster":"prod","old":"cp3","new":"cp4"}'
package main

import (
	"context"
	"flag"
	"log"
	"os/exec"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/unseat/unseat/worker"
)

const taskQueue = "provision"

func main() {
	clusters := flag.String("clusters", "", "the folder of inventories")
	provision := flag.String("provision", "",
		"a program that takes CLUSTER and HOST, makes that host and lists it in the inventory; it may be run twice")
	flag.Parse()
	if *clusters == "" || *provision == "" {
		log.Fatal("give -clusters and -provision")
	}
	if err := run(*clusters, *provision); err != nil {
		log.Fatal(err)
	}
}

func run(dir, provision string) error {
	clusters, err := worker.OpenDirectory(dir, worker.DirectoryOptions{TaskQueue: taskQueue})
	if err != nil {
		return err
	}
	defer clusters.Close()
	temporal, err := client.Dial(envconfig.MustLoadDefaultClientOptions())
	if err != nil {
		return err
	}
	defer temporal.Close()

	w := sdkworker.New(temporal, taskQueue, worker.Options())
	worker.Register(w, worker.Config{Clusters: clusters.Find})
	w.RegisterWorkflow(ProvisionAndReplace)
	w.RegisterActivityWithOptions(func(ctx context.Context, in Replacement) error {
		return exec.CommandContext(ctx, provision, in.Cluster, in.New).Run()
	}, activity.RegisterOptions{Name: provisionActivity})
	return w.Run(sdkworker.InterruptCh())
}
