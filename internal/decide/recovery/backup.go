package recovery

import (
	"slices"

	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// checkBackup refuses a backup of another cluster, and one that would replace newer data.
func (c Case) checkBackup() *reason.Reason {
	if c.Backup == nil {
		return nil
	}
	switch published := c.Backed.Authorities; {
	case len(published) > 0 && !slices.Contains(published, c.authority()):
		return reason.Of(reason.BackupOfOtherCluster{Path: c.Backup.Path})
	case len(published) == 0 && !c.sharesAnID():
		return reason.Of(reason.BackupOfOtherCluster{Path: c.Backup.Path, Unproved: true})
	}
	for _, host := range c.newestFirst(c.candidates()) {
		if revision := c.Seen[host.Key].Contents.Revision; revision > c.Backup.Revision {
			instead := c.Request
			instead.FromBackup = ""
			return reason.Of(reason.SurvivorNewerThanBackup{
				Host: host.String(), Revision: revision, Backup: *c.Backup, Instead: instead,
			})
		}
	}
	return nil
}

// sharesAnID is the evidence for a backup whose ConfigMaps are encrypted: a host's log has the ID of its cluster or of
// one of its members. If no host has a log, a member's address must do.
func (c Case) sharesAnID() bool {
	logged, atAddress := false, false
	for _, host := range c.Controllers() {
		_, found := memberAt(host, c.Backed.Members)
		logged, atAddress = logged || host.Logged.ClusterID != 0, atAddress || found
		sameCluster := c.Backup.ClusterID != 0 && host.Logged.ClusterID == c.Backup.ClusterID
		if sameCluster || (raft.Membership{Members: c.Backed.Members}).Has(host.Logged.MemberID) {
			return true
		}
	}
	return !logged && atAddress
}
