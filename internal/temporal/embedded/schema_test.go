package embedded

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"go.temporal.io/server/common/log"
	persistence "go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/persistence/sql/sqlplugin"
	"go.temporal.io/server/schema"
	"go.uber.org/zap"

	"github.com/unseat/unseat/internal/model/reason"
)

func execSQL(t *testing.T, dir, statements string) {
	t.Helper()
	db, err := openDatabase(dir)
	check(t, err)
	defer db.Close()
	_, err = db.Exec(statements)
	check(t, err)
}

func querySQL(t *testing.T, dir, query string) (result string) {
	t.Helper()
	db, err := openDatabase(dir)
	check(t, err)
	defer db.Close()
	check(t, db.QueryRow(query).Scan(&result))
	return result
}

// layout is a store's recorded versions and every column of every table.
func layout(t *testing.T, dir string) string {
	return querySQL(t, dir, `
		SELECT (SELECT main || ' ' || visibility FROM unseat_schemas) || ' ' ||
			group_concat(t.name || '.' || c.name, ' ' ORDER BY t.name, c.name)
		FROM sqlite_schema t, pragma_table_xinfo(t.name) c WHERE t.type = 'table'`)
}

func emptyStore(t *testing.T) string {
	dir := t.TempDir()
	check(t, migrate(testContext(t), dir, schema.Assets()))
	return dir
}

const backToSchema08 = `
	DROP TABLE current_chasm_executions; DROP TABLE tasks_v2; DROP TABLE task_queues_v2; DROP TABLE chasm_node_maps;
	UPDATE unseat_schemas SET main = '0.8'`

func TestOlderSchemaIsUpgradedAllOrNothing(t *testing.T) {
	dir := t.TempDir()
	halfDone := spawn(t, "hang", dir).expect(t, "opening", "open", "hanging")
	halfDone.kill()
	newest := layout(t, dir)
	execSQL(t, dir, backToSchema08)
	old := layout(t, dir)

	if err := spawn(t, "die-upgrading", dir).Wait(); err == nil || err.Error() != "signal: killed" {
		t.Fatalf("the upgrade ended with %v", err)
	}
	if got := layout(t, dir); got != old {
		t.Fatalf("a killed upgrade left\n%s\nwant\n%s", got, old)
	}

	c := working(t, open(t, dir), succeed)
	if got := layout(t, dir); got != newest {
		t.Fatalf("the upgrade left\n%s\nwant\n%s", got, newest)
	}
	finish(t, c.GetWorkflow(testContext(t), halfDone.workflowID("hang"), ""), 1)
}

// The server has yet to publish a visibility upgrade for SQLite, so this one is made up.
func TestOlderVisibilitySchemaIsUpgraded(t *testing.T) {
	dir := emptyStore(t)
	newest := layout(t, dir)
	execSQL(t, dir, `DROP TABLE chasm_node_maps; UPDATE unseat_schemas SET visibility = '0.0'`)
	script, err := fs.ReadFile(schema.Assets(), mainSchema+"/versioned/v0.9/add_chasm_node_maps.sql")
	check(t, err)
	check(t, migrate(testContext(t), dir, fstest.MapFS{
		visibilitySchema + "/versioned/v0.1/manifest.json": {Data: []byte(`{"SchemaUpdateCqlFiles": ["add.sql"]}`)},
		visibilitySchema + "/versioned/v0.1/add.sql":       {Data: script},
	}))
	if got := layout(t, dir); got != newest {
		t.Fatalf("the upgrade left\n%s\nwant\n%s", got, newest)
	}
}

// The visibility schema has a version but no upgrade scripts, so a change to it would reach only new stores.
func TestVisibilitySchemaIsTheOneThatStoresHave(t *testing.T) {
	script, err := fs.ReadFile(schema.Assets(), visibilitySchema+"/schema.sql")
	check(t, err)
	const want = "0.1 d0044d38916c1733"
	if got := fmt.Sprintf("%s %.8x", current.visibility, sha256.Sum256(script)); got != want {
		t.Fatalf("the visibility schema is %s, was %s: see that existing stores get the change, then update this test", got,
			want)
	}
}

func TestNewerStoreIsRefusedUntouched(t *testing.T) {
	for change, want := range map[string]string{
		"PRAGMA user_version = 2; DROP TABLE unseat_schemas": "it has format 2 " +
			"and this unseat knows only up to 1: use a newer unseat",
		"UPDATE unseat_schemas SET main = '0.100'": "it has Temporal schema 0.100 " +
			"and this unseat knows only up to " + current.main + ": use a newer unseat",
		"UPDATE unseat_schemas SET visibility = '1.0'": "it has Temporal visibility schema 1.0 " +
			"and this unseat knows only up to " + current.visibility + ": use a newer unseat",
	} {
		dir := emptyStore(t)
		execSQL(t, dir, change)
		expectRefusedUntouched(t, dir, want)
	}
}

func TestDamagedStoreIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	path, damaged := filepath.Join(dir, DatabaseFile), strings.Repeat("not SQLite\n", 100)
	check(t, os.WriteFile(path, []byte(damaged), fileMode))
	_, err := Open(testContext(t), dir, zap.NewNop())
	if why, refused := errors.AsType[*reason.Reason](err); !refused ||
		why.Facts.(reason.StoreBroken).Fault != reason.StoreDamaged {
		t.Errorf("Open returned %v", err)
	}
	if after, err := os.ReadFile(path); string(after) != damaged {
		t.Errorf("the file has changed: %v", err)
	}
}

func expectRefusedUntouched(t *testing.T, dir, want string) {
	t.Helper()
	before, err := os.ReadFile(filepath.Join(dir, DatabaseFile))
	check(t, err)
	if _, err := Open(testContext(t), dir, zap.NewNop()); err == nil || err.Error() != "open store "+dir+": "+want {
		t.Errorf("Open returned %v, want %s", err, want)
	}
	after, err := os.ReadFile(filepath.Join(dir, DatabaseFile))
	check(t, err)
	if string(before) != string(after) {
		t.Error("the refused store was changed")
	}
}

func TestNewerStoreIsRefusedWhileItsOwnerServesIt(t *testing.T) {
	dir := t.TempDir()
	spawn(t, "hold", dir).expect(t, "opening", "open")
	execSQL(t, dir, "PRAGMA user_version = 2")
	if _, err := Open(testContext(t), dir, zap.NewNop()); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("Open returned %v", err)
	}
}

func TestServerSyncsEveryCommit(t *testing.T) {
	db, err := persistence.NewSQLAdminDB(sqlplugin.DbKindMain, serverDatabase(emptyStore(t)), nil, log.NewNoopLogger(),
		nil)
	check(t, err)
	defer db.Close()
	// This connection returns no rows, so a constraint judges the setting. FULL is 2.
	check(t, db.Exec(`CREATE TEMP TABLE setting (synchronous CHECK (synchronous = 2));
		INSERT INTO setting SELECT * FROM pragma_synchronous`))
}
