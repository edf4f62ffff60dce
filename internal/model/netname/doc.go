// Package netname compares host names and addresses, each in one spelling.
package netname
