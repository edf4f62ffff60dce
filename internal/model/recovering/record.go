package recovering

// State says how far a recovery has come on one host.
type State string

// The states, in their order. A recovery that is undone goes from Held or Staged through Undoing to Closed.
const (
	Held      State = "held"      // no removal may touch the host, and its service may be stopped
	Staged    State = "staged"    // its data has a verified copy, and the new data is ready beside that
	Replacing State = "replacing" // its data may be half replaced
	Replaced  State = "replaced"  // it has the new data, and must be started
	Started   State = "started"
	Undoing   State = "undoing"
	Closed    State = "closed"
)

// Committed reports whether the host is past the point of no return.
func (s State) Committed() bool { return s == Replacing || s == Replaced || s == Started }

// Open reports whether a recovery has yet to finish on the host, or to be undone there.
func (s State) Open() bool { return s != "" && s != Started && s != Closed }

// Record is the file on a host that orders the commands of all recoveries. It is zero if none has been there.
type Record struct {
	Epoch int64  `json:"epoch"`
	Run   string `json:"run"`
	State State  `json:"state"`
	// Peers is as in [Plan.Peers].
	Peers []string `json:"peers"`
}

// SameRun reports whether one run has written both records.
func (r Record) SameRun(other Record) bool { return r.Epoch == other.Epoch && r.Run == other.Run }

// Report is a host's answer to a command.
type Report struct {
	Changes []string
	Record  Record
	// Segments names the files of its write-ahead log, the oldest first.
	Segments []string
	// Copy is the folder that keeps its earlier data, once that has been replaced.
	Copy string
}
