package explain

import (
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

// backupRefusal words trouble with what a run stores: its backup, and the claim.
func (w Writer) backupRefusal(facts reason.Facts) *op.Refusal {
	switch f := facts.(type) {
	case reason.BackupUnwritable:
		return say("the backup cannot be written to %s on %s: %s", f.Folder, f.Host, f.Error).
			Then("Make room there, or choose another place with --backup-dir, or go without with --no-backup.")
	case reason.BackupEmpty:
		return say("the archive from `microk8s dbctl backup` has no keys in it").
			Because("it came from the member at " + f.Address + ", and a restore from it would bring nothing back").
			Then("Back the cluster up in another way, then run the same command again with --no-backup.")
	case reason.StoredClaimNewer:
		return say("the claim has format %d, and this unseat knows format %d", f.Format, f.Known).Then("Upgrade unseat.")
	case reason.StoredClaimInvalid:
		return say("%s is not a claim: %s", f.ConfigMap, f.Error).
			Then("Make sure that no removal runs, delete that ConfigMap, and run the same command again.")
	}
	return nil
}
