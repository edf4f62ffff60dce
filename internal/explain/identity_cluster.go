package explain

import (
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// clusterStateRefusal words a cluster in which no request can be judged.
func (w Writer) clusterStateRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.ClusterNotWritable:
		return w.clusterNotWritable(f)
	case reason.ControllersUnasked:
		return controllersUnasked(f)
	case reason.NoControllerShowsMember:
		return hostNotAnswering(f.Host).Because("no controller has shown a member").Because(observations(f.Observations)...)
	case reason.HostsOfSeveralClusters:
		return sayAbout(f.Observations, "the hosts of cluster %s divide evenly between different %s clusters",
			f.Cluster, f.Store).
			Then("List only one cluster's hosts in the inventory.")
	case reason.NoControllerListed:
		return say("the inventory of cluster %s lists no controller", f.Cluster).
			Because("only a controller's host can reach a member").Then("Add the controllers to it.")
	case reason.NoKnownDistribution:
		return sayAbout(f.Observations, "no host of cluster %s has a member of a distribution that unseat knows", f.Cluster).
			Then("Check that the inventory lists the controllers, and gives their data dir if it is not the default.")
	case reason.InstallationUnsupported:
		return sayAbout(f.Observations, "host %s is installed in a way that unseat cannot work with: %s", f.Host, f.Why).
			Then("Remove the node with the distribution's own commands.")
	case reason.StorageUnsupported:
		return sayAbout(f.Observations, "host %s keeps its state in %s, so it has no etcd member to remove",
			f.Host, f.Storage).
			Then("Drain and delete its Node, then stop the host with the distribution's own commands.")
	case reason.APIUnread:
		return sayAbout(f.Observations, "the Kubernetes API of cluster %s cannot be read: %s", f.Cluster, f.Problem).
			Because("the claim is kept there, and an object that cannot be read is not absent").
			Then("Make an API server on a surviving controller reachable, then run the same command again.")
	case reason.APIBehindDeniedHost:
		return hostNotAnswering(f.Host).Because("the Kubernetes API cannot be read through any other host: " + f.Problem)
	}
	return nil
}

func (w Writer) clusterNotWritable(f reason.ClusterNotWritable) *op.Refusal {
	refusal := w.Refusal(f.Cause)
	if f.Unasked != nil {
		unasked := controllersUnasked(*f.Unasked)
		refusal.Message, refusal.Next = unasked.Message, unasked.Next
	}
	if f.Stopped != nil {
		refusal.Then("An earlier run stopped host %s. To start it again:\n%s",
			f.Stopped, w.RestoreCommand(f.Stopped.Address, f.StoppedID))
	}
	refusal.Evidence = english.AppendNew(refusal.Evidence, f.Unreached)
	return refusal
}

func controllersUnasked(f reason.ControllersUnasked) *op.Refusal {
	var names []string
	for _, host := range f.Controllers {
		names = append(names, host.String())
	}
	return say("the controllers %s cannot be asked, so it is unknown whether %s has a quorum",
		english.Few(names, 5), f.Store).
		Because(f.Unreached...).Because(hostsSeen(f.Store, f.Hosts...)...).
		Then("Make sure that you can log in to them with ssh, then run the same command again.")
}
