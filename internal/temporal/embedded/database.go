package embedded

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/sqlite"
)

// pragmas apply to every connection. A commit returns only once it is on the disk: with less,
// a power cut could make a run forget a step that it has already taken on a cluster.
func pragmas() map[string]string {
	return map[string]string{
		"busy_timeout": "10000",
		"journal_mode": "wal",
		"synchronous":  "full",
		"fullfsync":    "on", // plain fsync stops at the drive's cache on macOS
	}
}

// databaseName is the database's path as it stands in a file: URI.
func databaseName(dir string) string {
	return (&url.URL{Path: filepath.Join(dir, DatabaseFile)}).EscapedPath()
}

// createDatabase makes an empty private file, unless there is one. SQLite gives its other files the same mode.
func createDatabase(dir string) error {
	file, err := os.OpenFile(filepath.Join(dir, DatabaseFile), os.O_CREATE|os.O_EXCL, fileMode)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// openDatabase opens a connection of our own, beside the server's.
func openDatabase(dir string) (*sql.DB, error) {
	query := url.Values{"mode": {"rw"}}
	for name, value := range pragmas() {
		query.Add("_pragma", name+"="+value)
	}
	return sql.Open("sqlite", "file:"+databaseName(dir)+"?"+query.Encode())
}

// serverDatabase describes the database to one start of the server.
//
// The server shares connections by their settings and never closes them. So each start gets settings of
// its own, through a pragma that SQLite ignores, and a lifetime ends the connection that it leaves behind.
func serverDatabase(dir string) *config.SQL {
	attributes := pragmas()
	attributes["mode"] = "rw"
	attributes["unseat_start"] = "'" + rand.Text() + "'"
	return &config.SQL{
		PluginName:        sqlite.PluginName,
		DatabaseName:      databaseName(dir),
		ConnectAttributes: attributes,
		MaxConnLifetime:   time.Minute,
	}
}

// awaitListings waits until listings show every run as it stands now. The server indexes runs
// after it has acknowledged them, and the process before us may have ended in between.
func awaitListings(ctx context.Context, db *sql.DB) error {
	var newest sql.NullInt64
	err := db.QueryRowContext(ctx, "SELECT max(task_id) FROM visibility_tasks").Scan(&newest)
	// A task that never completes costs a stale line in a listing; it must not lock anyone out.
	deadline := time.Now().Add(5 * time.Second)
	for pending := newest.Valid; err == nil && pending && time.Now().Before(deadline); {
		time.Sleep(pollInterval)
		err = db.QueryRowContext(ctx, "SELECT count(*) > 0 FROM visibility_tasks WHERE task_id <= ?", newest).Scan(&pending)
	}
	return err
}

// checkpoint moves the write-ahead log into the database file, which then holds the whole store.
func checkpoint(dir string) error {
	db, err := openDatabase(dir)
	if err != nil {
		return err
	}
	_, err = db.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	return errors.Join(err, db.Close())
}
