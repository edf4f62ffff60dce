package dqlite

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/raft"
)

const (
	// patience is how long a member has to prove its health. It spans one election.
	patience = 8 * time.Second
	// followWindow is how long a member may leave its leader's host without an answer before it counts as dead.
	followWindow = 3 * time.Second
	// askOthersAfter is when a member that has named no leader may be a spare, which never knows one.
	askOthersAfter = 500 * time.Millisecond
	retryPause     = 50 * time.Millisecond
)

// write goes through the log like any other, and leaves the database as it was.
const write = "PRAGMA application_id = 0;"

// answer is as much as a member said.
type answer struct {
	alive   bool
	members []raft.Member
	leader  raft.ID
	err     error
}

// Probe has the member prove its health: it answers, it knows the leader, and that leader commits a
// fresh write and lists it. The program cannot show that the member itself has applied the write.
func (c *Client) Probe(ctx context.Context, probe raft.Probe) raft.View {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	view := raft.View{SelfBalancing: true}
	dialing, dialed := context.WithTimeout(ctx, patience)
	conn, err := c.Host.Dial(dialing, c.Address)
	if dialed(); err != nil {
		view.Refused, view.Problem = errors.Is(err, remote.ErrRefused), "its dqlite cannot be reached: "+err.Error()
		return view
	}
	_ = conn.Close()

	answers := make(chan answer, 1+len(c.Listed))
	go func() { answers <- c.prove(ctx, probe) }()
	for _, other := range c.Listed {
		go c.askAsSpare(ctx, other.Address, answers)
	}
	own := <-answers
	view.TimedOut = errors.Is(own.err, errSilent)
	if !own.alive {
		view.Problem = "its dqlite does not answer: " + own.err.Error()
		return view
	}
	view.Identity, view.Members, view.Leader = c.Identity, own.members, own.leader
	switch {
	case own.err != nil:
		view.Members, view.Problem = membersOf(c.Listed), "its dqlite answers, but cannot commit: "+own.err.Error()
	case !slices.ContainsFunc(own.members, c.is):
		view.Leader, view.Problem = 0, "its dqlite answers, and the leader does not list it"
	case !c.votes(own.members):
		// No quorum rests on it.
	default:
		view.Committed = true
	}
	return view
}

func (c *Client) is(member raft.Member) bool { return member.ID == c.Identity.MemberID }

func (c *Client) votes(members []raft.Member) bool {
	return slices.ContainsFunc(members, func(member raft.Member) bool { return c.is(member) && !member.Learner })
}

// prove tries until its patience ends, since a write fails while another holds the database's lock.
func (c *Client) prove(ctx context.Context, probe raft.Probe) answer {
	commands := write
	if probe.ReadOnly {
		commands = ""
	}
	for deadline := time.Now().Add(patience); ; time.Sleep(retryPause) {
		said := c.ask(ctx, c.Address, commands)
		if _, complained := errors.AsType[complaintError](said.err); !complained || time.Now().After(deadline) {
			return said
		}
	}
}

// askAsSpare finds the leader through another member, and passes the answer on if this one has no vote.
func (c *Client) askAsSpare(ctx context.Context, through string, answers chan<- answer) {
	select {
	case <-ctx.Done():
	case <-time.After(askOthersAfter):
		if through == c.Address {
			return
		}
		if said := c.ask(ctx, through, ""); said.err == nil && !c.votes(said.members) {
			answers <- said
		}
	}
}

// ask has this member describe itself, and then the leader that through names run commands and list the members.
func (c *Client) ask(ctx context.Context, through, commands string) answer {
	output, err := c.run(ctx, patience, "ask", "json", through, ".describe "+c.Address+";"+commands+".cluster;.leader")
	said := read(output)
	said.err = cmp.Or(err, said.err)
	return said
}

// read interprets a description, a member list and the leader's address, or as many as there are.
func read(output []byte) (said answer) {
	var listed []distro.DqliteMember
	decoder := json.NewDecoder(bytes.NewReader(output))
	if said.err = decoder.Decode(&struct{}{}); said.err != nil {
		return said
	}
	if said.alive, said.err = true, decoder.Decode(&listed); said.err != nil {
		return said
	}
	incomplete := func(member raft.Member) bool { return member.ID == 0 || member.Name == "" }
	if slices.ContainsFunc(membersOf(listed), incomplete) {
		said.err = errors.New("it lists a member with no ID or no address")
		return said
	}
	leader := string(bytes.TrimSpace(output[decoder.InputOffset():]))
	i := slices.IndexFunc(listed, func(member distro.DqliteMember) bool { return member.Address == leader })
	if i < 0 {
		said.err = errors.New("it names no leader")
		return said
	}
	said.members, said.leader = membersOf(listed), raft.ID(listed[i].ID)
	return said
}

// membersOf names each member by its address, since dqlite has no names. Stand-bys and spares are learners.
func membersOf(listed []distro.DqliteMember) (members []raft.Member) {
	for _, member := range listed {
		url := scheme + member.Address
		members = append(members, raft.Member{
			ID: raft.ID(member.ID), Name: netname.URLHost(url), PeerURLs: []string{url}, Learner: member.Role != 0,
		})
	}
	return members
}

const scheme = "dqlite://"

// Followers asks each watched member for a sign of life, as the leader itself does before it deals out roles.
func (c *Client) Followers(ctx context.Context, watched []raft.Member) map[raft.ID]raft.Following {
	var (
		mu     sync.Mutex
		asking sync.WaitGroup
	)
	following := map[raft.ID]raft.Following{}
	for _, member := range watched {
		asking.Go(func() {
			_, err := c.run(ctx, followWindow, "ask", "json", c.Address, ".describe "+member.PeerURLs[0][len(scheme):])
			_, complained := errors.AsType[complaintError](err)
			mu.Lock()
			defer mu.Unlock()
			if err == nil {
				following[member.ID] = raft.Follows
			} else if complained || errors.Is(err, errSilent) {
				following[member.ID] = raft.Ignores
			}
		})
	}
	asking.Wait()
	return following
}
