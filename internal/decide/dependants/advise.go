package dependants

import (
	"slices"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Advise adds to a plan that was not refused what its operator should know before, and do after.
func Advise(plan *op.Plan, target Target, seen Seen) {
	s, name := newSearch(target, seen), target.Subject.Name
	add := func(remarks ...op.Remark) { plan.Remarks = slices.Concat(plan.Remarks, remarks) }

	for _, address := range target.Floating() {
		ofAPI := target.HasAPI && len(APIAt(address, target, seen)) > 0
		add(reason.FloatingAddressMoves{Host: name, Address: address, OfAPI: ofAPI})
	}
	if !target.HasAPI {
		return
	}
	if !target.Left {
		plan.Unconfirmed = Unconfirmed(target, seen)
		add(s.kubeletRemarks(plan.Unconfirmed)...)
		add(s.addressRemarks(plan.Addresses)...)
	}
	plan.Idle = plan.Idle && len(Unsettled(target, seen)) == 0
	for _, denied := range seen.Denied {
		add(reason.SettingsUnread{Host: name, Error: denied})
	}
	found := Find(target, seen)
	if len(found) > 0 {
		add(reason.ChangeAPIAddress{Dependants: found})
	}
	if certain := lists.Filter(found, depend.Dependant.Certain); len(certain) > 0 {
		plan.Idle = false
		add(reason.StillDependedOn{Host: name, First: certain[0]})
	}
}

// kubeletRemarks is about the kubelets that could not be asked for their server.
func (s search) kubeletRemarks(unconfirmed []string) (remarks []op.Remark) {
	name := s.target.Subject.Name
	var unasked, notReady []string
	for _, node := range s.unasked() {
		if node.Ready != "True" {
			notReady = append(notReady, node.Name)
		} else if _, told := s.KubeletServers[node.Name]; !told {
			unasked = append(unasked, node.Name)
		}
	}
	switch {
	case len(unconfirmed) > 0:
		remarks = append(remarks, reason.KubeletsUnasked{Host: name, Nodes: unconfirmed, MayUseHost: true})
	case len(unasked) > 0:
		remarks = append(remarks, reason.KubeletsUnasked{Host: name, Nodes: unasked})
	}
	if len(notReady) > 0 {
		remarks = append(remarks, reason.CheckKubelets{Host: name, Nodes: notReady})
	}
	return remarks
}

// addressRemarks is about the places that list the target and work without it. The addresses are the plan's.
func (s search) addressRemarks(addresses netname.Names) (remarks []op.Remark) {
	if len(addresses) == 0 {
		addresses = lists.Filter(s.own, netname.IsIP)
	}
	for _, published := range s.publishedAddresses() {
		if !s.leadsHere(published) && !netname.IsLoopback(published) && !s.target.Taken.Has(published) {
			remarks = append(remarks, reason.LeaveBalancer{Balancer: published, Addresses: addresses})
		}
	}
	var joiners []string
	for _, host := range s.staying {
		if !host.ServesAPI && s.own.Has(host.JoinAddress) {
			joiners = append(joiners, host.String())
		}
	}
	if len(joiners) > 0 {
		remarks = append(remarks, reason.ChangeJoinSetting{Host: s.target.Subject.Name, Joiners: joiners})
	}
	return remarks
}
