//go:build lab

package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/explain/report"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
)

func TestBackupsAndTheWayOutOfALostQuorum(t *testing.T) {
	s := newScene(t, lab.Spec{Hosts: lab.Hosts(4)})
	listed := func(flags ...string) (listing report.Backups) {
		ended := s.unseat(append([]string{"backup", "--list"}, flags...)...).succeeded()
		s.must(json.Unmarshal([]byte(ended.stdout), &listing))
		return listing
	}
	asked := s.unseat("backup").succeeded().Backup
	if sum := s.sh("cp1", "sha256sum "+asked.Path); !strings.HasPrefix(sum, asked.SHA256) {
		t.Errorf("the file has the hash %s, and the result says %s", sum, asked.SHA256)
	}
	removal := s.remove("cp4").is(op.Removed, s.id("cp4")).Backup
	if found := listed().Backups; len(found) != 2 || found[0].Path != removal.Path || found[0].Before != s.id("cp4") ||
		found[1].Path != asked.Path || found[1].Before != 0 {
		t.Errorf("the list is %+v, want %s and then %s", found, removal.Path, asked.Path)
	}
	s.unseat("recover", "cp3").refused(codes.BadRequest, "has a quorum")

	s.must(s.Host("cp3").PowerOff())
	s.sh("cp2", "systemctl stop k0scontroller")
	s.unseat("recover", "cp2", "cp3").refused(codes.NoQuorum, "start etcd on cp2")

	s.must(s.Host("cp2").PowerOff())
	way := s.unseat("plan", "cp3").refused(codes.NoQuorum, removal.Path, "seconds old")
	if full {
		dir := t.TempDir()
		here := s.unseat("backup", "--backup-dir", dir).succeeded().says(`"quorum": false`).Backup
		if listing := listed("--backup-dir", dir); filepath.Dir(here.Path) != dir || len(listing.Backups) != 3 ||
			listing.Backups[0].Path != here.Path || len(listing.Unseen) != 2 {
			t.Errorf("after %s was saved, the listing is %+v", here.Path, listing)
		}
	}
	recovered := s.unseat(append(strings.Fields(way.Commands[0])[1:], "--yes")...).is(op.Recovered, 0)
	s.wantRecovered([]string{"cp1"}, "cp2", "cp3")
	for i, lost := range []string{"cp2", "cp3"} {
		join := "unseat join " + s.Host(lost).Address().String() + " -c " + s.Inventory() + " --reset"
		if line := recovered.FollowUps[i]; !strings.HasSuffix(line, join) || strings.Contains(line, "\n") {
			t.Errorf("the follow-up %q is not one line that ends in %q", line, join)
		}
	}
}

func TestOtherDistributionsGetTheirOwnProcedure(t *testing.T) {
	slow(t)
	s := newScene(t, lab.Spec{Flavour: lab.K3s})
	s.must(s.Host("cp2").PowerOff())
	s.must(s.Host("cp3").PowerOff())
	procedure := s.unseat(s.recovery([]string{"cp2", "cp3"})...).
		refused(codes.Unsupported, "the data to keep is on cp1", "--cluster-reset")
	for _, lost := range []string{"cp2", "cp3"} {
		cleanUp := "unseat remove " + s.Host(lost).Address().String() + " -c " + s.Inventory() + " --gone"
		if !slices.Contains(procedure.Commands, cleanUp) {
			t.Errorf("the commands are %q, and lack %q", procedure.Commands, cleanUp)
		}
	}
	s.wantUntouched("cp1")
}
