// Package e2e tests the built programs against labs, as an operator would use them.
package e2e
