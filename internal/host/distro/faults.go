package distro

import (
	"fmt"
	"strings"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/plumbing/printable"
)

const (
	// leastRoom is, in bytes, what a disk must have free for a service to be trusted to start.
	leastRoom = 16 << 20
	// longestError bounds what is kept of a service manager's error.
	longestError = 300
)

// readFaults records what is wrong with a host's disks and its service manager. One fault of a kind is enough.
func readFaults(host *hostinfo.Host, found Items) {
	note := func(kind hostinfo.FaultKind, detail string) {
		if !host.Has(kind) {
			host.Faults = append(host.Faults, hostinfo.Fault{Kind: kind, Detail: detail})
		}
	}
	for _, folder := range found.lines("read-only") {
		note(hostinfo.DiskReadOnly, folder)
	}
	for _, line := range found.lines("room") {
		var blockSize, blocks, freeBlocks, inodes, freeInodes uint64
		words := strings.SplitN(line, " ", 6)
		if _, err := fmt.Sscan(line, &blockSize, &blocks, &freeBlocks, &inodes, &freeInodes); err != nil || len(words) < 6 {
			continue
		}
		// A file system that has no fixed number of blocks or inodes gives zero.
		if blocks > 0 && freeBlocks*blockSize < leastRoom {
			note(hostinfo.DiskFull, words[5])
		}
		if inodes > 0 && freeInodes == 0 {
			note(hostinfo.NoInodes, words[5])
		}
	}
	if found.Has("manager-error") {
		note(hostinfo.ManagerFails, printable.Line(found["manager-error"], longestError))
	}
	if found.Has("masked") && found.Has("active") {
		note(hostinfo.ServiceMasked, found.Line("service"))
	}
}

// NoteBroken records a file of settings that cannot be parsed. The parser's error would quote its secrets.
func NoteBroken(host *hostinfo.Host, file string) {
	host.Faults = append(host.Faults, hostinfo.Fault{Kind: hostinfo.BrokenConfiguration, Detail: file})
}
