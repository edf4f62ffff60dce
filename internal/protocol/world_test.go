package protocol_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/unseat/unseat/internal/decide/plan"
	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/host/fence/fencetest"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/protocol"
)

const clusterID raft.ID = 0xc1

// silence is how long a survey waits for a host that does not answer.
const silence = 14 * time.Second

// world is a simulated cluster. Its etcd has no guard of its own: it commits any removal that a quorum can.
type world struct {
	random     *rand.Rand
	faults     faultMix
	faultsOver bool

	machines []*machine
	members  []raft.Member
	leader   raft.ID
	lastID   raft.ID
	claim    claims.Claim
	version  int // of the claim

	runs []*run
	edits
	joins
	ledger

	mu        sync.Mutex
	processes []*process
	posted    []*message
	messages  []*message
	trace     []func() string
}

// machine is a controller and its Node.
type machine struct {
	fencetest.Host
	name, address string
	// A machine that is off answers nothing. One that hangs answers SSH, and its etcd does not.
	off, hung, booting bool
	node               *k8s.Node
	cordonedBy         string
	// staysEnabled means that a run has said that it could not disable the service.
	staysEnabled bool
	// stateful means that a StatefulSet's pod runs on it, and is bound to its Node.
	stateful bool
	// missesPeer means that its member counts a healthy peer as lost, and so rejects additions and removals.
	missesPeer bool
	newcomer
}

func (w *world) addMachine() { w.join(w.addBlank()) }

func (w *world) addBlank() *machine {
	n := strconv.Itoa(len(w.machines) + 1)
	m := &machine{name: "cp" + n, address: "192.0.2." + n, Host: fencetest.Host{Boot: "first"}}
	w.machines = append(w.machines, m)
	return m
}

func (m *machine) peerURL() string { return "https://" + m.address + ":2380" }

// join installs a machine afresh. Like a real successor, it takes over a Node of its name.
func (w *world) join(m *machine) {
	w.lastID++
	m.Host = fencetest.Host{Data: w.lastID, Active: true, Enabled: true, Boot: w.lastID.String()}
	m.off, m.hung, m.booting, m.staysEnabled = false, false, false, false
	member := raft.Member{ID: m.Data, Name: m.name, PeerURLs: []string{m.peerURL()}}
	w.members = append(slices.Clone(w.members), member)
	m.register()
}

func (m *machine) register() {
	if m.node == nil {
		m.cordonedBy = ""
		m.node = &k8s.Node{
			Object:      k8s.Object{Kind: "Node", Name: m.name, UID: m.Data.String()},
			InternalIPs: netname.NamesOf(m.address), Ready: "True",
		}
	}
	m.node.Version += "+"
}

func (w *world) membership() raft.Membership {
	return raft.Membership{ClusterID: clusterID, Members: w.members}
}

func (w *world) remove(id raft.ID) {
	w.members = slices.DeleteFunc(slices.Clone(w.members), func(member raft.Member) bool { return member.ID == id })
}

func (w *world) machine(name string) *machine {
	return w.machines[slices.IndexFunc(w.machines, func(m *machine) bool { return m.name == name })]
}

func (w *world) isMember(m *machine) bool { return w.membership().Has(m.Data) }

func (w *world) serves(m *machine) bool {
	return m.Active && !m.off && !m.hung && !m.booting && w.isMember(m)
}

// votes reports whether a machine serves, and its member is no learner.
func (w *world) votes(m *machine) bool {
	member, _ := w.membership().Member(m.Data)
	return w.serves(m) && !member.Learner
}

// serving returns the voters that serve.
func (w *world) serving() (ids []raft.ID) {
	for _, m := range w.machines {
		if w.votes(m) {
			ids = append(ids, m.Data)
		}
	}
	return ids
}

func (w *world) quorum() bool { return len(w.serving()) > len(w.membership().Voters())/2 }

func (w *world) elect() raft.ID {
	if serving := w.serving(); !slices.Contains(serving, w.leader) && w.quorum() {
		w.leader = pick(w, serving)
	}
	return w.leader
}

