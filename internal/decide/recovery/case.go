package recovery

import (
	"cmp"
	"slices"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// Case is all that has been read for a recovery that unseat carries out itself.
type Case struct {
	observed.Findings
	// Seen holds what has been read on each of the [Case.Controllers], by its key.
	Seen map[string]recovering.Seen
	// Backup and Backed are set if the request names a backup.
	Backup *recovering.Backup
	Backed recovering.Contents
}

func (c Case) hosts() []hostinfo.Host { return quorum.NonWorkers(c.Findings) }

// authority returns the fingerprint of the cluster's CA. If no host has a member's data, all must agree on it.
func (c Case) authority() string {
	var all []string
	for _, host := range c.hosts() {
		if host.Authority != "" && !slices.Contains(all, host.Authority) {
			all = append(all, host.Authority)
		}
	}
	switch etcd := c.Snapshot.Etcd; {
	case len(all) == 1:
		return all[0]
	case etcd.Split:
		return ""
	default:
		return etcd.Authority
	}
}

// Controllers returns the machines that answer, and are installed to run one of the cluster's members. They may have
// no data.
func (c Case) Controllers() (found []hostinfo.Host) {
	hosts, authority := c.hosts(), c.authority()
	slices.SortStableFunc(hosts, func(a, b hostinfo.Host) int {
		return lists.FalseFirst(a.ReachedByFloatingAddress(), b.ReachedByFloatingAddress())
	})
	for _, host := range hosts {
		installed := host.Reached() && host.Service != nil && host.Storage == "" && host.Unsupported == ""
		retired := host.Fence != nil && host.Fence.State == hostinfo.FenceLeft
		ours := authority != "" && host.Authority == authority
		if installed && ours && !retired && !slices.ContainsFunc(found, host.SameMachine) {
			found = append(found, host)
		}
	}
	return found
}

// candidates returns the controllers that may survive. One that has lost its data may have begun an empty cluster,
// which only a backup replaces.
func (c Case) candidates() []hostinfo.Host {
	return lists.Filter(c.Controllers(), func(host hostinfo.Host) bool {
		return c.Request.FromBackup != "" || !c.Snapshot.Etcd.IsForeign(host)
	})
}

// ToRead returns the next controller whose whole data the plan needs, if there is one. That is the newest, unless the
// member list can only be from that one, and each that a backup would replace.
func (c Case) ToRead() (hostinfo.Host, bool) {
	usable := c.newestFirst(c.candidates())
	if c.Request.FromBackup == "" {
		if len(c.Snapshot.Etcd.Members) > 0 && len(c.candidates()) == 1 {
			return hostinfo.Host{}, false
		}
		usable = usable[:min(len(usable), 1)]
	}
	for _, host := range usable {
		if c.Seen[host.Key].Contents == nil {
			return host, true
		}
	}
	return hostinfo.Host{}, false
}

// newestFirst returns those of the hosts whose data can be used.
func (c Case) newestFirst(hosts []hostinfo.Host) []hostinfo.Host {
	usable := lists.Filter(hosts, func(host hostinfo.Host) bool { return c.Seen[host.Key].Problem == "" })
	slices.SortFunc(usable, func(a, b hostinfo.Host) int {
		return cmp.Or(c.Seen[b.Key].Log.Compare(c.Seen[a.Key].Log), cmp.Compare(a.Key, b.Key))
	})
	return usable
}

// epoch returns one that is later than any on the hosts.
func (c Case) epoch() (latest int64) {
	for _, seen := range c.Seen {
		latest = max(latest, seen.Record.Epoch)
	}
	return latest + 1
}
