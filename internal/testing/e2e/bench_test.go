//go:build lab && tools

package e2e

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/testing/lab"
	"github.com/unseat/unseat/workflows"
)

// BenchmarkLab times each command and interface, from the start of its process to the end. The
// lab's service stops at once, so the figures are unseat's own share.
func BenchmarkLab(b *testing.B) {
	for _, members := range []int{3, 5, 7} {
		b.Run(fmt.Sprint("members=", members), func(b *testing.B) {
			l := lab.New(b, lab.Spec{Hosts: lab.Hosts(members)})
			for _, roundTrip := range []time.Duration{0, 50 * time.Millisecond} {
				b.Run(fmt.Sprint("rtt=", roundTrip), func(b *testing.B) {
					bench{scene{l, b}, roundTrip}.everything()
				})
			}
		})
	}
}

// BenchmarkInventory times the same commands with 5,000 hosts listed, and with only those that exist.
func BenchmarkInventory(b *testing.B) {
	hosts := append(lab.Hosts(3), lab.HostSpec{Name: "w1", Role: lab.Worker},
		lab.HostSpec{Name: "w2", Role: lab.Worker}, lab.HostSpec{Name: "w3", Role: lab.Worker})
	l := lab.New(b, lab.Spec{Hosts: hosts})
	var entries []lab.Entry
	for _, host := range l.Hosts() {
		entries = append(entries, host.Entry())
	}
	for i := len(entries); i < 5000; i++ {
		entry := l.Host("w1").Entry()
		entry.Hostname, entry.PrivateAddress, entry.SSH.Address, entry.SSH.Port =
			fmt.Sprint("w", i), "", l.Address(200).String(), 1000+i
		entries = append(entries, entry)
	}
	for _, listed := range []int{3, 5000} {
		b.Run(fmt.Sprint("hosts=", listed), func(b *testing.B) {
			n := bench{scene: scene{l, b}}
			path, err := l.WriteInventory(entries[:listed]...)
			n.must(err)
			for _, command := range [][]string{{"hosts"}, {"members"}, {"plan", "cp3"}} {
				n.command(command[0], append(command, "-c", path)...)
			}
			n.removal("remove", func(n bench) func() *process {
				return func() *process {
					return n.start("remove", "cp3", "--yes", "--reset", "-c", path, "--state-dir", n.t.TempDir())
				}
			})
		})
	}
}

// BenchmarkRefusal times the refusals that have to wait for silence.
func BenchmarkRefusal(b *testing.B) {
	n := bench{scene: scene{lab.New(b, lab.Spec{}), b}}
	refusal := func(name string, code codes.Code, args ...string) {
		n.each(name, func(n bench) time.Duration {
			began := time.Now()
			n.unseat(args...).refused(code)
			return time.Since(began)
		})
	}
	const apiServer = " $(grep -lx kube-apiserver /proc/[0-9]*/comm | cut -d/ -f3)"
	n.sh("cp1", "kill -STOP"+apiServer)
	refusal("frozen-api/plan", codes.APIUnavailable, "plan", "cp3")
	refusal("frozen-api/remove", codes.APIUnavailable, "remove", "cp3", "--yes")
	n.sh("cp1", "kill -CONT"+apiServer)
	n.must(n.Host("cp3").PowerOff())
	refusal("host-off/plan", codes.HostUnreachable, "plan", "cp3")
	refusal("host-off/remove", codes.HostUnreachable, "remove", "cp3", "--yes")
}

type bench struct {
	scene
	roundTrip time.Duration
}

func (n bench) everything() {
	n.must(n.DelaySSH(n.roundTrip))
	n.login()
	for _, command := range [][]string{{"members"}, {"doctor"}, {"plan", "cp3"}, {"restore", "cp3"}, {"unlock"}} {
		n.command(command[0], command...)
	}
	state := n.t.TempDir()
	n.removal("remove-embedded", func(n bench) func() *process {
		n.must(os.RemoveAll(state))
		return func() *process { return n.start("remove", "cp3", "--yes", "--reset", "--state-dir", state) }
	})
	n.command("status", "status", "--state-dir", state)
	n.removal("remove-gone", func(n bench) func() *process {
		n.must(n.AwaitSettled()) // cp3 has only just joined again
		n.must(n.Host("cp3").PowerOff())
		return func() *process { return n.start("remove", "cp3", "--yes", "--gone", "--state-dir", n.t.TempDir()) }
	})
	n.resumption()

	f := n.startFleet()
	worker := f.worker()
	onFleet := func(args ...string) []string { return append(args, "--cluster", "prod", "--address", f.address) }
	n.command("plan-server", onFleet("plan", "cp3")...)
	n.removal("remove-server", func(n bench) func() *process {
		return func() *process { return n.start(onFleet("remove", "cp3", "--yes", "--reset")...) }
	})
	n.command("status-server", onFleet("status")...)
	for name, answer := range map[string][]string{"reject-server": {"approve", "--reject"}, "cancel-server": {"cancel"}} {
		n.each(name, func(n bench) time.Duration {
			waiting := n.start(onFleet("remove", "cp3", "--yes", "--require-approval")...)
			defer waiting.wait()
			waiting.awaitText("needs an approval")
			return n.time(func() *process { return n.start(onFleet(answer...)...) })
		})
	}
	n.child(f.client)
	n.each("worker-after-runs", func(n bench) time.Duration {
		n.t.(*testing.B).ReportMetric(f.metric(worker, "process_resident_memory_bytes")/(1<<20), "MB")
		return 0
	})
}

