package embedded

import (
	"path/filepath"
	"time"

	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"
)

const (
	clusterName = "unseat"
	// retention is long because finished runs are the audit record.
	retention = 100 * 365 * 24 * time.Hour
	// nowhere fills the addresses that the server insists on. The transport ignores them.
	nowhere = "127.0.0.1:0"
)

func staticConfig(dir string, database *config.SQL) *config.Config {
	const store = "sqlite"
	services := map[string]config.Service{}
	for _, name := range temporal.DefaultServices {
		services[name] = config.Service{}
	}
	return &config.Config{
		Services: services,
		Persistence: config.Persistence{
			DefaultStore:     store,
			VisibilityStore:  store,
			NumHistoryShards: 1,
			DataStores:       map[string]config.DataStore{store: {SQL: database}},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10,
			MasterClusterName:        clusterName,
			CurrentClusterName:       clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: nowhere},
			},
		},
		PublicClient: config.PublicClient{HostPort: "unix:" + filepath.Join(dir, socketFile)},
	}
}

// staticHosts replace gossip, which opens ports and waits a minute for a killed predecessor to be forgotten.
func staticHosts() map[primitives.ServiceName]static.Hosts {
	hosts := map[primitives.ServiceName]static.Hosts{}
	for _, name := range temporal.DefaultServices {
		hosts[primitives.ServiceName(name)] = static.SingleLocalHost(nowhere)
	}
	return hosts
}

// dynamicConfig fits a server made for fleets to one user and a life of seconds.
func dynamicConfig() dynamicconfig.StaticClient {
	const (
		unthrottled = 1000
		workers     = 8
	)
	return dynamicconfig.StaticClient{
		dynamicconfig.EnableServerVersionCheck.Key(): false,
		// The server's own worker service does not run.
		dynamicconfig.EnableParentClosePolicyWorker.Key(): false,

		// Rate limits and look-ahead add their period to every step of a run.
		dynamicconfig.TransferProcessorMaxPollRPS.Key():                         unthrottled,
		dynamicconfig.TimerProcessorMaxPollRPS.Key():                            unthrottled,
		dynamicconfig.VisibilityProcessorMaxPollRPS.Key():                       unthrottled,
		dynamicconfig.FrontendMaxNamespaceVisibilityRPSPerInstance.Key():        unthrottled,
		dynamicconfig.TimerProcessorMaxTimeShift.Key():                          50 * time.Millisecond,
		dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():                  1,
		dynamicconfig.MatchingNumTaskqueueWritePartitions.Key():                 1,
		dynamicconfig.TransferProcessorSchedulerWorkerCount.Key():               workers,
		dynamicconfig.TimerProcessorSchedulerWorkerCount.Key():                  workers,
		dynamicconfig.MemoryTimerProcessorSchedulerWorkerCount.Key():            workers,
		dynamicconfig.VisibilityProcessorSchedulerWorkerCount.Key():             workers,
		dynamicconfig.ReplicationProcessorSchedulerWorkerCount.Key():            1,
		dynamicconfig.ReplicationLowPriorityProcessorSchedulerWorkerCount.Key(): 1,

		// Finished tasks are deleted every 30 s by default, so each short-lived server would redo
		// those of all before it. awaitListings waits for the visibility tasks to go.
		dynamicconfig.TransferProcessorUpdateAckInterval.Key():   250 * time.Millisecond,
		dynamicconfig.TimerProcessorUpdateAckInterval.Key():      time.Second,
		dynamicconfig.VisibilityProcessorUpdateAckInterval.Key(): 25 * time.Millisecond,
	}
}
