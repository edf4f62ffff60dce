package identify

import (
	"slices"

	"github.com/unseat/unseat/internal/cluster"
)

// cause ties a finding to the hosts that it is about, so that what follows from it becomes its evidence.
type cause struct {
	finding int
	hosts   cluster.Names
}

// accountsFor notes that the latest finding is the one about the hosts of these names.
func (d *diagnosis) accountsFor(names ...string) {
	d.causes = append(d.causes, cause{len(d.found) - 1, cluster.NamesOf(names...)})
}

// addToCause adds evidence to the finding that accounts for a host, and reports false if none does.
func (d *diagnosis) addToCause(names cluster.Names, evidence ...string) bool {
	i := slices.IndexFunc(d.causes, func(c cause) bool { return c.hosts.Meets(names) })
	if i >= 0 {
		finding := &d.found[d.causes[i].finding]
		finding.Evidence = cluster.AppendNew(finding.Evidence, evidence)
	}
	return i >= 0
}

func namesOfHost(host cluster.Host) cluster.Names {
	return host.Names().With(host.Listing.Addresses()...).With(host.Listing.Hostname)
}

// accountsForUnreached makes the latest finding the one about those of these hosts that did not answer.
func (d *diagnosis) accountsForUnreached(hosts []cluster.Host) {
	for _, host := range filter(hosts, func(host cluster.Host) bool { return !host.Reached() && !host.Listing.Worker }) {
		d.accountsFor(host.Key)
	}
}

// listedAs returns the inventory's entries that have one of a row's names or addresses.
func (d *diagnosis) listedAs(row cluster.Row) []cluster.Host {
	return filter(
		d.hosts,
		func(host cluster.Host) bool { return namesOfHost(host).Meets(row.Addresses().With(row.Names()...)) },
	)
}