// each reports the median of what measure returns.
func (n bench) each(name string, measure func(bench) time.Duration) {
	n.t.(*testing.B).Run(name, func(b *testing.B) {
		var times []time.Duration
		for b.Loop() {
			times = append(times, measure(bench{scene{n.Lab, b}, n.roundTrip}))
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(median(times).Seconds(), "s")
	})
}

func (n bench) time(start func() *process) time.Duration {
	began := time.Now()
	p := start()
	<-p.done
	took := time.Since(began)
	if end := p.wait(); end.status != 0 {
		n.t.Fatal(end.transcript)
	}
	b, state := n.t.(*testing.B), p.cmd.ProcessState
	b.ReportMetric(float64(state.SysUsage().(*syscall.Rusage).Maxrss)/1024, "MB")
	b.ReportMetric((state.UserTime() + state.SystemTime()).Seconds(), "own-cpu-s") // the hosts share its cores
	return took
}

// login times OpenSSH running an empty command on one host, which is the least that any command can cost.
func (n bench) login() {
	n.each("ssh-true", func(n bench) time.Duration {
		login := n.Host("cp1").Entry().SSH
		ssh := n.Command("ssh", "-F", "/dev/null", "-i", n.KeyPath(), "-o", "UserKnownHostsFile="+n.KnownHosts(),
			login.User+"@"+login.Address, "true")
		began := time.Now()
		n.must(ssh.Run())
		return time.Since(began)
	})
}

func (n bench) command(name string, args ...string) {
	n.each(name, func(n bench) time.Duration { return n.time(func() *process { return n.start(args...) }) })
}

// removal times the removal of cp3, which leads unless it is dead, and then joins it again.
func (n bench) removal(name string, prepare func(bench) (start func() *process)) {
	n.each(name, func(n bench) time.Duration {
		defer n.rejoin()
		if name != "remove-gone" {
			n.must(n.MoveLeader(n.Host("cp3")))
		}
		return n.time(prepare(n))
	})
}

func (n bench) rejoin() {
	_, err := n.Join(n.Host("cp3").Spec())
	n.must(err)
	n.must(n.DelaySSH(n.roundTrip))
}

// resumption times from kill -9 in the middle of a step until that step runs again.
func (n bench) resumption() {
	n.each("kill-to-resumed", func(n bench) time.Duration {
		defer n.rejoin()
		args := []string{"remove", "cp3", "--yes", "--reset", "--state-dir", n.t.TempDir()}
		stop := n.hold("cp3", "systemctl stop")
		first := n.start(args...)
		n.must(stop.Await())
		first.kill()
		killed := time.Now()
		n.must(stop.Release())
		second := n.start(args...)
		second.awaitText("attempt 2")
		took := time.Since(killed)
		second.wait().is(op.Removed, n.id("cp3"))
		return took
	})
}

func (n bench) child(temporal client.Client) {
	w := sdkworker.New(temporal, "parent", sdkworker.Options{})
	w.RegisterWorkflowWithOptions(func(ctx workflow.Context) (workflows.Result, error) {
		return workflows.RemoveAsChild(ctx, workflows.Request{Cluster: "prod", Host: "cp3", Reset: true},
			workflows.ChildOptions{})
	}, workflow.RegisterOptions{Name: "Parent"})
	n.must(w.Start())
	defer w.Stop()

	n.each("remove-child", func(n bench) time.Duration {
		defer n.rejoin()
		n.must(n.MoveLeader(n.Host("cp3")))
		began := time.Now()
		run, err := temporal.ExecuteWorkflow(n.t.Context(), client.StartWorkflowOptions{TaskQueue: "parent"}, "Parent")
		n.must(err)
		n.must(run.Get(n.t.Context(), nil))
		return time.Since(began)
	})
}
