package guest

import (
	"os"
	"path/filepath"
)

// OpenLog opens the log of a service on this host, for appending.
func OpenLog(service string) (*os.File, error) {
	return os.OpenFile(filepath.Join(LogDir, service+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
}
