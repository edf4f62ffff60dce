package backup

import (
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/model/raft"
)

const timeLayout = "20060102T150405.000Z"

// name is the name of a backup's file. It says when the backup was taken, and before whose removal, if any.
type name struct {
	store     string
	before    raft.Identity
	taken     time.Time
	extension string
}

var namePattern = regexp.MustCompile(
	`^(?:etcd|dqlite)-([0-9a-f]+)-([0-9T.]+Z)(?:-before-([0-9a-f]+))?\.(?:db|tar\.gz)$`)

func (n name) series() string { return n.store + "-" + n.before.ClusterID.String() }

func (n name) stem() string {
	stem := n.series() + "-" + n.taken.UTC().Format(timeLayout)
	if n.before.MemberID != 0 {
		stem += "-before-" + n.before.MemberID.String()
	}
	return stem
}

func (n name) String() string { return n.stem() + "." + n.extension }

// Origin returns the cluster and the time in a file's name. Both are zero unless unseat has named it.
func Origin(file string) (cluster raft.ID, taken time.Time) {
	if parts := namePattern.FindStringSubmatch(path.Base(file)); parts != nil {
		cluster, _ = raft.ParseID(parts[1])
		taken, _ = time.Parse(timeLayout, parts[2])
	}
	return cluster, taken
}

// Stored is a backup in a store.
type Stored struct {
	Path  string
	Taken time.Time
	// Before is the member that its run set out to remove, or zero if it was taken on request.
	Before raft.ID
}

// parseListing sorts a cluster's backups, or with zero any cluster's, by age.
// It leaves out any file that unseat has not named.
func parseListing(paths []string, clusterID raft.ID) (stored []Stored) {
	for _, file := range paths {
		parts := namePattern.FindStringSubmatch(path.Base(file))
		if parts == nil || clusterID != 0 && parts[1] != clusterID.String() {
			continue
		}
		taken, badTime := time.Parse(timeLayout, parts[2])
		var member raft.ID
		badID := member.UnmarshalText([]byte(parts[3]))
		// Two of the folders may be one, through a link.
		twice := slices.ContainsFunc(stored, func(other Stored) bool { return path.Base(other.Path) == parts[0] })
		if badTime == nil && badID == nil && !twice {
			stored = append(stored, Stored{Path: file, Taken: taken, Before: member})
		}
	}
	slices.SortStableFunc(stored, func(a, b Stored) int { return a.Taken.Compare(b.Taken) })
	return stored
}
