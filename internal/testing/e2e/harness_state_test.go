//go:build lab

package e2e

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/unseat/unseat/internal/kube"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/testing/lab"
)

// members returns the IDs in a quorum read, sorted.
func (s scene) members() []raft.ID {
	s.t.Helper()
	members, err := s.Members()
	s.must(err)
	var ids []raft.ID
	for _, member := range members {
		ids = append(ids, raft.ID(member.ID))
	}
	slices.Sort(ids)
	return ids
}

// wantMembers checks that the members are exactly those of these hosts.
func (s scene) wantMembers(hosts ...string) {
	s.t.Helper()
	var want []raft.ID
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
	return s.sh(host, fmt.Sprintf("echo $(systemctl is-active %[1]s) $(systemctl is-enabled %[1]s 2>/dev/null)",
		s.Host(host).Service()))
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
func (s scene) claim() (held claims.Claim) {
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
		if slices.ContainsFunc(strings.Fields(command), func(word string) bool {
			return word == "stop" || word == "disable" || word == "reset"
		}) {
			s.t.Fatalf("%s ran %q", host, command)
		}
	}
}
