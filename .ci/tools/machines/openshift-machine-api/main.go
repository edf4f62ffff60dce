// Command openshift-machine-api runs OpenShift's own Machine, drain and MachineSet controllers
// against the cluster that $KUBECONFIG names. Only the cloud behind them is a stand-in.
package main

import (
	"log"

	"github.com/openshift/api/features"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/openshift/machine-api-operator/pkg/controller/machine"
	"github.com/openshift/machine-api-operator/pkg/controller/machineset"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/component-base/featuregate"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func main() {
	ctrl.SetLogger(klog.Background())
	check(machinev1.AddToScheme(scheme.Scheme))
	options := ctrl.Options{Metrics: server.Options{BindAddress: "0"}}
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), options)
	check(err)
	gates := featuregate.NewFeatureGate()
	check(gates.Add(map[featuregate.Feature]featuregate.FeatureSpec{
		featuregate.Feature(features.FeatureGateMachineAPIMigration): {},
	}))
	check(machine.AddWithActuator(manager, cloud{manager.GetClient(), manager.GetAPIReader()}, gates))
	check(machineset.Add(manager, options, gates))
	check(manager.Start(ctrl.SetupSignalHandler()))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
