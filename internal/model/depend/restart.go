package depend

import (
	"fmt"
	"time"

	"github.com/unseat/unseat/internal/model/k8s"
)

// Restart says which pods of a workload to replace after a move.
type Restart struct {
	Workload k8s.Object
	Move     SettingMove
	// A pod that reads a ConfigMap has the old setting if it was created from Since until Written.
	Since, Written time.Time
	// Leaving is the target's Node, and LeavingDead means that its kubelet does not work.
	Leaving     string
	LeavingDead bool
	// Adrift reports whether a pod that is Ready on a Node does not work after all.
	Adrift func(node string) bool
	// Permit is asked before each deletion, and its error ends the call.
	Permit func() error
}

// Failure is why a move does not work, where another attempt would not help.
type Failure string

func (f Failure) Error() string { return string(f) }

// Overdue is the failure of a kubelet or a pod that has not come to work within the [ProofTime].
func Overdue(format string, args ...any) Failure {
	return Failure("after a minute, " + fmt.Sprintf(format, args...))
}

// ProofTime is how long a kubelet or a pod has to work again.
const ProofTime = time.Minute
