package reason

import "github.com/unseat/unseat/internal/model/codes"

// BackupUnwritable is a snapshot that could not be written to its folder.
type BackupUnwritable struct {
	Host   string `json:"host"`
	Folder string `json:"folder"`
	Error  string `json:"error"`
}

// Code implements [Facts].
func (BackupUnwritable) Code() codes.Code { return codes.BackupFailed }

// BackupEmpty is an archive of dqlite's data that has no keys.
type BackupEmpty struct {
	// Address is that of the member from which it came.
	Address string `json:"address"`
}

// Code implements [Facts].
func (BackupEmpty) Code() codes.Code { return codes.BackupFailed }
