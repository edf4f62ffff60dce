package explain

import (
	"strings"

	"github.com/unseat/unseat/internal/model/hostinfo"
)

// Folders words where a host has the cluster's keys and data.
func Folders(host hostinfo.Host) string { return strings.Join(host.WipedPaths(), ", ") }

// Misnamed says why a host's Node has a name that nobody chose, or nothing.
func Misnamed(host hostinfo.Host) string {
	if !host.IsMisnamed() {
		return ""
	}
	return "the node of host " + host.String() + " is named " + host.NodeName + ", because " + host.NodeNameCause
}
