package fence

import (
	"cmp"
	_ "embed" // for the shell script
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/catalog"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/plumbing/shellword"
)

var (
	//go:embed inspect.sh
	inspecting string
	//go:embed join.sh
	joiningScript string
)

// JoinAction is what a command of a join does.
type JoinAction string

// The actions on the controller that a newcomer is to be like. Only Invite and Revoke change anything.
const (
	Describe JoinAction = "describe"
	Checksum JoinAction = "checksum"
	Send     JoinAction = "send"
	Invite   JoinAction = "invite"
	Revoke   JoinAction = "revoke"
)

// Inspect reads, on either host, what the plan of a join needs.
const Inspect JoinAction = "inspect"

// The actions on the newcomer. Each can be repeated.
const (
	Lacks JoinAction = "lacks"
	// Receive takes a large file, and Prepare the rest. Both begin only on a blank host.
	Receive  JoinAction = "receive"
	Prepare  JoinAction = "prepare"
	Start    JoinAction = "start"
	Progress JoinAction = "progress"
	// Settle tells the host that it stays, and Close that it does not. The claim allows only one of the two.
	Settle JoinAction = "settle"
	Close  JoinAction = "close"
	// Withdraw takes back the files of a join that is closed, once the host has been wiped.
	Withdraw JoinAction = "withdraw"
)

// JoinCommand is one action of a join on one host.
type JoinCommand struct {
	Action JoinAction
	Host   hostinfo.Host
	Join   joining.Join
	distro.Recipe
	// Large lists files, each on a line "SIZE PATH". Path is one of them, and Sum what Checksum prints for it.
	Large, Path, Sum string
	// Lifetime is that of a token.
	Lifetime time.Duration
}

// Script returns the command's script, which begins with its inputs.
func (c JoinCommand) Script() (string, error) {
	newcomer := c.Join.Newcomer
	distribution, err := catalog.Named(newcomer.Like.Distribution)
	if err != nil || distribution.Joiner == nil {
		return "", fmt.Errorf("unseat joins no controller like %s", newcomer.Like)
	}
	inputs := distro.Inputs{
		"action":    string(c.Action),
		"cluster":   c.Join.Before.ClusterID.String(),
		"join":      strconv.FormatInt(c.Join.ID, 10),
		"machine":   c.Host.MachineID,
		"hostname":  c.Host.Hostname,
		"data":      newcomer.Like.DataDir,
		"wal":       "",
		"program":   "",
		"toward":    newcomer.LikeAddress,
		"files":     c.Large,
		"arguments": "",
		"path":      c.Path,
		"sum":       c.Sum,
		"keeper":    "",
		"lifetime":  c.Lifetime.String(),
	}
	if program := distribution.Joiner.Program; program != nil {
		inputs["program"] = program(newcomer.Like)
	}
	if newcomer.Keepalived {
		inputs["keeper"] = "keepalived"
	}
	for _, argument := range c.Arguments {
		inputs["arguments"] += shellword.Quote(argument) + " "
	}
	for _, file := range c.Files {
		// The = keeps an empty file's field from vanishing.
		inputs["files"] += fmt.Sprintf("%s %s %s =%s %s\n",
			file.When, file.Mode, cmp.Or(file.Owner, "root"), base64.StdEncoding.EncodeToString([]byte(file.Text)), file.Path)
	}
	return inputs.String() + distribution.JoinFunctions() + inspecting + joiningScript, nil
}

// Read interprets the script's output.
func (c JoinCommand) Read(output string) (report joining.Report, refusal *reason.Reason) {
	if strings.HasPrefix(output, "\x00") {
		return report, nil // these are items, and a file among them may say anything
	}
	host := c.Host.String()
	for line := range strings.Lines(output) {
		switch word, rest, _ := strings.Cut(strings.TrimSpace(line), " "); word {
		case "changed":
			report.Changes = append(report.Changes, rest+" on "+host)
		case "state":
			report.State = joining.State(rest)
		case "busy":
			report.Busy = true
		case "failure":
			report.Failure = strings.Join(strings.Fields(rest), " ")
		case "restarts":
			report.Restarts, _ = strconv.Atoi(rest) // OpenRC does not count them
		case "refused":
			switch why, detail, _ := strings.Cut(rest, " "); why {
			case "machine":
				refusal = reason.Of(reason.OtherMachineAnswered{Host: host, Hostname: detail})
			case "occupied":
				refusal = reason.Of(reason.NewcomerNotBlank{Host: host, Has: detail})
			default:
				refusal = reason.Of(reason.LateJoinCommand{Host: host})
			}
		}
	}
	return report, refusal
}
