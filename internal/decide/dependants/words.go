package dependants

import (
	"cmp"
	"fmt"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// mostLines bounds the evidence of a refusal.
const mostLines = 50

// String says what was seen.
func (d Dependant) String() string {
	switch d.Kind {
	case PublishedAddress:
		if d.Host.Key == "" {
			return fmt.Sprintf("the cluster's API address %s leads to this host alone", d.Address)
		}
		return fmt.Sprintf("the cluster's API address %s, as configured on %s, leads to this host alone",
			d.Address, d.Host)
	case ResolvedName:
		return fmt.Sprintf("on %s, the API's name %s resolves to %s alone", d.Host, d.Address, d.Resolved)
	case Kubelet:
		return fmt.Sprintf("the kubelet on %s reaches the API at %s alone", cmp.Or(d.Host.String(), d.Node), d.Address)
	case UnaskedKubelet:
		return fmt.Sprintf("the kubelet on %s could not be asked, and that node is connected to this host's API server",
			d.Node)
	case JoinSetting:
		return fmt.Sprintf("the API server on %s has %s as its `server` setting, and may not start without it",
			d.Host, d.Address)
	case ClusterSetting:
		return fmt.Sprintf("%s has %s as the API's address, in %s",
			d.Setting.Object, d.Address, cmp.Or(d.Setting.Key, "its arguments"))
	case RunningProxy:
		if d.Address == "" {
			return fmt.Sprintf("kube-proxy on %s is older than its ConfigMap, and is connected to no API server",
				d.Node)
		}
		return fmt.Sprintf("kube-proxy on %s started with the address %s, and keeps it until it restarts",
			d.Node, d.Address)
	case UnaskedProxy:
		return fmt.Sprintf(
			"kube-proxy on %s is older than its ConfigMap and could not be asked, so it may use this host",
			d.Node,
		)
	case StrandedAddress:
		return fmt.Sprintf("the API is at the floating address %s, and no controller that stays runs "+
			"keepalived, kube-vip or the like for that address", d.Address)
	default:
		return fmt.Sprintf("node %s holds the last good replica of Longhorn volume %s", d.Node, d.Volume)
	}
}

func evidence(found []Dependant) []string {
	var lines []string
	for _, d := range found[:min(len(found), mostLines)] {
		lines = append(lines, d.String())
	}
	if len(found) > mostLines {
		lines = append(lines, fmt.Sprintf("and %d more", len(found)-mostLines))
	}
	return lines
}

const evictReplicas = "Bring the node up, request its eviction in Longhorn, and wait for the rebuilds. " +
	"If the data is lost or not needed, delete the volume."

func wouldLoseVolumes(found []Dependant) *reason.Reason {
	if len(found) == 0 {
		return nil
	}
	var volumes []string
	for _, d := range found {
		volumes = append(volumes, d.Volume)
	}
	node := found[0].Node
	return op.Refuse(codes.LastReplica, "node %s holds the last good replica of Longhorn volume %s",
		node, english.Few(volumes, 5)).
		Because(fmt.Sprintf("a replica on node %s has the data, and no other node that is Ready has a healthy one",
			node)).
		Then("%s Then run the same command again.", evictReplicas)
}

// GrantReads is the step that gives a kubeconfig what finding dependants takes.
const GrantReads = "Apply this release's role, which reads more than earlier ones did, or leave out the kubeconfig:\n" +
	"kubectl apply -f deploy/rbac.yaml"

// AddOnObjects words the objects that add-ons keep for a node, which a removal leaves to them.
func AddOnObjects(node string, objects []string) string {
	return fmt.Sprintf(
		"Add-ons have these objects for node %s: %s. Delete any that is still there after a few minutes.",
		node,
		english.Few(objects, 10),
	)
}

// AddressDown words a floating address that has not come back on another host.
func AddressDown(address, problem string) *reason.Reason {
	return op.Refuse(codes.WorkLeft, "the API's floating address %s is not served by a host that stays",
		address).
		Because(problem).
		Then("Stop whatever holds %s on the removed host, or power that host off. "+
			"Then see that keepalived or kube-vip on another controller takes the address.", address)
}