func (w *world) view(m *machine, withFollowers bool) raft.View {
	view := raft.View{Host: m.name, Problem: "no answer", Refused: !m.off && (!m.Active || m.booting || !w.isMember(m))}
	if !w.serves(m) {
		return view
	}
	view.Identity, view.Members = raft.Identity{ClusterID: clusterID, MemberID: m.Data}, w.members
	if !w.quorum() {
		return view
	}
	if view.Committed, view.Leader = w.votes(m), w.elect(); view.Leader == m.Data && withFollowers {
		view.Followers = map[raft.ID]raft.Following{}
		for _, member := range w.members {
			view.Followers[member.ID] = raft.Ignores
		}
		for _, id := range w.serving() {
			view.Followers[id] = raft.Follows
		}
	}
	return view
}

func (w *world) facts(m *machine) hostinfo.Host {
	host := hostinfo.Host{Key: m.name, Listing: hostinfo.Listing{Address: m.address, Hostname: m.name}}
	if m.off {
		host.Problem = m.name + " does not answer"
		return host
	}
	host.Hostname, host.MachineID, host.Addresses = m.name, m.name, netname.NamesOf(m.address)
	if host.BootID = m.Boot; m.Fence().State != "" {
		host.Fence = new(m.Fence().Fence)
	}
	if m.Sickness != "" {
		host.Faults = []hostinfo.Fault{{Kind: hostinfo.DiskReadOnly, Detail: string(m.Sickness)}}
	}
	if m.Data != 0 || m.installed {
		host.Distribution, host.NodeName, host.PeerAddress, host.Authority = "k0s", m.name, m.address, "ca"
		host.Service = &hostinfo.Service{Name: "k0scontroller", Active: m.Active, Enabled: m.Enabled}
		host.Logged, host.EtcdRunning = raft.Identity{ClusterID: clusterID, MemberID: m.Data}, m.Active && w.isMember(m)
	}
	return host
}

// execute runs a fenced command. A service that it starts takes a while to serve.
func (w *world) execute(command fence.Command) string {
	m := w.machine(command.Host.Key)
	if command.Identity.MemberID == 0 {
		return m.wipeUnstarted(command)
	}
	wasActive := m.Active
	output := m.Run(command)
	if m.Active && !wasActive {
		m.booting = true
		w.post(&message{name: m.name + " serves", effect: func() (bool, error) { m.booting = false; return true, nil }})
	}
	return output
}

// look is CollectFacts and Snapshot. Like them, it reads the hosts, etcd and the API at different times.
func (p *process) look(ctx context.Context, request op.Request) (observed.Findings, error) {
	var hosts []hostinfo.Host
	err := p.call(ctx, "facts", func() error {
		for _, m := range p.world.machines {
			hosts = append(hosts, p.world.facts(m))
		}
		return nil
	})
	if err != nil {
		return observed.Findings{}, err
	}
	findings := observed.Findings{Request: request, Facts: observed.Facts{Cluster: request.Cluster, Hosts: hosts}}
	if findings.Snapshot.Etcd, err = p.Survey(ctx, hosts, func(raft.ID) bool { return true }); err != nil {
		return findings, err
	}
	server, err := p.API(ctx, findings.Controllers())
	if err == nil {
		findings.Snapshot.Objects, err = server.Objects(ctx, nil)
	}
	if err != nil {
		findings.Snapshot.APIProblem = err.Error()
	}
	return findings, ctx.Err()
}

// read is a call whose result is seen only if its reply arrives.
func read[T any](ctx context.Context, p *process, name string, effect func() (T, error)) (result T, err error) {
	var seen T
	if err = p.call(ctx, name, func() (err error) { seen, err = effect(); return err }); err == nil {
		result = seen
	}
	return result, err
}

func (p *process) Survey(ctx context.Context, hosts []hostinfo.Host, watch func(raft.ID) bool) (observed.Etcd, error) {
	// As over SSH, a failure shows as members that do not answer.
	views, _ := read(ctx, p, "survey", func() (views []raft.View, _ error) {
		for _, host := range hosts {
			if host.Reached() && !p.world.chance(p.world.faults.loss/4) {
				views = append(views, p.world.view(p.world.machine(host.Key), watch != nil))
			}
		}
		return views, nil
	})
	if slices.ContainsFunc(views, func(view raft.View) bool { return view.Leader == 0 && !view.Refused }) {
		p.world.sleep(silence)
	}
	if p.dead.Load() {
		return observed.Etcd{}, context.Canceled
	}
	return quorum.Assess(hosts, views), ctx.Err()
}

