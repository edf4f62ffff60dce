// Package cluster holds the plain types that describe a cluster and a removal.
//
// These values travel through Temporal's history and into reports, so none of them holds a secret,
// and their JSON is a stored format: add fields, and never rename or reuse one.
//
// The words have one meaning each. A host is a machine reached over SSH. A member is an entry in
// etcd's member list. A record is the distribution's own note of a member, such as k0s's EtcdMember.
// A node is a Kubernetes Node. A row is a member with the record and node that belong to it.
package cluster
