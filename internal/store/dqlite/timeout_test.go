package dqlite_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/store/dqlite"
)

// thisMachine runs each script here.
type thisMachine struct{ host }

func (thisMachine) Run(ctx context.Context, script remote.Script) ([]byte, error) {
	return exec.CommandContext(ctx, "sh", append([]string{"-c", script.Text, "sh"}, script.Args...)...).Output()
}

// Each client plays one whose leader takes three seconds to answer.
func TestASlowLeaderIsWaitedForWithAnyReleaseOfTheClient(t *testing.T) {
	if _, err := exec.LookPath("timeout"); err != nil {
		t.Skip("it needs timeout(1)")
	}
	for release, flags := range map[string]string{
		"1.11": `case $* in *--help*) exit ;; *--timeout*) echo "Error: unknown flag: --timeout" && exit 1 ;; esac`,
		"1.22": `limit=2000
			for word; do case $word in
				--help) echo "--timeout uint   timeout of each request (msec) (default 2000)" && exit ;;
				--timeout=*) limit=${word#*=} ;;
			esac; done
			[ "$limit" -gt 3000 ] || { echo "Error: context deadline exceeded" && exit 1; }`,
	} {
		client := dqlite.Client{Host: thisMachine{}, Identity: raft.Identity{ClusterID: 1, MemberID: voter}}
		client.Program = filepath.Join(t.TempDir(), "dqlite")
		if err := os.WriteFile(client.Program, []byte("#!/bin/sh\n"+flags+"\necho '"+led+"'\n"), 0o700); err != nil {
			t.Fatal(err)
		}
		if view := client.Probe(t.Context(), raft.Probe{}); !view.Committed {
			t.Errorf("with %s: %s", release, view.Problem)
		}
	}
}
