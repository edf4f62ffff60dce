package protocol_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/host/fence/fencetest"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/raft"
)

// longestAddition is how long a request to add a learner can be on its way. docs/safety.md lists that as a limit.
const longestAddition = 10 * time.Second

// newcomer is what a join reads or changes of a machine, beyond its fence.
type newcomer struct {
	// lastJoin and state are the record that join.sh keeps.
	lastJoin int64
	state    joining.State
	// installed means that it has the cluster's keys, and installing that the distribution's own join runs.
	installed, installing bool
	// wipedAt is the epoch that has wiped it while it had no member's data.
	wipedAt int64
}

// wipeUnstarted is the fence's wipe of a host that has no member's data.
func (m *machine) wipeUnstarted(command fence.Command) string {
	switch {
	case m.Data != 0:
		return "refused data\n"
	case command.Epoch < m.wipedAt:
		return "refused newer\n"
	case !m.installed:
		return ""
	case command.Epoch == m.wipedAt:
		return "refused closed\n"
	}
	m.Host, m.wipedAt = fencetest.Host{Boot: m.Boot}, command.Epoch
	return "changed wiped\n"
}

// carryOut does what join.sh does, and returns its output.
func (w *world) carryOut(m *machine, join joining.Join, action fence.JoinAction) string {
	if join.ID < m.lastJoin {
		return "refused late"
	}
	var state joining.State
	if join.ID == m.lastJoin {
		state = m.state
	}
	write := func(next joining.State) { m.lastJoin, m.state, state = join.ID, next, next }
	undone := state == joining.Closed || state == joining.Untouched
	switch {
	case action == fence.Progress:
		if state == joining.Started && m.installing {
			return "busy"
		}
	case action == fence.Close && state == "":
		write(joining.Untouched)
	case action == fence.Close:
		if state != joining.Joined && state != joining.Untouched {
			write(joining.Closed)
			m.installing = false
		}
	case action == fence.Withdraw:
		if state == joining.Closed && m.Data != 0 {
			return fencetest.Fails
		} else if state == joining.Closed {
			write(joining.Untouched)
			m.installed = false
		}
	case undone, state == "" && action != fence.Prepare:
		return "refused late"
	case action == fence.Prepare && state == "" && (m.installed || m.Data != 0):
		return "refused occupied"
	case action == fence.Prepare:
		if state == "" || state == joining.Begun {
			write(joining.Begun)
			m.installed, m.Enabled = true, true
		}
	case action == fence.Start:
		if state == joining.Begun {
			write(joining.Started)
			m.Active, m.installing = m.installed, join.Newcomer.AddsItself
		}
	case action == fence.Settle:
		write(joining.Joined)
		w.stay[m.Data] = true
	}
	return "state " + string(cmp.Or(state, joining.Untouched))
}

func (w *world) memberAt(m *machine) (raft.Member, bool) {
	i := slices.IndexFunc(w.members, func(member raft.Member) bool { return member.PeerURLs[0] == m.peerURL() })
	if i < 0 {
		return raft.Member{}, false
	}
	return w.members[i], true
}

func (w *world) editMember(id raft.ID, edit func(*raft.Member)) {
	w.members = slices.Clone(w.members)
	edit(&w.members[slices.IndexFunc(w.members, func(member raft.Member) bool { return member.ID == id })])
}

// addLearner keeps only etcd's rules that a member's URL is its own, and that there is one learner at most.
func (w *world) addLearner(m *machine) error {
	if _, has := w.memberAt(m); has || len(w.membership().Voters()) < len(w.members) {
		return raft.ErrRejected
	}
	w.lastID++
	w.members = append(slices.Clone(w.members), raft.Member{ID: w.lastID, PeerURLs: []string{m.peerURL()}, Learner: true})
	w.made[w.lastID] = true
	return nil
}

