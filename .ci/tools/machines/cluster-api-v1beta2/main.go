// Command cluster-api-v1beta2 runs Cluster API's own Machine controller, and none of its others,
// against the cluster that $KUBECONFIG names.
package main

import (
	"log"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const name = "machine-controller"

func main() {
	ctrl.SetLogger(klog.Background())
	ctx := ctrl.SetupSignalHandler()
	check(clusterv1.AddToScheme(scheme.Scheme))
	check(apiextensionsv1.AddToScheme(scheme.Scheme))
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Metrics: server.Options{BindAddress: "0"},
		Cache:   setup.ManagerCacheOptions(scheme.Scheme, name, "", 10*time.Minute), Client: setup.ManagerClientOptions(),
	})
	check(err)
	check(index.AddDefaultIndexes(ctx, manager))
	workloads, err := clustercache.SetupWithManager(ctx, manager, clustercache.Options{
		SecretClient: manager.GetClient(), Cache: setup.ClusterCacheCacheOptions(),
		Client: setup.ClusterCacheClientOptions(name, 20, 30),
	}, controller.Options{})
	check(err)
	machines := machine.Reconciler{
		Client: manager.GetClient(), APIReader: manager.GetAPIReader(), ClusterCache: workloads,
		RemoteConditionsGracePeriod: 5 * time.Minute,
	}
	check(machines.SetupWithManager(ctx, manager, controller.Options{}))
	check(manager.Start(ctx))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
