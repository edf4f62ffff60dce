package reason

import (
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/raft"
)

// AlarmsRaised means that etcd takes no change until its alarms are disarmed.
type AlarmsRaised struct {
	Alarms     []raft.Alarm    `json:"alarms"`
	Membership raft.Membership `json:"membership"`
	Console    raft.Console    `json:"console"`
	// Removable is the member whose removal ends all the alarms, if there is one.
	Removable raft.ID `json:"removable,omitempty"`
}

// Code returns AlarmActive.
func (AlarmsRaised) Code() codes.Code { return codes.AlarmActive }

// RefusedUnderAlarm is another refusal in a cluster that takes no write, which the way out of it may need.
type RefusedUnderAlarm struct {
	Cause  *Reason      `json:"cause"`
	Raised AlarmsRaised `json:"raised"`
}

// Code returns that of the cause.
func (f RefusedUnderAlarm) Code() codes.Code { return f.Cause.Code }

// SurvivorsDiffer means that the members which would stay have different data, so one of them is corrupt.
type SurvivorsDiffer struct {
	Raised    AlarmsRaised              `json:"raised"`
	Checksums map[raft.ID]raft.Checksum `json:"checksums"`
}

// Code returns AlarmActive.
func (SurvivorsDiffer) Code() codes.Code { return codes.AlarmActive }

// AlarmWithdrawn means that someone has disarmed the alarm that a plan rests on, and its member still runs.
type AlarmWithdrawn struct {
	Member raft.Member `json:"member"`
}

// Code returns PlanChanged.
func (AlarmWithdrawn) Code() codes.Code { return codes.PlanChanged }
