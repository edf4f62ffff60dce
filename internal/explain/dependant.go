package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// mostDependants bounds the lines about dependants.
const mostDependants = 50

func (w Writer) dependantRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.APIDependsOnTarget:
		first := dependantLine(f.Found.Dependants[0])
		return say("removing %s would cut the cluster off from its API: %s", f.Subject, first).
			Because(dependantLines(f.Found)...).
			Then("%s%s\nThen run the same command again.", w.offerRepoint(f.Found, f.Again), repairDependants(f.Found))
	case reason.DependantsUnreadable:
		return say("the kubeconfig may not read all that could depend on %s", f.Subject).Because(f.Denied...).
			Then("Apply this release's role, which reads more than earlier ones did, or leave out the kubeconfig:\n" +
				"kubectl apply -f deploy/rbac.yaml")
	case reason.LastReplicas:
		return say("node %s holds the last good replica of Longhorn volume %s", f.Node, english.Few(f.Volumes, 5)).
			Because("a replica on node "+f.Node+" has the data, and no other node that is Ready has a healthy one").
			Then("%s Then run the same command again.", evictReplicas)
	case reason.DependantsRemain:
		return say("the cluster still depends on it: %s", dependantLine(f.Found.Dependants[0])).
			Because(dependantLines(f.Found)...).Then("%s", repairDependants(f.Found))
	case reason.KubeletsSilent:
		return say("the kubelets of %s have not renewed their Leases since", english.Few(f.Nodes, 5)).
			Because("they could not be asked which API server they use").
			Then("On each, see that the server in the kubelet's kubeconfig is one that stays, such as %s, "+
				"and restart the kubelet.", f.Replacement.URL())
	case reason.FloatingAddressDown:
		return say("the API's floating address %s is not served by a host that stays", f.Address).Because(f.Error).
			Then("Stop whatever holds %s on the removed host, or power that host off. "+
				"Then see that keepalived or kube-vip on another controller takes the address.", f.Address)
	case reason.ClusterUnwell:
		return w.clusterUnwell(f)
	}
	return nil
}

func (w Writer) clusterUnwell(f reason.ClusterUnwell) *op.Refusal {
	first := w.Refusal(f.Problems[0])
	left := say("%s is removed, but %s", f.Subject, first.Message).Because(first.Evidence...)
	steps := []string{first.Next}
	for _, why := range f.Problems {
		if remain, is := why.Facts.(reason.DependantsRemain); is {
			steps[0] = w.offerRepoint(remain.Found, f.Again) + steps[0]
		}
	}
	for _, why := range f.Problems[1:] {
		problem := w.Refusal(why)
		left.Because(problem.Message).Because(problem.Evidence...)
		steps = append(steps, problem.Next)
	}
	return left.Then("%s\nThen, to check again:\n%s", strings.Join(steps, "\n"), w.RemoveCommand(f.Again))
}

func (w Writer) dependantRemark(remark op.Remark) ([]string, bool) {
	switch r := remark.(type) {
	case reason.FloatingAddressMoves:
		if r.OfAPI {
			return oneLine("%s holds the API's floating address %s, which will move; "+
				"the run ends only when the API answers there again", r.Host, r.Address)
		}
		return oneLine("%s holds the floating address %s, which will move if another host is set up to take it",
			r.Host, r.Address)
	case reason.SettingsUnread:
		return oneLine("settings that name %s may have been missed: %s", r.Host, r.Error)
	case reason.StillDependedOn:
		return oneLine("the cluster still depends on %s, so the run will end with WorkLeft and say how to repair it: %s",
			r.Host, dependantLine(r.First))
	case reason.KubeletsUnasked:
		if r.MayUseHost {
			return oneLine("the kubelets of %s could not be asked; the run ends only when each has renewed its Lease without %s",
				english.Few(r.Nodes, 5), r.Host)
		}
		return oneLine("the kubelets of %s could not be asked, but none of those nodes is connected to the API server of %s",
			english.Few(r.Nodes, 5), r.Host)
	case reason.CheckKubelets:
		return oneLine("Check the server in the kubelet's kubeconfig on %s, which is not Ready and could not be asked. "+
			"It must not be %s.", english.Few(r.Nodes, 5), r.Host)
	case reason.ChangeAPIAddress:
		var lines []string
		for _, d := range r.Dependants[:min(len(r.Dependants), mostDependants)] {
			lines = append(lines, "Change the API address: "+dependantLine(d)+".")
		}
		return lines, true
	case reason.LeaveBalancer:
		return oneLine("Take %s out of the balancer or DNS records behind %s.", r.Addresses, r.Balancer)
	case reason.ChangeJoinSetting:
		return oneLine("Change the `server` setting of %s, and of any other host on which it names %s. "+
			"Such a host still restarts, but cannot join afresh.", english.Few(r.Joiners, 5), r.Host)
	case reason.AddOnObjects:
		return oneLine("Add-ons have these objects for node %s: %s. Delete any that is still there after a few minutes.",
			r.Node, english.Few(r.Objects, 10))
	}
	return nil, false
}

