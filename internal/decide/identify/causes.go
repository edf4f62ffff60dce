package identify

import (
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// cause ties a finding to the hosts that it is about, so that what follows from it becomes its evidence.
type cause struct {
	finding int
	hosts   netname.Names
}

// accountsFor notes that the latest finding is the one about the hosts of these names.
func (d *diagnosis) accountsFor(names ...string) {
	d.causes = append(d.causes, cause{len(d.found) - 1, netname.NamesOf(names...)})
}

// addToCause adds evidence to the finding that accounts for a host, and reports false if none does.
func (d *diagnosis) addToCause(names netname.Names, evidence ...string) bool {
	i := slices.IndexFunc(d.causes, func(c cause) bool { return c.hosts.Meets(names) })
	if i >= 0 {
		finding := &d.found[d.causes[i].finding]
		finding.Evidence = english.AppendNew(finding.Evidence, evidence)
	}
	return i >= 0
}

func namesOfHost(host hostinfo.Host) netname.Names {
	return host.Names().With(host.Listing.Addresses()...).With(host.Listing.Hostname)
}

// accountsForUnreached makes the latest finding the one about those of these hosts that did not answer.
func (d *diagnosis) accountsForUnreached(hosts []hostinfo.Host) {
	for _, host := range filter(hosts, func(host hostinfo.Host) bool { return !host.Reached() && !host.Listing.Worker }) {
		d.accountsFor(host.Key)
	}
}

// listedAs returns the inventory's entries that have one of a row's names or addresses.
func (d *diagnosis) listedAs(row observed.Row) []hostinfo.Host {
	return filter(
		d.hosts,
		func(host hostinfo.Host) bool { return namesOfHost(host).Meets(row.Addresses().With(row.Names()...)) },
	)
}
