//go:build lab

package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/cluster"
	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/lab"
)

// full is true under `make test-full`.
var full = os.Getenv("UNSEAT_TEST_FULL") != ""

// scene is a lab, and a test that acts in it.
type scene struct {
	*lab.Lab
	t testing.TB
}

// newScene starts a lab for a test that runs beside others.
func newScene(t *testing.T, spec lab.Spec) scene {
	t.Helper()
	t.Parallel()
	return scene{lab.New(t, spec), t}
}

// run runs a subtest in the same lab.
func (s scene) run(name string, test func(scene)) {
	s.t.Helper()
	if !s.t.(*testing.T).Run(name, func(t *testing.T) { test(scene{s.Lab, t}) }) {
		s.t.FailNow() // the lab is not as the next subtest expects it
	}
}

func (s scene) must(err error) {
	s.t.Helper()
	lab.Must(s.t, err)
}

// id returns the ID of a host's latest member.
func (s scene) id(host string) cluster.ID { return cluster.ID(s.Host(host).MemberID()) }

// sh runs a command on a host.
func (s scene) sh(host, command string) string {
	s.t.Helper()
	output, err := s.Host(host).Run(command)
	s.must(err)
	return output
}

// hold catches the next service command on a host that has these words.
func (s scene) hold(host, words string) *lab.Hold {
	s.t.Helper()
	hold, err := s.Host(host).Hold(words)
	s.must(err)
	return hold
}

// inventoryOf writes an inventory of just these hosts.
func (s scene) inventoryOf(hosts ...string) string {
	s.t.Helper()
	var entries []lab.Entry
	for _, name := range hosts {
		entries = append(entries, s.Host(name).Entry())
	}
	path, err := s.WriteInventory(entries...)
	s.must(err)
	return path
}

// process is a run of unseat.
type process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr lockedBuffer
	done           chan struct{}
}

// start starts unseat with -o json, and with the lab's inventory unless the arguments name a cluster.
func (s scene) start(args ...string) *process {
	s.t.Helper()
	if !slices.ContainsFunc(args, func(arg string) bool { return arg == "-c" || arg == "--cluster" }) {
		args = append(slices.Clone(args), "-c", s.Inventory())
	}
	return s.launch(args...)
}

// launch starts unseat with -o json, and with no inventory of its own accord.
func (s scene) launch(args ...string) *process {
	s.t.Helper()
	p := &process{t: s.t, cmd: s.Command("unseat", append(slices.Clone(args), "-o", "json")...), done: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	s.must(p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // the exit status is read from the process's state
		close(p.done)
	}()
	s.t.Cleanup(p.kill)
	return p
}

// unseat runs unseat to its end.
func (s scene) unseat(args ...string) ending {
	s.t.Helper()
	return s.start(args...).wait()
}

// remove runs `unseat remove --yes`.
func (s scene) remove(args ...string) ending {
	s.t.Helper()
	return s.unseat(slices.Concat([]string{"remove", "--yes"}, args)...)
}

// follow runs the last command that a refusal suggests, with --yes if it is a removal.
func (s scene) follow(refusal *cluster.Refusal) ending {
	s.t.Helper()
	_, command, found := strings.Cut(refusal.Next[strings.LastIndex(refusal.Next, "\n")+1:], "unseat ")
	if !found {
		s.t.Fatalf("the refusal suggests no command: %s", refusal.Next)
	}
	args := strings.Fields(command)
	if args[0] == "remove" {
		args = append(args, "--yes")
	}
	return s.unseat(args...)
}

func (p *process) signal(signal syscall.Signal) {
	p.t.Helper()
	lab.Must(p.t, p.cmd.Process.Signal(signal))
}

// kill is kill -9.
func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.done
}

// awaitText waits until the process has printed text as progress.
func (p *process) awaitText(text string) {
	p.t.Helper()
	lab.Must(p.t, lab.Await("unseat to print "+text, func(context.Context) error {
		select {
		case <-p.done:
			if !strings.Contains(p.stderr.String(), text) {
				p.t.Fatalf("unseat ended without printing %q:\n%s%s", text, &p.stderr, &p.stdout)
			}
		default:
		}
		if !strings.Contains(p.stderr.String(), text) {
			return errors.New(p.stderr.String())
		}
		return nil
	}))
}

func (p *process) wait() ending {
	p.t.Helper()
	select {
	case <-p.done:
	case <-time.After(2 * lab.Patience):
		p.t.Fatalf("%v hangs:\n%s", p.cmd.Args, &p.stderr)
	}
	e := ending{t: p.t, status: p.cmd.ProcessState.ExitCode(), stdout: p.stdout.String()}
	e.transcript = fmt.Sprintf("$ %s\n%s%s(exit status %d)", strings.Join(p.cmd.Args, " "), &p.stderr, e.stdout, e.status)
	if err := json.Unmarshal([]byte(e.stdout), &e.Result); err != nil {
		if _, otherShape := errors.AsType[*json.UnmarshalTypeError](err); !otherShape {
			p.t.Fatalf("standard output is not one JSON document: %v\n%s", err, e.transcript)
		}
	}
	return e
}

// ending is how a run of unseat ended.
type ending struct {
	cluster.Result
	t          testing.TB
	status     int
	stdout     string
	transcript string
}

// succeeded checks for exit status 0.
func (e ending) succeeded() ending {
	e.t.Helper()
	if e.status != 0 || e.Refusal != nil {
		e.t.Fatalf("want success\n%s", e.transcript)
	}
	return e
}

