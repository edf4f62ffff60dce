// Package drain moves the pods off a node, and says at every moment what is in the way.
//
// [Foresee] predicts a drain, [Cordon] and [Run] carry it out, and [Uncordon] takes back the
// cordon. [Release] frees what a dead kubelet still holds.
//
// Pods leave only through the Eviction API, each pinned by its UID, so budgets always have their
// say. No finalizer is ever removed. Every read is narrowed to the node, to a namespace that has a
// pod on it, or to one object, so the cost does not depend on the rest of the cluster.
//
// The decisions do no I/O and take the time as an argument: the methods of facts for a forecast,
// and those of state for a drain. Only foresee.go, cordon.go, run.go, release.go, read.go and
// follow.go talk to the API server.
package drain
