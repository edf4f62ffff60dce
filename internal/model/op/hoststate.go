package op

// HostState says whether a run has the subject's host in its control and, if not, why.
type HostState string

// The states of a plan's host. In all but the first, the plan's Host is nil and no command is sent to it.
const (
	HostControlled HostState = "Controlled" // it answered, and is proved to be the subject's
	HostGone       HostState = "Gone"       // the request says that it is dead for good
	HostUnproved   HostState = "Unproved"   // no host that answered is proved to be the subject's
	HostRetired    HostState = "Retired"    // it was dealt with before its Machine was deleted
)

// ControlsHost reports whether the plan has a host to stop.
func (h Hosts) ControlsHost() bool { return h.Host != nil }

// RetireHost takes the host out of a plan whose Machine has been deleted, and its instance with it.
func (h *Hosts) RetireHost() { h.Host, h.HostRetired = nil, h.HostRetired || h.ControlsHost() }

// HostState says how the job stands to the subject's host.
func (j Job) HostState() HostState {
	switch {
	case j.Plan.ControlsHost():
		return HostControlled
	case j.Plan.HostRetired:
		return HostRetired
	case j.Request.Gone:
		return HostGone
	}
	return HostUnproved
}
