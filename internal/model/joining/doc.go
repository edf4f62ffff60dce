// Package joining holds a host that is to become a controller: what it must be like, and how far it has come.
// It holds no secret.
package joining
