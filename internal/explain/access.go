package explain

import (
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// mostPodsNamed bounds the pods that a refusal names.
const mostPodsNamed = 5

const (
	ifOtherMachine = "If another machine has its address now, drop the entry from the inventory instead."
	// hostMustStop is the advice for a host that has answered, and cannot be used.
	hostMustStop = "The host answers, so it must be stopped. Fix that, or power the host off, " +
		"then run the same command again. " + ifOtherMachine
)

func (w Writer) accessRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.ForbiddenByPolicy:
		return say("the policy of cluster %s forbids %s", w.Cluster, f.Option).
			Then("Leave out %s, or have the policy in the cluster's inventory changed.", Flag(op.Option{Field: f.Option}))
	case reason.LoginDenied:
		return say("%s", f.Error).Then("Fix the access, then run the same command again.")
	case reason.UnreadHostAnswers:
		return say("host %s is not gone: it answers over SSH", f.Host).Because(f.Host.Problem).
			Then("Fix that and leave out --gone, or power the host off and run the same command again. %s", ifOtherMachine)
	case reason.CertificatesLapsed:
		return certificatesLapsed(f.Lapses)
	case reason.APIDenied:
		return say("%s", f.Error).Then("Grant the role in deploy/rbac.yaml, or leave out the kubeconfig.")
	case reason.AdmissionRejected:
		return admissionRejected(f)
	case reason.KubeconfigOfOtherCluster:
		return say("kubeconfig %s is for another cluster: its CA did not sign the API server of %s", f.Kubeconfig, f.Host).
			Then("Give this cluster's kubeconfig and context, or none.")
	case reason.KubeconfigUnusable:
		if f.Management {
			return say("the management cluster's %s", f.Error).Then("Correct its kubeconfig or its context.")
		}
		return say("%s", f.Error).Then("Correct the kubeconfig or the context.")
	case reason.NoAPIServerStays:
		return say("no host that stays in cluster %s is known to run an API server", w.Cluster).Because(f.Problems...).
			Then("Add such a host to the inventory, or join one, then run the same command again.")
	case reason.NoWayToAPI:
		return say("the Kubernetes API of cluster %s cannot be read: %s", w.Cluster, f.Problem).Then("Give a kubeconfig.")
	case reason.PodsStillRun:
		return say("host %s still has pods that its kubelet cannot stop: %s", f.Host, english.Few(f.Pods, mostPodsNamed)).
			Because("each is a StatefulSet's or has an attached volume, and would start elsewhere beside the one here").
			Then("Get the kubelet working, so that the drain can stop them. " +
				"Or reboot the host, or power it off and add --gone. Then run the same command again.")
	}
	return nil
}

func (w Writer) accessRemark(remark op.Remark) ([]string, bool) {
	switch f := remark.(type) {
	case reason.DistributionAdvice:
		return []string{f.Advice}, true
	case reason.AddOnsUnread:
		return []string{"add-ons may have more objects for the node: " + w.Failure(f.Failure)}, true
	}
	return nil, false
}

// Failure words an error in one line.
func (w Writer) Failure(failure reason.Failure) string {
	if failure.Cause != nil {
		return w.Refusal(failure.Cause).Error()
	}
	return failure.Error
}
