package quorum

import (
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

// Unalarmed refuses a cluster in which a member has raised an alarm.
func Unalarmed(etcd observed.Etcd) *reason.Reason {
	if len(etcd.Alarms) == 0 {
		return nil
	}
	return reason.Of(Raised(etcd))
}

// Raised returns the facts of a cluster's alarms.
func Raised(etcd observed.Etcd) reason.AlarmsRaised {
	return reason.AlarmsRaised{
		Alarms: etcd.Alarms, Membership: etcd.Membership, Console: etcd.Console, Removable: CorruptMember(etcd),
	}
}

// CorruptMember returns the member that a CORRUPT alarm names, if there is no other alarm. Otherwise it is zero.
func CorruptMember(etcd observed.Etcd) raft.ID {
	if len(etcd.Alarms) != 1 || etcd.Alarms[0].Kind != raft.Corrupt || !etcd.Has(etcd.Alarms[0].MemberID) {
		return 0
	}
	return etcd.Alarms[0].MemberID
}
