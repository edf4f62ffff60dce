package embedded

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/blang/semver/v4"
	"go.temporal.io/server/schema/sqlite"
)

// Format is the version of the store as a whole. It rises when an older release could no longer use a store.
const Format = 1

// versions is what a store records about itself. The zero value stands for an empty database.
type versions struct {
	format           int
	main, visibility string // the server's two schemas
}

var current = versions{Format, sqlite.Version, sqlite.VisibilityVersion}

// Where the server keeps each schema and its upgrades.
const (
	mainSchema       = "sqlite/v3/temporal"
	visibilitySchema = "sqlite/v3/visibility"
)

// readVersions returns the store's versions, and refuses any that are newer than ours.
func readVersions(ctx context.Context, db *sql.DB) (versions, error) {
	var v versions
	// The format lives in the file's header, where it can be read whatever a later format does to the tables.
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&v.format); err != nil || v.format == 0 {
		return v, err
	}
	if v.format > Format {
		return v, tooNew("format", fmt.Sprint(v.format), fmt.Sprint(Format))
	}
	err := db.QueryRowContext(ctx, "SELECT main, visibility FROM unseat_schemas").Scan(&v.main, &v.visibility)
	if err != nil {
		return v, err
	}
	for _, s := range []struct{ name, found, ours string }{
		{"Temporal schema", v.main, current.main},
		{"Temporal visibility schema", v.visibility, current.visibility},
	} {
		if _, err := semver.ParseTolerant(s.found); err != nil {
			return v, fmt.Errorf("%s version %q: %w", s.name, s.found, err)
		}
		if compareVersions(s.found, s.ours) > 0 {
			return v, tooNew(s.name, s.found, s.ours)
		}
	}
	return v, nil
}

func tooNew(what, found, ours string) error {
	return fmt.Errorf("it has %s %s and this unseat knows only up to %s: use a newer unseat", what, found, ours)
}

// migrate creates the schemas or brings them up to date, all or nothing. The caller holds the store's lock.
func migrate(ctx context.Context, dir string, assets fs.FS) error {
	if err := createDatabase(dir); err != nil {
		return err
	}
	db, err := openDatabase(dir)
	if err != nil {
		return err
	}
	defer db.Close()
	found, err := readVersions(ctx, db)
	if err != nil || found == current {
		return err
	}

	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it has nothing to do after a commit
	if err := applySchema(tx, assets, mainSchema, found.main); err != nil {
		return err
	}
	if err := applySchema(tx, assets, visibilitySchema, found.visibility); err != nil {
		return err
	}
	if _, err := tx.Exec(fmt.Sprintf(`
		PRAGMA user_version = %d;
		CREATE TABLE IF NOT EXISTS unseat_schemas (main TEXT NOT NULL, visibility TEXT NOT NULL);
		DELETE FROM unseat_schemas;
		INSERT INTO unseat_schemas VALUES (?, ?)`, Format), current.main, current.visibility); err != nil {
		return err
	}
	return tx.Commit()
}

func applySchema(tx *sql.Tx, assets fs.FS, root, from string) error {
	scripts, err := scriptsSince(assets, root, from)
	if err != nil {
		return err
	}
	for _, name := range scripts {
		script, err := fs.ReadFile(assets, name)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(string(script)); err != nil {
			return fmt.Errorf("apply %s: %w", name, err)
		}
	}
	return nil
}

// scriptsSince lists, in order, the scripts that take the schema under root from a version to the newest.
// From no version, that is the whole schema.
func scriptsSince(assets fs.FS, root, from string) ([]string, error) {
	if from == "" {
		return []string{path.Join(root, "schema.sql")}, nil
	}
	dirs, err := fs.Glob(assets, path.Join(root, "versioned", "v*"))
	if err != nil {
		return nil, err
	}
	version := func(dir string) string { return strings.TrimPrefix(path.Base(dir), "v") }
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return compareVersions(version(dir), from) <= 0 })
	slices.SortFunc(dirs, func(a, b string) int { return compareVersions(version(a), version(b)) })

	var scripts []string
	for _, dir := range dirs {
		data, err := fs.ReadFile(assets, path.Join(dir, "manifest.json"))
		if err != nil {
			return nil, err
		}
		var manifest struct{ SchemaUpdateCqlFiles []string }
		if err := json.Unmarshal(data, &manifest); err != nil {
			return nil, fmt.Errorf("%s: %w", dir, err)
		}
		for _, name := range manifest.SchemaUpdateCqlFiles {
			scripts = append(scripts, path.Join(dir, name))
		}
	}
	return scripts, nil
}

// compareVersions orders well-formed versions by number: 0.9 comes before 0.10.
func compareVersions(a, b string) int {
	x, _ := semver.ParseTolerant(a)
	y, _ := semver.ParseTolerant(b)
	return x.Compare(y)
}
