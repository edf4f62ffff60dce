package dqlite_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/store/dqlite"
)

// dbctlArchive packs files as `microk8s dbctl backup -o backup` does.
func dbctlArchive(t *testing.T, files map[string]string) []byte {
	t.Helper()
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	archive := tar.NewWriter(zipped)
	err := archive.WriteHeader(&tar.Header{Name: "backup/", Typeflag: tar.TypeDir})
	for name, content := range files {
		err = errors.Join(err, archive.WriteHeader(&tar.Header{Name: "backup/" + name, Size: int64(len(content))}))
		_, writeErr := io.WriteString(archive, content)
		err = errors.Join(err, writeErr)
	}
	if err := errors.Join(err, archive.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

var oneKey = map[string]string{"0.key": "/registry/namespaces/default", "0.data": "k8s"}

func TestAnArchiveHasItsKeysWhereARestoreLooks(t *testing.T) {
	var repacked bytes.Buffer
	if err := new(dqlite.Client).Repack(&repacked, bytes.NewReader(dbctlArchive(t, oneKey)), "dqlite-c1"); err != nil {
		t.Fatal(err)
	}
	unzipped, err := gzip.NewReader(&repacked)
	if err != nil {
		t.Fatal(err)
	}
	got, archive := map[string]string{}, tar.NewReader(unzipped)
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		content, _ := io.ReadAll(archive) // what is missing fails the comparison
		got[header.Name] = string(content)
	}
	want := map[string]string{"dqlite-c1/0.key": oneKey["0.key"], "dqlite-c1/0.data": oneKey["0.data"]}
	if !maps.Equal(got, want) {
		t.Errorf("the archive has %q, want %q", got, want)
	}
}

func TestAnArchiveThatWouldRestoreNothingIsRefused(t *testing.T) {
	for name, files := range map[string]map[string]string{
		"only its folder":     nil,
		"no keys":             {"info.yaml": "ID: 1"},
		"a key with no value": {"0.key": "/registry/namespaces/default"},
		"empty files":         {"0.key": "", "0.data": ""},
	} {
		err := new(dqlite.Client).Repack(io.Discard, bytes.NewReader(dbctlArchive(t, files)), "dqlite-c1")
		if refusal, ok := errors.AsType[*reason.Reason](err); !ok || refusal.Code != codes.BackupFailed {
			t.Errorf("%s: got %v, want BackupFailed", name, err)
		}
	}
}

func TestADamagedArchiveIsAnError(t *testing.T) {
	whole := dbctlArchive(t, oneKey)
	flipped := bytes.Clone(whole)
	flipped[len(flipped)-6] ^= 1 // in gzip's checksum
	cases := map[string][]byte{"nothing": nil, "cut short": whole[:len(whole)-4], "a flipped bit": flipped}
	for name, damaged := range cases {
		err := new(dqlite.Client).Repack(io.Discard, bytes.NewReader(damaged), "dqlite-c1")
		if err == nil || !strings.Contains(err.Error(), "read the archive") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
