// Package fence holds the only commands that change a host.
//
// The claim cannot stop an SSH command that arrives late, so the host orders commands itself. Each
// runs as one script under a lock. It first checks that the machine and its data are the pinned
// ones, and that no later epoch, and no undo of its own, has been there before it.
package fence

import (
	"cmp"
	_ "embed" // for the shell script
	"fmt"
	"strconv"
	"strings"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/catalog"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
)

var (
	//go:embed services.sh
	services string
	//go:embed floating.sh
	floating string
	//go:embed wipe.sh
	wiping string
	//go:embed fence.sh
	ordering string

	script = services + floating + wiping + ordering
)

// Action is what a command does.
type Action string

// The actions. Each can be repeated.
const (
	// Yield is the first part of Stop: it records how the service is, and gives up the floating addresses.
	Yield Action = "yield"
	// Stop disables and stops the service, ends its processes, and records how it was.
	Stop Action = "stop"
	// Restore puts back what Stop recorded, and closes the epoch to any late Stop.
	Restore Action = "restore"
	// Revive is Restore without the claim. With an epoch, it acts only if that one has stopped the service.
	Revive Action = "revive"
	// Retire stops the service for good, once the member is gone.
	Retire Action = "retire"
	// Wipe retires the host, deletes its data, and checks that the data is gone.
	Wipe Action = "wipe"
)

// Command is one action on one host.
type Command struct {
	Action   Action
	Host     hostinfo.Host
	Identity raft.Identity
	Epoch    int64
	// Addresses are the floating addresses that the host must give up, since a survivor takes them over.
	Addresses netname.Names
}

// Script returns the command's script, which begins with its inputs.
func (c Command) Script() (string, error) {
	host := c.Host
	distribution, err := catalog.Named(host.Distribution)
	if err != nil {
		return "", fmt.Errorf("host %s: %w", host, err)
	}
	var service string
	if host.Service != nil {
		service = host.Service.Name
	}
	inputs := distro.Inputs{
		"action":           string(c.Action),
		"cluster":          c.Identity.ClusterID.String(),
		"member":           cmp.Or(c.Identity.MemberID.String(), "-"),
		"epoch":            strconv.FormatInt(c.Epoch, 10),
		"addresses":        strings.Join(c.Addresses, " "),
		"machine":          host.MachineID,
		"hostname":         host.Hostname,
		"service":          service,
		"data":             host.DataDir,
		"kubelet":          host.KubeletDir,
		"wal":              host.WALDir,
		"authority":        host.Stamp.Authority,
		"log":              host.Stamp.Log,
		"binary":           host.Wipe.Binary,
		"socket":           host.Wipe.CRISocket,
		"moved_kubelet":    host.Wipe.KubeletRoot,
		"moved_etcd":       host.Wipe.EtcdDir,
		"credential_files": strings.Join(host.Wipe.Files, "\n"),
		"wiped_folders":    strings.Join(distribution.WipedFolders(host), "\n"),
	}
	return inputs.String() + distribution.Functions() + script, nil
}

// Read interprets the script's output: what it changed, and why it went no further.
func (c Command) Read(output string) (changes []string, refusal *reason.Reason) {
	report, refused, wasRefused := strings.Cut("\n"+output, "\nrefused ")
	for line := range strings.Lines(report) {
		if change, found := strings.CutPrefix(strings.TrimSpace(line), "changed "); found {
			changes = append(changes, fmt.Sprintf("%s on %s", change, c.Host))
		}
	}
	if wasRefused {
		word, detail, _ := strings.Cut(strings.TrimSpace(refused), " ")
		refusal = reason.Of(c.facts(word, detail))
	}
	return changes, refusal
}

// facts interprets the word with which the script refused. fence.sh lists them.
func (c Command) facts(word, detail string) reason.Facts {
	host := c.Host.String()
	switch word {
	case "newer", "closed":
		return reason.LateCommand{Host: host, Action: string(c.Action), Epoch: c.Epoch, Undone: word == "closed"}
	case "mounted":
		return reason.MountsInData{Host: host, Mounts: strings.Split(detail, "\n")}
	case "machine":
		return reason.OtherMachineAnswered{Host: host, Hostname: detail}
	case "running":
		return reason.ServiceRunsAgain{Host: host}
	case "format":
		return reason.NewerFenceFormat{Host: host}
	}
	return reason.PinnedDataChanged{Host: host}
}

// Parse reads a fence file. One that it cannot read is none; the script will refuse it.
func Parse(text string) *hostinfo.Fence {
	fields := strings.Fields(text)
	if len(fields) != 7 || fields[0] != "1" {
		return nil
	}
	clusterID, badID := raft.ParseID(fields[1])
	memberID, _ := raft.ParseID(fields[2]) // a worker has none
	epoch, badEpoch := strconv.ParseInt(fields[3], 10, 32)
	if badID != nil || badEpoch != nil {
		return nil
	}
	return &hostinfo.Fence{
		Identity: raft.Identity{ClusterID: clusterID, MemberID: memberID},
		Epoch:    epoch,
		State:    hostinfo.FenceState(fields[4]),
	}
}
