package fence

import (
	_ "embed" // for the shell script
	"fmt"
	"strconv"
	"strings"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/catalog"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/plumbing/printable"
)

//go:embed edit.sh
var editing string

// The actions on a host that stays. Each can be repeated.
const (
	// Point changes the server in a kubeconfig, and PointBack undoes that. Both restart the service, if one is given.
	Point     Action = "point"
	PointBack Action = "point_back"
	// Show prints a line with the file's checksum, and then the file, which can hold secrets.
	Show Action = "show"
	// Replace gives the file new content, if it still has that checksum.
	Replace Action = "replace"
)

// Edit is one action on a file of a host that stays.
type Edit struct {
	Action    Action
	Host      hostinfo.Host
	ClusterID raft.ID
	Epoch     int64
	File      string
	// Server and Service are for Point and PointBack.
	Server, Service string
	// Checksum and Content are for Replace. The content goes to the script's standard input.
	Checksum string
	Content  []byte
}

// Script returns the edit's script, which begins with its inputs.
func (e Edit) Script() (string, error) {
	distribution, err := catalog.Named(e.Host.Distribution)
	if err != nil {
		return "", fmt.Errorf("host %s: %w", e.Host, err)
	}
	inputs := distro.Inputs{
		"action":   string(e.Action),
		"cluster":  e.ClusterID.String(),
		"epoch":    strconv.FormatInt(e.Epoch, 10),
		"machine":  e.Host.MachineID,
		"hostname": e.Host.Hostname,
		"file":     e.File,
		"server":   e.Server,
		"service":  e.Service,
		"checksum": e.Checksum,
		"data":     e.Host.DataDir,
		"wal":      e.Host.WALDir,
		"size":     strconv.Itoa(len(e.Content)),
	}
	return inputs.String() + distribution.HostFunctions() + editing, nil
}

// Problem says why the script would not act, or could not, going by its output. The latter is a [depend.Failure].
func (e Edit) Problem(output []byte) error {
	const longest = 600
	switch word, rest, _ := strings.Cut(string(output), " "); word {
	case "refused":
		_, refusal := Command{Action: e.Action, Host: e.Host, Epoch: e.Epoch}.Read(string(output))
		return refusal
	case "failed":
		return depend.Failure(printable.Line(rest, longest))
	}
	return nil
}