func (p *process) MoveLeader(ctx context.Context, through hostinfo.Host, to raft.ID) error {
	if !p.joins() {
		p.checkReread(ctx, "moves the leader")
	}
	return p.call(ctx, "move the leader to "+to.String(), func() error {
		w := p.world
		if w.machine(through.Key).Data != w.elect() || !w.quorum() || !slices.Contains(w.serving(), to) {
			return errors.New("the transfer failed")
		}
		w.checkNotLate(p, "moved the leader")
		w.leader = to
		return nil
	})
}

func (p *process) RemoveMember(ctx context.Context, through hostinfo.Host, id raft.ID) error {
	w, proposed := p.world, false
	if !p.joins() {
		p.checkProof(ctx, id, "sends the removal", 1)
	}
	return p.propose(ctx, removalOf(id), func() (bool, error) {
		switch {
		case proposed:
		case !w.serves(w.machine(through.Key)):
			return true, errLost
		case w.machine(through.Key).missesPeer, w.chance(w.faults.rejection):
			return true, raft.ErrRejected
		}
		if proposed = true; !w.quorum() {
			return false, nil
		}
		w.checkRemoval(p, id)
		w.remove(id)
		return true, nil
	})
}

func removalOf(id raft.ID) string { return "remove member " + id.String() }

func (p *process) Command(ctx context.Context, command fence.Command) ([]string, error) {
	w, m := p.world, p.world.machine(command.Host.Key)
	if command.Action == fence.Stop && !p.joins() {
		p.checkProof(ctx, command.Identity.MemberID, "sends the stop", 0)
	}
	name := fmt.Sprintf("%s %s at epoch %d", command.Action, m.name, command.Epoch)
	output, err := read(ctx, p, name, func() (string, error) {
		if m.off {
			return "", errLost
		}
		before := m.Host
		defer func() { w.checkCommand(p, command, m, before) }()
		output := w.execute(command)
		m.installed = m.installed && !strings.Contains(output, "changed wiped")
		m.staysEnabled = m.staysEnabled || strings.Contains(output, "undone ")
		if strings.HasSuffix(output, fencetest.Fails) {
			return "", errors.New("the script failed")
		}
		return output, nil
	})
	changes, refusal := command.Read(output)
	if refusal != nil {
		return changes, refusal
	}
	return changes, err
}

func (p *process) API(ctx context.Context, hosts []hostinfo.Host) (protocol.API, error) {
	return read(ctx, p, "find an API server", func() (protocol.API, error) {
		if p.run != nil && p.run.lockedOut != nil {
			return nil, p.run.lockedOut
		}
		for _, i := range p.world.random.Perm(len(hosts)) {
			if m := p.world.machine(hosts[i].Key); p.world.votes(m) && p.world.quorum() {
				return server{p, m}, nil
			}
		}
		return nil, errors.New("no API server answers")
	})
}

// server is one machine's API server, as one process sees it.
type server struct {
	*process
	on *machine
}

func ask[T any](ctx context.Context, s server, name string, effect func(*world) T) (T, error) {
	return read(ctx, s.process, name, func() (result T, _ error) {
		if !s.world.serves(s.on) || !s.world.quorum() {
			return result, errors.New("the API server does not answer")
		}
		return effect(s.world), nil
	})
}

func (s server) Claim(ctx context.Context) (claims.Claim, error) {
	return ask(ctx, s, "read the claim", func(w *world) claims.Claim { return w.claim })
}

func (s server) ChangeClaim(
	ctx context.Context, change func(claims.Claim) (claims.Claim, error),
) (claims.Claim, error) {
	for {
		var version int
		current, err := ask(ctx, s, "read the claim to change it", func(w *world) claims.Claim {
			version = w.version
			return w.claim
		})
		if err != nil {
			return current, err
		}
		changed, err := change(current)
		if err != nil || reflect.DeepEqual(changed, current) {
			return current, err
		}
		swapped, err := ask(ctx, s, "write the claim", func(w *world) bool {
			if w.version != version {
				return false
			}
			w.claim, w.version = changed, version+1
			w.log("    epoch %d: %v", changed.Epoch, changed.Hold)
			return true
		})
		if swapped || err != nil {
			return changed, err
		}
	}
}

