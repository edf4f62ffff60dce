package explain

import "github.com/unseat/unseat/internal/model/codes"

// The exit statuses of the command line, other than 0.
const (
	exitFailed       = 1
	exitBadInput     = 2
	exitRefused      = 3
	exitWorkLeft     = 4
	exitLeaveUnknown = 5
)

// ExitStatus returns the status with which the command line reports a code.
func ExitStatus(code codes.Code) int {
	switch code {
	case codes.Failed, codes.UndoFailed, codes.NoWorker, codes.StoreUnusable:
		return exitFailed
	case codes.BadRequest, codes.BadInventory, codes.UnknownCluster, codes.UnknownHost, codes.UnknownMachine,
		codes.AccessDenied:
		return exitBadInput
	case codes.WorkLeft, codes.VolumeMounted:
		return exitWorkLeft
	case codes.LeaveUnknown:
		return exitLeaveUnknown
	}
	return exitRefused
}

// BadInput reports whether a code blames the command line or a file.
func BadInput(code codes.Code) bool { return ExitStatus(code) == exitBadInput }
