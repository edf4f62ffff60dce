package embedded

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAnotherUsersDirectoryIsRefused(t *testing.T) {
	dir := t.TempDir()
	err := makePrivate(dir, os.Geteuid()+1)
	if err == nil || !strings.Contains(err.Error(), dir+" belongs to another user") {
		t.Errorf("makePrivate returned %v", err)
	}
}

func TestCopiedFilesAreTightened(t *testing.T) {
	database := filepath.Join(t.TempDir(), DatabaseFile)
	check(t, os.WriteFile(database, nil, fileMode))
	check(t, os.Chmod(database, 0o644))
	check(t, makePrivate(filepath.Dir(database), os.Geteuid()))
	info, err := os.Stat(database)
	check(t, err)
	if info.Mode().Perm() != fileMode {
		t.Errorf("the database has mode %s", info.Mode())
	}
}
