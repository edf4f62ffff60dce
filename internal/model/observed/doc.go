// Package observed holds all that was seen of a cluster, which is the input of every decision.
package observed
