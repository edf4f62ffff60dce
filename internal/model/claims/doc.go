// Package claims holds the cluster's claim as it is stored. Package claim has the rules for changing it.
package claims
