// Package hostinfo holds what the inventory says of a host, and what the host says of itself. It holds no secret.
package hostinfo
