// Package stored holds what earlier releases left on disks and in clusters, and the tests that it
// still opens: the embedded store, workflow histories, the claim and the fence.
//
// The files under testdata are never edited or recorded again. A release that changes one of these
// formats, or the workflow, adds a folder with `make record`.
package stored