// is checks for a successful outcome about one member.
func (e ending) is(outcome cluster.Outcome, member cluster.ID) ending {
	e.t.Helper()
	if e.succeeded(); e.Outcome != outcome || e.MemberID != member {
		e.t.Fatalf("want %s of member %q\n%s", outcome, member, e.transcript)
	}
	return e
}

// refused checks the refusal's code and exit status, and that it mentions each of mentions.
func (e ending) refused(code cluster.Code, mentions ...string) *cluster.Refusal {
	e.t.Helper()
	if e.Refusal == nil || e.Refusal.Code != code || e.status != code.ExitStatus() {
		e.t.Fatalf("want refusal %s with exit status %d\n%s", code, code.ExitStatus(), e.transcript)
	}
	text := strings.Join(slices.Concat([]string{e.Refusal.Message, e.Refusal.Next}, e.Refusal.Evidence), "\n")
	for _, mention := range mentions {
		if !strings.Contains(text, mention) {
			e.t.Fatalf("the refusal does not mention %q\n%s", mention, e.transcript)
		}
	}
	return e.Refusal
}

// says checks that the output has each of texts.
func (e ending) says(texts ...string) ending {
	e.t.Helper()
	for _, text := range texts {
		if !strings.Contains(e.stdout, text) {
			e.t.Fatalf("the output lacks %q\n%s", text, e.transcript)
		}
	}
	return e
}

// members returns the IDs in a quorum read, sorted.
func (s scene) members() []cluster.ID {
	s.t.Helper()
	members, err := s.Members()
	s.must(err)
	var ids []cluster.ID
	for _, member := range members {
		ids = append(ids, cluster.ID(member.ID))
	}
	slices.Sort(ids)
	return ids
}

// wantMembers checks that the members are exactly those of these hosts.
func (s scene) wantMembers(hosts ...string) {
	s.t.Helper()
	var want []cluster.ID
	for _, host := range hosts {
		want = append(want, s.id(host))
	}
	if slices.Sort(want); !slices.Equal(s.members(), want) {
		s.t.Fatalf("the members are %v, want %v (those of %v)", s.members(), want, hosts)
	}
}

// service returns what the service manager says of a host's service, such as "active enabled".
func (s scene) service(host string) string {
	s.t.Helper()
	return s.sh(host, fmt.Sprintf("echo $(systemctl is-active %[1]s) $(systemctl is-enabled %[1]s 2>/dev/null)", s.Host(host).Service()))
}

func (s scene) wantService(host, want string) {
	s.t.Helper()
	if got := s.service(host); got != want {
		s.t.Fatalf("the service on %s is %q, want %q", host, got, want)
	}
}

func (s scene) wantNoObjects(host string) {
	s.t.Helper()
	objects, err := s.Host(host).Objects()
	if s.must(err); len(objects) > 0 {
		s.t.Fatalf("%s has left %v behind", host, objects)
	}
}

// claim reads the cluster's claim.
func (s scene) claim() (held cluster.Claim) {
	s.t.Helper()
	s.must(lab.Await("the claim to be readable", func(ctx context.Context) error {
		client, err := kube.New(s.RESTConfig())
		if err == nil {
			held, err = client.Claim(ctx)
		}
		return err
	}))
	return held
}

func (s scene) wantFreeClaim() {
	s.t.Helper()
	if hold := s.claim().Hold; hold != nil {
		s.t.Fatalf("the claim is stranded: %s", hold)
	}
}

// cordoned reports whether a Node is cordoned.
func (s scene) cordoned(name string) bool {
	s.t.Helper()
	node, err := s.Kube().CoreV1().Nodes().Get(s.t.Context(), name, metav1.GetOptions{})
	s.must(err)
	return node.Spec.Unschedulable
}

// wantRemoved checks that a reachable host is out of the cluster, stays out, and has left nothing.
func (s scene) wantRemoved(host string) {
	s.t.Helper()
	if slices.Contains(s.members(), s.id(host)) {
		s.t.Fatalf("%s is still a member", host)
	}
	if state := s.service(host); !strings.HasPrefix(state, "inactive") || strings.HasSuffix(state, " enabled") {
		s.t.Fatalf("the service on %s is %s", host, state)
	}
	s.wantNoObjects(host)
	s.wantFreeClaim()
}

// wantIntact checks that a host is a running member with all its objects, and not cordoned.
func (s scene) wantIntact(hosts ...string) {
	s.t.Helper()
	for _, name := range hosts {
		host := s.Host(name)
		if host.Spec().Role != lab.Worker && !slices.Contains(s.members(), s.id(name)) {
			s.t.Fatalf("%s is no longer a member", name)
		}
		s.wantService(name, "active enabled")
		s.must(host.AwaitReady())
		objects, err := host.Objects()
		s.must(err)
		for _, object := range objects {
			if node, isNode := strings.CutPrefix(object, "node/"); isNode && s.cordoned(node) {
				s.t.Fatalf("node %s is cordoned", node)
			}
		}
	}
}

// wantUntouched checks that no command has ever stopped, disabled or wiped a host.
func (s scene) wantUntouched(hosts ...string) {
	s.t.Helper()
	for _, host := range hosts {
		commands, err := s.Host(host).Commands()
		s.must(err)
		s.wantOnlyReads(host, commands)
	}
}

func (s scene) wantOnlyReads(host string, commands []string) {
	s.t.Helper()
	for _, command := range commands {
		if slices.ContainsFunc(strings.Fields(command), func(word string) bool { return word == "stop" || word == "disable" || word == "reset" }) {
			s.t.Fatalf("%s ran %q", host, command)
		}
	}
}

// lockedBuffer is output that can be read while it is written.
type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
