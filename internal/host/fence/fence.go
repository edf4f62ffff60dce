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
	"maps"
	"regexp"
	"strconv"
	"strings"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/catalog"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/printable"
)

var (
	//go:embed services.sh
	services string
	//go:embed floating.sh
	floating string
	//go:embed wipe.sh
	wiping string
	//go:embed record.sh
	recording string
	//go:embed command.sh
	commanding string
	//go:embed fence.sh
	ordering string

	functions = services + floating + wiping + recording + commanding
)

// Action is what a command does.
type Action string

// The actions. Each can be repeated.
const (
	// Yield is the first part of Stop: it records how the service is, and gives up the floating addresses.
	Yield Action = "yield"
	// Stop disables and stops the service, ends its processes, and records how it was. A host that cannot
	// do all of that answers with [reason.StopPostponed].
	Stop Action = "stop"
	// Restore puts back what Stop recorded, and closes the epoch to any late Stop.
	Restore Action = "restore"
	// Revive is Restore without the claim. With an epoch, it acts only if that one has stopped the service.
	Revive Action = "revive"
	// Retire stops the service for good, once the member is gone. It needs neither a disk nor a service manager,
	// and answers with [reason.HostWorkUndone] if the service may start at the next boot.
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
	// Boot is the host's boot, as it was known before the claim allowed the command. If it is set, a host that may
	// have forgotten its fence since then answers with [reason.FenceForgot].
	Boot string
	// Ran means that the service ran before any run touched it. It stands in for a damaged fence.
	Ran bool
	// Addresses are the floating addresses that the host must give up, since a survivor takes them over.
	Addresses netname.Names
}

// Script returns the command's script, which begins with its inputs.
func (c Command) Script() (string, error) { return c.script(nil, ordering) }

// script puts together the inputs, further ones, the functions, and the file that calls them.
func (c Command) script(more distro.Inputs, main string) (string, error) {
	host := c.Host
	distribution, err := catalog.Named(host.Distribution)
	if err != nil {
		return "", fmt.Errorf("host %s: %w", host, err)
	}
	inputs := distro.Inputs{
		"action":           string(c.Action),
		"cluster":          c.Identity.ClusterID.String(),
		"member":           cmp.Or(c.Identity.MemberID.String(), "-"),
		"epoch":            strconv.FormatInt(c.Epoch, 10),
		"boot":             c.Boot,
		"ran":              map[bool]string{true: "yes", false: "no"}[c.Ran],
		"addresses":        strings.Join(c.Addresses, " "),
		"machine":          host.MachineID,
		"hostname":         host.Hostname,
		"service":          c.service(),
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
	maps.Copy(inputs, more)
	return inputs.String() + distribution.Functions() + functions + main, nil
}

// Read interprets the script's output: what it changed, and why it went no further.
func (c Command) Read(output string) (changes []string, refusal *reason.Reason) {
	report, refused, wasRefused := strings.Cut("\n"+output, "\nrefused ")
	var setbacks []reason.Setback
	for line := range strings.Lines(report) {
		switch word, text, _ := strings.Cut(strings.TrimSpace(line), " "); word {
		case "changed":
			changes = append(changes, fmt.Sprintf("%s on %s", text, c.Host))
		case "undone":
			setbacks = append(setbacks, setbackIn(text))
		}
	}
	switch undone := c.undone(setbacks); {
	case wasRefused:
		word, detail, _ := strings.Cut(strings.TrimSpace(refused), " ")
		refusal = reason.Of(c.facts(word, detail, undone))
	case undone != nil:
		refusal = reason.Of(*undone)
	}
	return changes, refusal
}

// setbackIn reads "WHAT: WHY".
func setbackIn(text string) reason.Setback {
	const longest = 600
	what, why, _ := strings.Cut(text+" ", ": ")
	return reason.Setback{What: printable.Line(what, longest), Why: printable.Line(why, longest)}
}

// undone is nil if there are no setbacks.
func (c Command) undone(setbacks []reason.Setback) *reason.HostWorkUndone {
	if len(setbacks) == 0 {
		return nil
	}
	distribution, _ := catalog.Named(c.Host.Distribution) // Script has found it
	return &reason.HostWorkUndone{
		Host: c.Host.String(), Service: cmp.Or(c.service(), distribution.Name), Setbacks: setbacks,
		Rejoins: distribution.Rejoins && !c.Host.Worker,
	}
}

func (c Command) service() string {
	if c.Host.Service == nil {
		return ""
	}
	return c.Host.Service.Name
}

// facts interprets the word with which the script refused. fence.sh lists them.
func (c Command) facts(word, detail string, undone *reason.HostWorkUndone) reason.Facts {
	host := c.Host.String()
	switch word {
	case "newer", "closed":
		return reason.LateCommand{Host: host, Action: string(c.Action), Epoch: c.Epoch, Undone: word == "closed"}
	case "forgot":
		return reason.FenceForgot{Host: host, Boot: detail}
	case "postponed":
		return reason.StopPostponed{Host: host, Setback: setbackIn(detail)}
	case "failed":
		return reason.HostCannot{Host: host, Setback: setbackIn(detail), Undone: undone}
	case "mounted":
		return reason.MountsInData{Host: host, Mounts: strings.Split(detail, "\n")}
	case "machine":
		return reason.OtherMachineAnswered{Host: host, Hostname: detail}
	case "running":
		return reason.ServiceRunsAgain{Host: host}
	case "recovering":
		return reason.HeldByRecovery{Host: reason.LabelOf(c.Host)}
	case "format":
		return reason.NewerFenceFormat{Host: host}
	}
	return reason.PinnedDataChanged{Host: host}
}

// wellFormed is what is_well_formed in record.sh takes.
var wellFormed = regexp.MustCompile(`^1 [0-9a-f]+ ([0-9a-f]+|-) \d{1,9} (stopped|closed|left)( yes| no){2}(\n|$)`)

// Parse reads a fence file. One that is damaged or of a newer format is none; the script tells those apart.
func Parse(text string) *hostinfo.Fence {
	if !wellFormed.MatchString(text) {
		return nil
	}
	fields := strings.Fields(text)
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
