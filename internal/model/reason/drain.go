package reason

import (
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/op"
)

// DrainLoses is a drain that would lose data or pods without consent.
type DrainLoses struct {
	Losses nodedrain.Losses `json:"losses"`
	// Again is the request that takes up the removal where it stands.
	Again op.Request `json:"again"`
}

// Code implements [Facts].
func (DrainLoses) Code() codes.Code { return codes.ConsentNeeded }

// DrainStuck is a drain that ran out of time, or that waiting cannot help.
type DrainStuck struct {
	Progress nodedrain.Progress `json:"progress"`
	Again    op.Request         `json:"again"`
}

// Code implements [Facts].
func (DrainStuck) Code() codes.Code { return codes.DrainBlocked }

// PodsAfterDrain is a drained node that has new pods, which a budget protects.
type PodsAfterDrain struct {
	Left  nodedrain.Forecast `json:"left"`
	Again op.Request         `json:"again"`
}

// Code implements [Facts].
func (PodsAfterDrain) Code() codes.Code { return codes.DrainBlocked }

// DrainedNodeReplaced is a Node that another took the place of during its drain.
type DrainedNodeReplaced struct {
	Node  string     `json:"node"`
	Again op.Request `json:"again"`
}

// Code implements [Facts].
func (DrainedNodeReplaced) Code() codes.Code { return codes.PlanChanged }

// DrainForecast is what a plan's drain will lose, and what it will meet.
type DrainForecast struct {
	Forecast nodedrain.Forecast `json:"forecast"`
}

// Section implements [op.Remark].
func (DrainForecast) Section() op.Section { return op.Warnings }
