// Package k8s holds the Kubernetes objects that belong to a host, as plain values.
package k8s
