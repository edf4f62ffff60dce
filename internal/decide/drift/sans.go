// Package drift compares a cluster with the inventory from which it is installed. It does no I/O.
//
// k0sctl lists every controller's addresses in spec.api.sans of every controller's configuration. Whenever the file
// that it would write differs from the one that is there, it restarts that controller, and it does so on all at once.
package drift

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/plumbing/english"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Change is a change of the controllers in an inventory.
type Change struct {
	Installer hostinfo.Installer
	// Staying holds the controllers that the inventory will have, in its order.
	Staying []hostinfo.Host
	// Dropped holds the names and addresses of the host that it is about to lose.
	Dropped netname.Names
}

// SANs returns the changes after which the installer finds nothing to write. Only the dropped host's names go: any
// other may be in use, and the certificate would lose it at the next restart.
func (c Change) SANs() (changes []op.SANChange) {
	managed := lists.Filter(c.Staying, func(host hostinfo.Host) bool { return host.SANs != nil })
	if c.Installer.Name != hostinfo.K0sctl || len(managed) == 0 {
		return nil
	}
	needed := netname.NamesOf(c.Installer.SANs...)
	for _, host := range c.Staying {
		needed = needed.With(namesOf(host)...).With(host.APIAddress)
	}
	kept := func(host hostinfo.Host) []string {
		return lists.Filter(host.SANs.Names, func(name string) bool { return needed.Has(name) || !c.Dropped.Has(name) })
	}
	wanted := c.completed(kept(managed[0])) // the order counts too, so all follow one list
	for _, host := range managed {
		to := english.AppendNew(slices.Clone(wanted), kept(host))
		concerned := host.SANs.Generated || len(kept(host)) < len(host.SANs.Names)
		if concerned && !slices.Equal(to, host.SANs.Names) {
			changes = append(changes, op.SANChange{Key: host.Key, From: host.SANs.Names, To: to})
		}
	}
	return changes
}

// completed adds the controllers that a list lacks, each where k0sctl would: after the inventory's own names, and
// before the controllers that follow it.
func (c Change) completed(list []string) []string {
	at := len(list)
	for _, host := range slices.Backward(c.Staying) {
		switch i := slices.IndexFunc(list, namesOf(host).Has); {
		case i < 0:
			list = slices.Insert(list, at, sansOf(host)...)
		case !slices.Contains(c.Installer.SANs, list[i]):
			at = i
		}
	}
	return list
}

// sansOf returns what k0sctl lists for a controller. It makes the private address, which it may have found out by
// itself, that of the member too.
func sansOf(host hostinfo.Host) []string {
	address := cmp.Or(host.Listing.Alias, host.Listing.Address)
	return slices.Compact([]string{address, cmp.Or(host.Listing.PrivateAddress, host.PeerAddress, address)})
}

// namesOf returns all by which k0sctl may have listed a controller.
func namesOf(host hostinfo.Host) netname.Names {
	fixed := lists.Filter(host.Addresses, func(address string) bool { return !host.Floating.Has(address) })
	return host.Listing.Addresses().With(fixed...).With(host.PeerAddress)
}
