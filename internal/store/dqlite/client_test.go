package dqlite_test

import (
	"context"
	"errors"
	"net"
	"testing"

	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/store/dqlite"
)

// host gives one answer to every script.
type host struct {
	output string
	err    error
}

func (h host) Run(context.Context, remote.Script) ([]byte, error) { return []byte(h.output), h.err }

func (host) Dial(context.Context, string) (net.Conn, error) {
	conn, _ := net.Pipe()
	return conn, nil
}

var (
	failed   = &remote.ExitError{Status: 1}
	timedOut = &remote.ExitError{Status: 124}
)

func TestOnlyARemovalThatCannotCommitIsRejected(t *testing.T) {
	for name, test := range map[string]struct {
		host
		rejected bool
	}{
		"no list": {host{"", timedOut}, true},
		"another change": {
			host{"sending\nError: remove node: a configuration change is already in progress (5)\nUsage:", failed}, true,
		},
		"no answer":          {host{"sending\n", timedOut}, false},
		"leadership lost":    {host{"sending\nError: remove node: leadership lost (4)\n", failed}, false},
		"connection dropped": {host{"", net.ErrClosed}, false},
	} {
		err := (&dqlite.Client{Host: test.host}).Remove(t.Context(), 3)
		if err == nil || errors.Is(err, raft.ErrRejected) != test.rejected {
			t.Errorf("%s: got %v, want rejected: %t", name, err, test.rejected)
		}
	}
}

const (
	described = `{"FailureDomain": 1, "Weight": 0}` + "\n"
	listed    = described + `[{"ID": 18446744073709551557, "Address": "[2001:db8::1]:19001", "Role": 0}, ` +
		`{"ID": 2, "Address": "[2001:db8::2]:19001", "Role": 2}]` + "\n"
	led   = listed + "[2001:db8::1]:19001\n"
	voter = raft.ID(18446744073709551557)
)

func TestOnlyAListedVoterWithALeaderProvesItsHealth(t *testing.T) {
	for name, test := range map[string]struct {
		host
		id               raft.ID
		answers, commits bool
		leader           raft.ID
	}{
		"a voter":         {host{led, nil}, voter, true, true, voter},
		"a spare":         {host{led, nil}, 2, true, false, voter},
		"removed":         {host{led, nil}, 3, true, false, 0},
		"no leader named": {host{listed, nil}, voter, true, false, 0},
		"no quorum":       {host{described, timedOut}, voter, true, false, 0},
		"hung":            {host{"", timedOut}, voter, false, false, 0},
	} {
		client := dqlite.Client{Host: test.host, Identity: raft.Identity{ClusterID: 1, MemberID: test.id}}
		view := client.Probe(t.Context(), raft.Probe{})
		if (view.Identity.MemberID == test.id) != test.answers || view.Committed != test.commits ||
			view.Leader != test.leader {
			t.Errorf("%s: got %+v", name, view)
		}
	}
}

// Whatever the program prints, a member counts as healthy only as a voter in a list that has the leader.
func FuzzProbe(f *testing.F) {
	f.Add(led)
	f.Add(listed)
	f.Add(described + "Error: no leader\n")
	f.Add(described + `[{"ID": 18446744073709551557}]`)
	f.Add(described + `[{"ID": 18446744073709551557, "Address": "a:1"}, {"Address": "b:1"}] b:1`)
	f.Fuzz(func(t *testing.T, output string) {
		client := dqlite.Client{Host: host{output: output}, Identity: raft.Identity{ClusterID: 1, MemberID: voter}}
		view := client.Probe(t.Context(), raft.Probe{})
		list := raft.Membership{Members: view.Members}
		leader, _ := list.Member(view.Leader)
		if view.Committed &&
			(!raft.Membership{Members: list.Voters()}.Has(voter) || list.Has(0) || len(leader.PeerAddresses()) == 0) {
			t.Errorf("got %+v", view)
		}
	})
}
