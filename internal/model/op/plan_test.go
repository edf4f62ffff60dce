package op

import "testing"

func TestTheDigestTellsADrainFromADeletionByForce(t *testing.T) {
	live, dead := Plan{Goal: RemoveMember}, Plan{Goal: RemoveMember, NodeWork: NodeWork{KubeletDead: true}}
	live.Seal()
	dead.Seal()
	if live.Digest == dead.Digest {
		t.Errorf("both plans have the digest %s", live.Digest)
	}
}
