package backup

import (
	"slices"

	"github.com/unseat/unseat/internal/model/raft"
)

// Kept is how many backups of one cluster stay in one store.
const Kept = 3

// Displaced returns the paths that go, now that the run which saved own has removed its member.
// stored is sorted by age, and members is the membership after that removal.
//
// The backups of removals stay first, the newest of them before the others. A backup whose member is
// still there, or has a later one, is from a run that removed nothing, and only fills a free place.
// One that was taken on request never goes.
func Displaced(stored []Stored, own string, members raft.Membership) []string {
	i := slices.IndexFunc(stored, func(file Stored) bool { return file.Path == own })
	if i < 0 {
		return nil // it was saved on another worker's disk
	}
	covered := map[raft.ID]bool{stored[i].Before: true}
	ofRemovals, others := []string{own}, []string(nil)
	for _, file := range slices.Backward(stored) {
		switch {
		case file.Path == own, file.Before == 0:
		case members.Has(file.Before) || covered[file.Before]:
			others = append(others, file.Path)
		default:
			covered[file.Before], ofRemovals = true, append(ofRemovals, file.Path)
		}
	}
	ranked := slices.Concat(ofRemovals, others)
	return ranked[min(Kept, len(ranked)):]
}
