package report

import (
	"fmt"

	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/plumbing/english"
)

// Backup is a snapshot that was saved on request.
type Backup struct {
	Cluster string        `json:"cluster"`
	Backup  op.BackupFile `json:"backup"`
	// Quorum is false if the member may have lagged behind others.
	Quorum bool `json:"quorum"`
}

// Text says where the snapshot is.
func (b Backup) Text(style Style) string {
	p := page{style: style}
	p.line(good, "Saved a verified snapshot of cluster %s.", b.Cluster)
	p.line(plain, "  %s", describeBackup(b.Backup))
	var warnings []string
	if !b.Quorum {
		warnings = append(warnings, "the cluster has no quorum, so the snapshot lacks any write that this member has missed")
	}
	if b.Backup.Volatile {
		warnings = append(warnings, "the file is in memory or on an overlay, so a restart may lose it: copy it to a disk")
	}
	p.section(wary, "Warnings", warnings...)
	return p.String()
}

func describeBackup(file op.BackupFile) string {
	return fmt.Sprintf("%s on %s (%.1f MiB, SHA-256 %s)", file.Path, file.Host, float64(file.Size)/(1<<20), file.SHA256)
}

// Backups is the backups of a cluster that could be found, the newest first.
type Backups struct {
	Cluster string           `json:"cluster"`
	Backups []op.SavedBackup `json:"backups"`
	// Unseen says where there may be more.
	Unseen []string `json:"unseen,omitempty"`
}

// Text is a table of the backups.
func (b Backups) Text(style Style) string {
	p := page{style: style}
	p.spans(span{strong, "Cluster " + b.Cluster}, span{plain, ": " + english.Count(len(b.Backups), "backup")})
	if len(b.Backups) > 0 {
		table := [][]span{cells(faint, "AGE", "TAKEN", "HOST", "FILE")}
		for _, file := range b.Backups {
			occasion := "on request"
			if file.Before != 0 {
				occasion = "to remove " + file.Before.String()
			}
			table = append(table, cells(plain, explain.Age(file.Age), occasion, file.Host, file.Path))
		}
		p.gap()
		p.table("", table)
	}
	p.section(wary, "Not examined", b.Unseen...)
	return p.String()
}
