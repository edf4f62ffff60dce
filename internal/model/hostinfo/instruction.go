package hostinfo

// Place is where an instruction is carried out.
type Place string

// The places in a recovery.
const (
	OnSurvivor Place = "survivor" // the host whose data is kept
	OnOthers   Place = "others"   // each other host that is left with a member's data
)

// Instruction is one step of a procedure that a person follows, as root.
type Instruction struct {
	On Place `json:"on"`
	// Purpose completes the sentence "On that host, ...".
	Purpose  string   `json:"purpose"`
	Commands []string `json:"commands,omitempty"`
}
