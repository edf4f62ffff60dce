package access

import "github.com/unseat/unseat/internal/protocol/removal"

// Recovery returns what mends this cluster after an abandoned run.
func (c *Cluster) Recovery() removal.Recovery {
	return removal.Recovery{Cluster: c, Look: c.Look, Name: c.name, Selector: c.selector}
}
