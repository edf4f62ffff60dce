package hostinfo

// Answer is what was heard from a host that gave no facts. It is empty if no SSH server spoke.
type Answer string

// The answers.
const (
	// Answered is a running machine, and nothing shows that it is another than the inventory means.
	Answered Answer = "answered"
	// AnsweredTooSlowly is such a machine, which has used up our patience.
	AnsweredTooSlowly Answer = "tooSlow"
	// OtherKey is a host key that differs from the one on record, as that of a re-imaged host does.
	OtherKey Answer = "otherKey"
	// UnknownKey is a host key that nothing vouches for, so it may be any machine's.
	UnknownKey Answer = "unknownKey"
)

// ShowsLife reports whether the host must be taken to run, so that it cannot be called gone.
func (a Answer) ShowsLife() bool { return a == Answered || a == AnsweredTooSlowly }

// HasNewKey reports whether a machine answered that may have replaced the host.
func (a Answer) HasNewKey() bool { return a == OtherKey || a == UnknownKey }
