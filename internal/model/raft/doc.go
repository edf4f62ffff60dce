// Package raft holds the members of an etcd or dqlite cluster, and what one of them says of itself.
package raft
