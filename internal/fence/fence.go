// Package fence holds the only commands that change a host.
//
// The claim cannot stop an SSH command that arrives late, so the host orders commands itself. Each
// runs as one script under a lock. It first checks that the machine and its data are the pinned
// ones, and that no later epoch, and no undo of its own, has been there before it.
package fence

import (
	_ "embed" // for the shell script
	"fmt"
	"strconv"
	"strings"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/distro"
)

//go:embed fence.sh
var script string

// Action is what a command does.
type Action string

// The actions. Each can be repeated.
const (
	// Stop disables and stops the service, and records how it was.
	Stop Action = "stop"
	// Restore puts back what Stop recorded, and closes the epoch to any late Stop.
	Restore Action = "restore"
	// Revive is Restore for whichever epoch has stopped the service. It needs no claim.
	Revive Action = "revive"
	// Retire stops the service for good, once the member is gone.
	Retire Action = "retire"
	// Wipe retires the host, deletes its data, and checks that the data is gone.
	Wipe Action = "wipe"
)

// Command is one action on one host.
type Command struct {
	Action   Action
	Host     cluster.Host
	Identity cluster.Identity
	Epoch    int64
}

// Script returns the command's script and its arguments.
func (c Command) Script() (text string, args []string, err error) {
	host := c.Host
	distribution, err := distro.Named(host.Distribution)
	if err != nil {
		return "", nil, fmt.Errorf("host %s: %w", host, err)
	}
	var service string
	if host.Service != nil {
		service = host.Service.Name
	}
	return distribution.Functions() + script, []string{
		string(c.Action), c.Identity.ClusterID.String(), c.Identity.MemberID.String(), strconv.FormatInt(c.Epoch, 10),
		host.MachineID, host.Hostname, service, host.DataDir, host.KubeletDir, host.Stamp.Authority, host.Stamp.Log,
		host.Wipe.Binary, host.Wipe.CRISocket,
	}, nil
}

// Read interprets the script's output: what it changed, and why it went no further.
func (c Command) Read(output string) (changes []string, refusal *cluster.Refusal) {
	report, refused, wasRefused := strings.Cut("\n"+output, "\nrefused ")
	for line := range strings.Lines(report) {
		if change, found := strings.CutPrefix(strings.TrimSpace(line), "changed "); found {
			changes = append(changes, fmt.Sprintf("%s on %s", change, c.Host))
		}
	}
	if wasRefused {
		reason, detail, _ := strings.Cut(strings.TrimSpace(refused), " ")
		refusal = c.refusal(reason, detail)
	}
	return changes, refusal
}

func (c Command) refusal(reason, detail string) *cluster.Refusal {
	const lookAgain = "Check the host and the inventory, then run the same command again."
	switch reason {
	case "newer", "closed":
		return cluster.Refuse(cluster.Busy, "host %s refused to %s: this run was undone or overtaken", c.Host, c.Action).
			Then("Run the same command again.")
	case "mounted":
		return cluster.Refuse(cluster.VolumeMounted, "host %s was not wiped: a volume is still mounted below its data", c.Host).
			Because(strings.Split(detail, "\n")...).Then("Unmount what is listed.")
	case "machine":
		return cluster.Refuse(cluster.HostChanged, "another machine, %s, now answers for host %s", detail, c.Host).Then(lookAgain)
	case "running":
		return cluster.Refuse(cluster.HostChanged, "host %s was not wiped: its service runs again", c.Host).Then(lookAgain)
	case "format":
		return cluster.Refuse(cluster.Unsupported, "the fence on host %s was written by a newer unseat", c.Host).Then("Upgrade unseat.")
	}
	return cluster.Refuse(cluster.HostChanged, "host %s no longer holds the data that the plan pinned", c.Host).Then(lookAgain)
}

// Parse reads a fence file. One that it cannot read is none; the script will refuse it.
func Parse(text string) *cluster.Fence {
	fields := strings.Fields(text)
	if len(fields) != 7 || fields[0] != "1" {
		return nil
	}
	clusterID, badID := cluster.ParseID(fields[1])
	memberID, _ := cluster.ParseID(fields[2]) // a worker has none
	epoch, badEpoch := strconv.ParseInt(fields[3], 10, 32)
	if badID != nil || badEpoch != nil {
		return nil
	}
	return &cluster.Fence{Identity: cluster.Identity{ClusterID: clusterID, MemberID: memberID}, Epoch: epoch, State: cluster.FenceState(fields[4])}
}
