// Package codes lists the codes of refusals.
package codes
