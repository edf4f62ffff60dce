package observed

import "github.com/unseat/unseat/internal/model/op"

// Overview is a cluster's members beside their hosts and objects.
type Overview struct {
	Rows []Row
	// Tolerance is nil where health was not measured, as in saved output.
	Tolerance *op.Tolerance
	// Match is nil unless a host was asked for, and found.
	Match *Match
}
