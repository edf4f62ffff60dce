// Command cluster-api-v1beta1 runs the Machine controller of the Cluster API release that Harvester
// 1.7 builds against, on the cluster that $KUBECONFIG names.
package main

import (
	"log"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/v1beta1"
	"sigs.k8s.io/cluster-api/api/v1beta1/index"
	"sigs.k8s.io/cluster-api/controllers"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	poolv1 "sigs.k8s.io/cluster-api/exp/api/v1beta1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func main() {
	ctrl.SetLogger(klog.Background())
	ctx := ctrl.SetupSignalHandler()
	check(clusterv1.AddToScheme(scheme.Scheme))
	check(poolv1.AddToScheme(scheme.Scheme))
	check(apiextensionsv1.AddToScheme(scheme.Scheme))
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: server.Options{BindAddress: "0"}})
	check(err)
	check(index.AddDefaultIndexes(ctx, manager))
	workloads, err := clustercache.SetupWithManager(ctx, manager, clustercache.Options{
		SecretClient: manager.GetClient(),
		Cache:        clustercache.CacheOptions{Indexes: []clustercache.CacheOptionsIndex{clustercache.NodeProviderIDIndex}},
		Client: clustercache.ClientOptions{
			UserAgent: "machine-controller", Cache: clustercache.ClientCacheOptions{DisableFor: []client.Object{&corev1.Pod{}}},
		},
	}, controller.Options{})
	check(err)
	machines := controllers.MachineReconciler{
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
