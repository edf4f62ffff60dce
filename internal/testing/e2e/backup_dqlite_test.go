//go:build lab && tools

package e2e

import (
	"path"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestDqliteBackupHasKeysThatARestoreFinds(t *testing.T) {
	s := newScene(t, lab.Spec{Flavour: lab.MicroK8s, Hosts: lab.Hosts(2)})
	s.run("an empty archive stops the removal", func(s scene) {
		s.sh("cp1", `cd /snap/bin && mv microk8s whole &&
			printf '#!/bin/sh\nmkdir "$4" && tar -czf "$4.tar.gz" "$4"\n' >microk8s && chmod +x microk8s`)
		s.remove("cp2").refused(codes.BackupFailed, "no keys", "--no-backup")
		s.wantMembers("cp1", "cp2")
		s.wantBackups("cp1")
		s.sh("cp1", "cd /snap/bin && mv whole microk8s")
	})
	s.run("the keys are in the folder that has the file's name", func(s scene) {
		backup := s.remove("cp2").is(op.Removed, s.id("cp2")).Backup
		s.wantText(s.sh("cp1", "tar -tzf "+backup.Path), strings.TrimSuffix(path.Base(backup.Path), ".tar.gz")+"/0.key")
	})
}
