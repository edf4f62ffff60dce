package explain

import (
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/reason"
)

func (w Writer) fenceRefusal(facts reason.Facts) *op.Refusal {
	const lookAgain = "Check the host and the inventory, then run the same command again."
	switch f := facts.(type) {
	case reason.LateCommand:
		return say("host %s refused to %s: this run was undone or overtaken", f.Host, f.Action).
			Then("Run the same command again.")
	case reason.MountsInData:
		return say("host %s was not wiped: a volume is still mounted below its data", f.Host).
			Because(f.Mounts...).Then("Unmount what is listed.")
	case reason.OtherMachineAnswered:
		return say("another machine, %s, now answers for host %s", f.Hostname, f.Host).Then(lookAgain)
	case reason.ServiceRunsAgain:
		return say("host %s was not wiped: its service runs again", f.Host).Then(lookAgain)
	case reason.NewerFenceFormat:
		return say("the fence on host %s was written by a newer unseat", f.Host).
			Then("Upgrade unseat. If no newer one was ever used there, delete /var/lib/unseat/fence on that host.")
	case reason.PinnedDataChanged:
		return say("host %s no longer holds the data that the plan pinned", f.Host).Then(lookAgain)
	}
	return nil
}