// stir lets a newcomer that has been started take its next step, now and then.
func (w *world) stir(m *machine) {
	if m.off || !m.Active || !m.installed || !w.quorum() || !w.chance(0.3) {
		return
	}
	switch member, has := w.memberAt(m); {
	case !has && m.installing && m.Data == 0:
		_ = w.addLearner(m) // it tries again
	case has && member.Name == "" && m.Data == 0:
		m.Data = member.ID
		w.editMember(member.ID, func(member *raft.Member) { member.Name = m.name })
		m.register()
	case m.installing && w.serves(m):
		w.editMember(m.Data, func(member *raft.Member) { member.Learner = false })
		m.installing = false
	default:
		return
	}
	w.log("%s has come further by itself", m.name)
	w.noteEra()
}

func (p *process) Read(ctx context.Context, host hostinfo.Host) hostinfo.Host {
	found, err := read(ctx, p, "read "+host.Key, func() (hostinfo.Host, error) {
		return p.world.facts(p.world.machine(host.Key)), nil
	})
	if err != nil {
		return hostinfo.Host{Key: host.Key, Listing: host.Listing, Problem: err.Error()}
	}
	return found
}

func (p *process) Tell(ctx context.Context, join joining.Join, action fence.JoinAction) (joining.Report, error) {
	m := p.world.machine(join.Newcomer.Host.Key)
	output, err := read(ctx, p, fmt.Sprintf("%s %s for join %d", action, m.name, join.ID), func() (string, error) {
		if m.off {
			return "", errLost
		}
		if output := p.world.carryOut(m, join, action); output != fencetest.Fails {
			return output, nil
		}
		return "", errors.New("the script failed")
	})
	report, refusal := fence.JoinCommand{Action: action, Host: join.Newcomer.Host}.Read(output)
	if refusal != nil {
		return report, refusal
	}
	return report, err
}

func (p *process) Prepare(ctx context.Context, join joining.Join) (joining.Report, error) {
	return p.Tell(ctx, join, fence.Prepare)
}

func (p *process) Start(ctx context.Context, join joining.Join, _ time.Duration) (joining.Report, error) {
	return p.Tell(ctx, join, fence.Start)
}

func (p *process) Revoke(ctx context.Context, _ joining.Join, _ []hostinfo.Host) ([]string, error) {
	return nil, p.call(ctx, "revoke the token", func() error { return nil })
}

// changeMembers commits a change if the member that it is sent to has a quorum.
func (p *process) changeMembers(ctx context.Context, name string, through hostinfo.Host, change func() error) error {
	w := p.world
	return p.call(ctx, name, func() error {
		switch {
		case !w.votes(w.machine(through.Key)) || !w.quorum():
			return errLost
		case w.chance(w.faults.rejection):
			return raft.ErrRejected
		}
		return change()
	})
}

func (p *process) AddLearner(ctx context.Context, through hostinfo.Host, _ string) error {
	p.checkAllHealthy(ctx, "adds a learner")
	sent := time.Now()
	return p.changeMembers(ctx, "add a learner", through, func() error {
		if time.Since(sent) > longestAddition {
			return errLost
		}
		if p.world.machine(through.Key).missesPeer {
			return raft.ErrRejected
		}
		return p.world.addLearner(p.world.machine(p.job.Plan.Join.Host.Key))
	})
}

func (p *process) Promote(ctx context.Context, through hostinfo.Host, id raft.ID) error {
	w := p.world
	p.checkAllHealthy(ctx, "promotes a learner")
	return p.changeMembers(ctx, "promote "+id.String(), through, func() error {
		// etcd promotes a learner that has caught up, even if that has stopped since.
		if member, listed := w.membership().Member(id); !listed || !member.Learner || member.Name == "" {
			return raft.ErrRejected
		}
		w.editMember(id, func(member *raft.Member) { member.Learner = false })
		return nil
	})
}

func (p *process) Serves(ctx context.Context, host hostinfo.Host) error {
	_, err := p.API(ctx, []hostinfo.Host{host})
	return err
}

func (p *process) ShapeNode(ctx context.Context, _ []hostinfo.Host, wanted joining.Node) (*joining.Node, error) {
	return read(ctx, p, "read node "+wanted.Name, func() (node *joining.Node, _ error) {
		if p.world.machine(wanted.Name).node != nil {
			node = &wanted
		}
		return node, nil
	})
}