func (s server) Objects(ctx context.Context, _ netname.Names) (observed.Objects, error) {
	return ask(ctx, s, "read the objects", func(w *world) observed.Objects {
		objects := observed.Objects{Claim: w.claim}
		for _, m := range w.machines {
			if m.node != nil {
				objects.Nodes = append(objects.Nodes, *m.node)
			}
		}
		return objects
	})
}

func (s server) Delete(ctx context.Context, object k8s.Object) (bool, error) {
	return ask(ctx, s, "delete "+object.String(), func(w *world) bool {
		m := w.machine(object.Name)
		if m.node == nil || m.node.UID != object.UID || m.node.Version != object.Version {
			return false
		}
		if w.isMember(m) {
			w.broke(1, "%s deleted the Node of a member", s.name)
		}
		w.checkNotLate(s.process, "deleted "+object.String())
		w.checkVacated(s.process, m)
		m.node = nil
		return true
	})
}

func (s server) Cordon(ctx context.Context, node k8s.Object, by string, permit func() error) error {
	s.checkReread(ctx, "cordons")
	_, err := s.setCordon(ctx, node, by, permit)
	return err
}

func (s server) Uncordon(ctx context.Context, node k8s.Object, permit func() error) (bool, error) {
	_, err := ask(ctx, s, "touch "+node.String(), func(w *world) bool {
		if current := w.machine(node.Name).node; current != nil {
			current.Version += "+"
		}
		return true
	})
	if err != nil {
		return false, err
	}
	return s.setCordon(ctx, node, "", permit)
}

// setCordon reads the Node, and patches it if it is still the same. With no mark, it uncordons.
func (s server) setCordon(ctx context.Context, object k8s.Object, mark string, permit func() error) (bool, error) {
	m, cordoned := s.world.machine(object.Name), mark != ""
	for {
		var marked string
		seen, err := ask(ctx, s, "read "+object.String(), func(*world) (node k8s.Node) {
			if m.node != nil {
				node, marked = *m.node, m.cordonedBy
			}
			return node
		})
		if err == nil {
			err = permit()
		}
		if err != nil || seen.UID != object.UID || marked == mark {
			return false, err
		}
		patched, err := ask(ctx, s, fmt.Sprintf("set cordoned=%t on %s", cordoned, object), func(w *world) bool {
			if m.node == nil || m.node.UID != seen.UID || m.node.Version != seen.Version {
				return false
			}
			w.checkCordon(s.process, m)
			m.node.Cordoned, m.node.Version, m.cordonedBy = cordoned, seen.Version+"+", mark
			w.cordonEpoch[m.name] = s.job.Epoch
			return true
		})
		if patched || err != nil {
			return patched, err
		}
	}
}

func (s server) Remainder(ctx context.Context, node k8s.Object, _ []byte) (nodedrain.Forecast, error) {
	return ask(ctx, s, "read the pods of "+node.Name, func(w *world) (left nodedrain.Forecast) {
		if w.machine(node.Name).stateful {
			left.Singletons = []k8s.Object{{Kind: "Pod", Name: "db-0"}}
		}
		return left
	})
}

func (s server) ReleasePods(ctx context.Context, node k8s.Object, permit func() error) error {
	if err := permit(); err != nil {
		return err
	}
	_, err := ask(ctx, s, "release the pods of "+node.Name, func(w *world) bool {
		w.checkNotLate(s.process, "released the pods of "+node.Name)
		w.checkVacated(s.process, w.machine(node.Name))
		return true
	})
	return err
}

func (p *process) RunningPods(ctx context.Context, planned op.Plan, pods []k8s.Object) (plan.RunningPods, error) {
	return read(ctx, p, "look for pods on "+planned.Node.Name, func() (running plan.RunningPods, _ error) {
		if m := p.world.machine(planned.Node.Name); m.stateful && !m.off {
			running = plan.RunningPods{Host: p.world.facts(m), Pods: pods}
		}
		return running, nil
	})
}

// seams returns the simulated cluster as this process reaches it. The model's runs take no backups.
func (p *process) seams() protocol.Cluster {
	return protocol.Cluster{Members: p, Hosts: p, Kubernetes: p, Inspector: p, Mover: p}
}