func (w Writer) dependantFinding(problem reason.Problem) *op.Finding {
	switch p := problem.(type) {
	case reason.SoleDependency:
		repair := repairDependants(p.Found)
		if p.NoBalancer {
			repair = "To survive the loss of any controller, put a balancer or a floating address in front of the API, " +
				"and use that below. To be able to remove " + p.Host + ", another controller will do.\n" + repair
		}
		return &op.Finding{
			Subject: p.Host, Evidence: dependantLines(p.Found), Repair: repair,
			Message: fmt.Sprintf("the cluster depends on %s alone: %s", p.Host, dependantLine(p.Found.Dependants[0])),
		}
	default:
		return nil
	}
}

// UnseenDependants returns one line for each thing that the doctor could not look at in its search for dependants.
func UnseenDependants(unseen reason.DependantsUnseen) (lines []string) {
	for _, denied := range unseen.Denied {
		lines = append(lines, "what depends on each controller, in part: "+denied)
	}
	if len(unseen.Kubelets) > 0 {
		lines = append(lines, fmt.Sprintf("the API server that the kubelets of %s use, since they could not be asked",
			english.Few(unseen.Kubelets, 5)))
	}
	if len(unseen.Proxies) > 0 {
		lines = append(lines, fmt.Sprintf("the API server that kube-proxy on %s uses, since it is older than its ConfigMap",
			english.Few(unseen.Proxies, 5)))
	}
	return lines
}

func dependantLines(found depend.Found) (lines []string) {
	for _, d := range found.Dependants[:min(len(found.Dependants), mostDependants)] {
		lines = append(lines, dependantLine(d))
	}
	if more := len(found.Dependants) - mostDependants; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

// dependantLine says what was seen of a dependant.
func dependantLine(d depend.Dependant) string {
	switch d.Kind {
	case depend.PublishedAddress:
		if d.Host == "" {
			return fmt.Sprintf("the cluster's API address %s leads to this host alone", d.Address)
		}
		return fmt.Sprintf("the cluster's API address %s, as configured on %s, leads to this host alone",
			d.Address, d.Host)
	case depend.ResolvedName:
		return fmt.Sprintf("on %s, the API's name %s resolves to %s alone", d.Host, d.Address, d.Resolved)
	case depend.Kubelet:
		return fmt.Sprintf("the kubelet on %s reaches the API at %s alone", cmp.Or(d.Host, d.Node), d.Address)
	case depend.UnaskedKubelet:
		return fmt.Sprintf("the kubelet on %s could not be asked, and that node is connected to this host's API server",
			d.Node)
	case depend.JoinSetting:
		return fmt.Sprintf("the API server on %s has %s as its `server` setting, and may not start without it",
			d.Host, d.Address)
	case depend.ClusterSetting:
		return fmt.Sprintf("%s has %s as the API's address, in %s",
			d.Setting.Object, d.Address, cmp.Or(d.Setting.Key, "its arguments"))
	case depend.RunningProxy:
		if d.Address == "" {
			return fmt.Sprintf("kube-proxy on %s is older than its ConfigMap, and is connected to no API server",
				d.Node)
		}
		return fmt.Sprintf("kube-proxy on %s started with the address %s, and keeps it until it restarts",
			d.Node, d.Address)
	case depend.UnaskedProxy:
		return fmt.Sprintf("kube-proxy on %s is older than its ConfigMap and could not be asked, so it may use this host",
			d.Node)
	case depend.StrandedAddress:
		return fmt.Sprintf("the API is at the floating address %s, and no controller that stays runs "+
			"keepalived, kube-vip or the like for that address", d.Address)
	default:
		return fmt.Sprintf("node %s holds the last good replica of Longhorn volume %s", d.Node, d.Volume)
	}
}
