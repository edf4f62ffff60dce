package op

import (
	"time"

	"github.com/unseat/unseat/internal/model/netname"
)

// Option is one field of a request that is set.
type Option struct {
	Field string // as in JSON
	Value string // empty for a switch
}

// Options lists the request's fields that are set, other than what it names.
func (r Request) Options() []Option {
	var options []Option
	add := func(set bool, field, value string) {
		if set {
			options = append(options, Option{field, value})
		}
	}
	for _, machine := range netname.NamesOf(r.Machines...) {
		add(true, "machines", machine)
	}
	add(r.MachineSet != "", "machineSet", r.MachineSet)
	add(r.Release, "release", "")
	for _, id := range r.MemberIDs {
		add(true, "memberIDs", id.String())
	}
	add(r.FromBackup != "", "fromBackup", r.FromBackup)
	add(r.Gone, "gone", "")
	add(r.MemberID != 0, "memberID", r.MemberID.String())
	add(r.Reset, "reset", "")
	add(r.AllowSingle, "allowSingle", "")
	add(r.AllowDegraded, "allowDegraded", "")
	add(r.Replan, "replan", "")
	add(r.RequireApproval, "requireApproval", "")
	add(r.ApprovalTimeout != 0, "approvalTimeout", time.Duration(r.ApprovalTimeout).String())
	add(r.DryRun, "dryRun", "")
	add(r.NoBackup, "noBackup", "")
	add(r.DrainTimeout != 0, "drainTimeout", time.Duration(r.DrainTimeout).String())
	add(r.JoinTimeout != 0, "joinTimeout", time.Duration(r.JoinTimeout).String())
	add(r.DeleteEmptydirData, "deleteEmptydirData", "")
	add(r.DeleteUnmanagedPods, "deleteUnmanagedPods", "")
	add(r.Repoint.On, "repoint", r.Repoint.To)
	add(r.UpdateInventory, "updateInventory", "")
	return options
}
