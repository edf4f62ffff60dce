package recovering

import "github.com/unseat/unseat/internal/model/raft"

// Contents is what a member's data or a backup holds.
type Contents struct {
	// Members is the last membership that is known to be committed.
	Members  []raft.Member
	Removed  []raft.ID
	Revision int64
	// Authorities holds the fingerprints of the certificate authorities that Kubernetes has published in it.
	Authorities []string
	// Corrupt holds the members that a CORRUPT alarm names.
	Corrupt []raft.ID
}

// Founding is what makes old data that of a new membership.
type Founding struct {
	ClusterID raft.ID
	// Members are in the order of the plan's survivors.
	Members []raft.Member
	// Removed are barred for good, as are all the members that the data itself knows.
	Removed []raft.ID
	// Revision is the first that a client can watch from, and Term that of Raft.
	Revision int64
	Term     uint64
}

// Damage is an error that says why data cannot be used. Reading it again will not help.
type Damage string

func (d Damage) Error() string { return string(d) }

// Seen is what has been read on one survivor.
type Seen struct {
	Record  Record
	Log     Log
	Problem string
	// Contents is nil unless its whole data has been read.
	Contents *Contents
}
