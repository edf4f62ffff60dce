//go:build lab && tools

package fence_test

// BusyBox's own commands come before all others but the service manager.
func init() { shells["busybox"] = "PATH=/usr/local/bin:/opt/busybox:$PATH busybox sh" }
