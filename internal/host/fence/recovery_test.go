//go:build lab

package fence_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/host/fence/fencetest"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/store/rebuild"
	"github.com/unseat/unseat/internal/testing/lab"
)

// stageFiles makes the new data of the controller alone, from the copy that a stop has kept.
func (c controller) stageFiles(command *fence.RecoveryCommand) {
	const copied = "/var/lib/unseat/recovery.d/copy/"
	c.sh("gzip </dev/null >/opt/blocks")
	if c.sh("[ ! -e "+copied+"../copied ] || echo yes") == "" {
		return
	}
	data, err := rebuild.OfMember(c.Context(), rebuild.Files{
		Segments: strings.Fields(c.sh("ls " + copied + "wal")),
		Open: func(_ context.Context, name string) io.ReadCloser {
			file, err := os.Open(c.host.Path(copied + map[bool]string{true: "snap/", false: "wal/"}[name == "db"] + name))
			lab.Must(c, err)
			return file
		},
	})
	lab.Must(c, err)
	defer data.Close()
	member := raft.Member{ID: raft.ID(0xd0 + command.Run.Epoch), Name: "cp1", PeerURLs: command.Run.Peers}
	lab.Must(c, data.Found(recovering.Founding{ClusterID: c.facts.Logged.ClusterID, Members: []raft.Member{member}}))
	command.Data, err = data.For(member.ID, true)
	lab.Must(c, err)
	blocks, err := os.Create(c.host.Path("/opt/blocks"))
	lab.Must(c, err)
	defer blocks.Close()
	lab.Must(c, data.WriteBlocks(blocks, command.Data.Blocks))
}

func (c controller) recover(command fence.RecoveryCommand) string {
	c.Helper()
	if command.Action == fence.Stage {
		c.stageFiles(&command)
		c.shell = "exec </opt/blocks; " + c.shell
	}
	text, err := command.Script()
	lab.Must(c, err)
	return c.script(text)
}

func recoveryEnding(command fence.RecoveryCommand, output string) string {
	report, refusal := command.Read(output)
	switch {
	case refusal != nil:
		return reason.Name(refusal.Facts)
	case strings.Contains(output, strings.TrimSpace(fencetest.Fails)):
		return "a failure"
	}
	return fmt.Sprint(report.Record)
}

// Each sequence is mostly the steps of a run in their order, with those of rivals, and late ones, in between.
func TestTheScriptOfARecoveryFollowsItsModel(t *testing.T) {
	steps := []fence.RecoveryAction{
		fence.Hold, fence.StopAndCopy, fence.Stage, fence.Confirm, fence.Commit, fence.ReplaceData, fence.StartMember,
		fence.PutBack,
	}
	sequences := uint64(3)
	if os.Getenv("UNSEAT_TEST_FULL") != "" {
		sequences = 40
	}
	for name, shell := range shells {
		t.Run(name, func(t *testing.T) {
			c := newController(t, shell)
			peers := []string{"https://" + c.host.Address().String() + ":2380"}
			for seed := range sequences {
				c.sh("systemctl stop k0scontroller; rm -rf /var/lib/k0s/etcd")
				c.reinstall()
				model := fencetest.Survivor{Data: c.facts.Stamp.Log, Active: true, Enabled: true}
				if seed%3 == 1 {
					c.execute(c.command(fence.Stop, 1))
					model.Active, model.Enabled, model.StoppedByRemoval = false, false, true
				}
				random, story := rand.New(rand.NewPCG(seed, 5)), ""
				runs := []recovering.Record{{Epoch: 1, Run: "a"}, {Epoch: 1, Run: "b"}, {Epoch: 2, Run: "c"}, {Epoch: 3, Run: "d"}}
				next, leading := make([]int, len(runs)), 0
				for range 20 {
					run, step := leading, next[leading]%len(steps)
					if random.IntN(4) == 0 {
						run, step = random.IntN(len(runs)), []int{0, 7, random.IntN(len(steps))}[random.IntN(3)]
					}
					command := fence.RecoveryCommand{Action: steps[step], Host: c.facts, Run: runs[run], At: time.Now()}
					command.Run.Peers = peers
					want, got := recoveryEnding(command, model.Run(command, -1)), recoveryEnding(command, c.recover(command))
					story += fmt.Sprintln(runs[run].Run, command.Action, got)
					text, _ := os.ReadFile(c.host.Path(fenceFile)) // there may be none
					host, barred := c.observe(), fence.HeldByRecovery(string(text))
					if got != want || host.Active != model.Active || host.Enabled != model.Enabled || barred != model.Barred {
						t.Fatalf("seed %d:\n%swant %s and %+v, got %+v", seed, story, want, model, host)
					}
					if model.Record.SameRun(runs[run]) {
						leading, next[run] = run, max(next[run], step+1)
					}
					if model.Record.State == recovering.Closed {
						leading = min(leading+1, len(runs)-1)
					}
				}
				c.wantRemovalsKeptOut(model, story)
			}
		})
	}
}

// wantRemovalsKeptOut checks that the undo of an earlier removal starts no host that a recovery holds, and that its
// late stop reaches none that a recovery has started.
func (c controller) wantRemovalsKeptOut(model fencetest.Survivor, story string) {
	c.Helper()
	if host := c.observe(); !model.Barred && model.Data == c.facts.Stamp.Log {
		if stopped := host.Fence().State == "stopped"; stopped != model.StoppedByRemoval {
			c.Fatalf("%sthe fence of the removal is not as it was", story)
		}
		return
	}
	for _, action := range []fence.Action{fence.Revive, fence.Restore, fence.Stop, fence.Wipe} {
		output := c.execute(c.command(action, 1))
		if host := c.observe(); host.Active != model.Active || host.Enabled != model.Enabled || host.Data == 0 {
			c.Fatalf("%sa removal's %s has left %+v: %s", story, action, host, output)
		}
	}
}
