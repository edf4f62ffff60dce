//go:build lab

package lab_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/unseat/unseat/internal/testing/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }

func TestTheSandboxHasOnlyTheLabsRoutes(t *testing.T) {
	routes, err := os.ReadFile("/proc/net/route")
	lab.Must(t, err)
	for _, route := range slices.Collect(strings.Lines(string(routes)))[1:] {
		if !strings.HasPrefix(route, "lab") {
			t.Errorf("a route leads elsewhere: %s", route)
		}
	}
}

// BenchmarkStart also reports the CPU time of the lab's processes, which is what limits CI.
func BenchmarkStart(b *testing.B) {
	for _, c := range []struct {
		name string
		spec lab.Spec
	}{
		{"NoKubernetes", lab.Spec{NoKubernetes: true}},
		{"Default", lab.Spec{}},
		{"ThreeAPIServers", lab.Spec{Hosts: lab.WithAPIServers(lab.Hosts(3))}},
		{"SevenMembers", lab.Spec{Hosts: lab.Hosts(7)}},
		{"ControllersAndRBAC", lab.Spec{Controllers: true, RBAC: true}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var cpu float64
			for b.Loop() {
				l, err := lab.Start(c.spec)
				lab.Must(b, err)
				cpu += cpuSeconds(b, l)
				lab.Must(b, l.Close())
			}
			b.ReportMetric(cpu/float64(b.N), "cpu-s/op")
		})
	}
}

func BenchmarkJoin(b *testing.B) {
	l := lab.New(b, lab.Spec{})
	h := l.Host("cp3")
	for b.Loop() {
		b.StopTimer()
		lab.Must(b, l.RemoveMember(h.MemberID()))
		b.StartTimer()
		must(l.Join(h.Spec()))(b)
	}
}

func BenchmarkIdleSecond(b *testing.B) {
	l := lab.New(b, lab.Spec{})
	lab.Must(b, l.AwaitSettled())
	before := cpuSeconds(b, l)
	for b.Loop() {
		time.Sleep(time.Second)
	}
	b.ReportMetric((cpuSeconds(b, l)-before)/float64(b.N), "cpu-s/op")
}

func cpuSeconds(t testing.TB, l *lab.Lab) (seconds float64) {
	for _, h := range l.Hosts() {
		for ticks := range strings.FieldsSeq(run(t, h, "cut -d' ' -f14-17 /proc/[0-9]*/stat")) {
			seconds += must(strconv.ParseFloat(ticks, 64))(t) / 100
		}
	}
	return seconds
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		lab.Must(t, err)
		return value
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func run(t testing.TB, h *lab.Host, command string) string {
	t.Helper()
	return must(h.Run(command))(t)
}

// eventually waits until get returns want.
func eventually[T any](t *testing.T, what string, want T, get func(context.Context) (T, error)) {
	t.Helper()
	lab.Must(t, lab.Await(what, func(ctx context.Context) error {
		got, err := get(ctx)
		if err == nil && !cmp.Equal(got, want) {
			return fmt.Errorf("got %v, want %v", got, want)
		}
		return err
	}))
}

// login connects as the operator would, with the host key checked.
func login(t *testing.T, l *lab.Lab, user string, address netip.Addr) (*ssh.Client, error) {
	t.Helper()
	client, err := ssh.Dial("tcp", net.JoinHostPort(address.String(), "22"), &ssh.ClientConfig{
		User:            user,
		Auth:            []ssh.AuthMethod{ssh.PublicKeys(must(ssh.ParsePrivateKey(must(os.ReadFile(l.KeyPath()))(t)))(t))},
		HostKeyCallback: must(knownhosts.New(l.KnownHosts()))(t),
	})
	if err == nil {
		t.Cleanup(func() { client.Close() })
	}
	return client, err
}

// script feeds a script to a remote shell, and returns all that it printed and its exit status.
func script(t *testing.T, client *ssh.Client, text string) (string, int) {
	t.Helper()
	session := must(client.NewSession())(t)
	defer session.Close()
	session.Stdin = strings.NewReader(text)
	out, err := session.Output("sh 2>&1")
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		return string(out), exit.ExitStatus()
	}
	lab.Must(t, err)
	return string(out), 0
}

func says(t *testing.T, client *ssh.Client, command, want string, wantStatus int) {
	t.Helper()
	if got, status := script(t, client, command); got != want || status != wantStatus {
		t.Errorf("%s: exit %d, %q; want exit %d, %q", command, status, got, wantStatus, want)
	}
}

func memberNames(t *testing.T, l *lab.Lab) (names []string) {
	t.Helper()
	for _, member := range must(l.Members())(t) {
		names = append(names, member.Name)
	}
	slices.Sort(names)
	return names
}
