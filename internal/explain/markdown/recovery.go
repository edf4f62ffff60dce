package markdown

import "github.com/unseat/unseat/internal/model/op"

// recoverySteps has the label of each step of a recovery.
var recoverySteps = map[op.Step]string{
	op.PlanRecovery:  "Find the survivor with the newest data",
	op.StopSurvivors: "Stop the survivors, and copy their data",
	op.RebuildData:   "Make the data of the new members",
	op.ReplaceData:   "Replace the first survivor's data for good",
	op.StartMembers:  "Start the survivors with the new data",
	op.ResetClaim:    "Wait for the API, and free the claim",
	op.UndoRecovery:  "Put the survivors back",
}
