package op

// Remark is a typed fact about a plan. Package reason has the kinds, and explain words them.
type Remark interface{ Section() Section }

// Section is the part of a plan in which a remark is shown.
type Section int

// The sections of a plan.
const (
	// Evidence says how the request was tied to its subject.
	Evidence Section = iota
	// Warnings are what to know before agreeing to the plan.
	Warnings
	// FollowUps are what remains for the operator afterwards.
	FollowUps
)
