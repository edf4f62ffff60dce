package recovery_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/unseat/unseat/internal/decide/quorum"
	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/host/fence/fencetest"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
	"github.com/unseat/unseat/internal/model/reason"
	"github.com/unseat/unseat/internal/model/recovering"
	"github.com/unseat/unseat/internal/protocol"
)

var errLost = errors.New("the connection was lost")

// world is the survivors of a cluster that has one voter too few, and the requests that are on their way to them.
type world struct {
	random    *rand.Rand
	survivors []*survivor
	voters    int

	mu      sync.Mutex
	waiting []*request
	// faults is how many more may happen.
	faults int
	story  []string
}

type survivor struct {
	fencetest.Survivor
	address string
	log     recovering.Log
	// before is the host as the first run found it.
	before fencetest.Survivor
	// from is the survivor whose data the staged or the new data was made of.
	from *survivor
}

// request is a call that the scheduler has yet to let happen. If it has no reply, its sender has given up on it.
type request struct {
	name  string
	carry func(changes int) error
	reply chan error
}

// seat is the world as one attempt of one run reaches it.
type seat struct {
	*world
	protocol.Members
	name string
}

func (s seat) send(name string, carry func(changes int) error) error {
	r := &request{name: s.name + " " + name, carry: carry, reply: make(chan error, 1)}
	reply := r.reply
	s.mu.Lock()
	s.waiting = append(s.waiting, r)
	s.mu.Unlock()
	return <-reply
}

// deliver lets one request happen, and reports false if none waits.
func (w *world) deliver() bool {
	if len(w.waiting) == 0 {
		return false
	}
	slices.SortStableFunc(w.waiting, func(a, b *request) int { return cmp.Compare(a.name, b.name) })
	i, fault := w.random.IntN(len(w.waiting)), -1
	r := w.waiting[i]
	if r.reply == nil && w.faults > 0 && w.random.IntN(8) > 0 {
		return true // what is late is most often very late
	}
	if w.faults > 0 && r.reply != nil && w.random.IntN(12) == 0 {
		w.faults, fault = w.faults-1, w.random.IntN(3)
	}
	w.waiting = slices.Delete(w.waiting, i, i+1)
	var err error
	switch fault {
	case 0:
		w.waiting, err = append(w.waiting, &request{name: r.name + " (late)", carry: r.carry}), errLost
	case 1:
		_, err = r.carry(-1), errLost
	case 2:
		err = r.carry(w.random.IntN(6))
	default:
		err = r.carry(-1)
	}
	fate := []string{"", " is delayed", " loses its reply", " meets a power cut"}[fault+1]
	w.story = append(w.story, fmt.Sprint(r.name, fate, ": ", err))
	if r.reply != nil {
		r.reply <- err
	}
	return true
}

func (w *world) at(host hostinfo.Host) *survivor {
	return w.survivors[slices.IndexFunc(w.survivors, func(s *survivor) bool { return s.address == host.Key })]
}

func address(i int) string { return fmt.Sprint("192.0.2.", i+1) }

// membersOf returns the membership that some data has.
func (w *world) membersOf(data string) (members []raft.Member) {
	count, base := len(w.survivors), raft.ID(0xd0)
	if data == fencetest.OldData {
		count, base = w.voters, 0xc0
	}
	for i := range count {
		members = append(members, raft.Member{ID: base + raft.ID(i), PeerURLs: []string{"https://" + address(i) + ":2380"}})
	}
	return members
}

func (w *world) findings(request op.Request) observed.Findings {
	var hosts []hostinfo.Host
	var views []raft.View
	for i := range w.voters {
		host := hostinfo.Host{Key: address(i), Listing: hostinfo.Listing{Address: address(i)}, Problem: "no answer"}
		view := raft.View{Host: host.Key}
		if i < len(w.survivors) {
			s := w.survivors[i]
			host.Problem, host.Hostname, host.Addresses, host.PeerAddress = "", s.address, []string{s.address}, s.address
			host.Distribution, host.Authority, host.Stamp.Log = "k0s", "ours", s.Data
			host.Service, host.Recovering = &hostinfo.Service{Active: s.Active, Enabled: s.Enabled}, s.Barred
			members := w.membersOf(s.Data)
			host.Logged, host.EtcdRunning = raft.Identity{ClusterID: 0xabc, MemberID: members[i].ID}, s.Active
			if view.Refused = !s.Active; s.Active {
				view.Identity, view.Members, view.Committed = host.Logged, members, w.hasQuorum(s.Data)
			}
		}
		hosts, views = append(hosts, host), append(views, view)
	}
	return observed.Findings{
		Request: request, Facts: observed.Facts{Hosts: hosts}, Snapshot: observed.Snapshot{Etcd: quorum.Assess(hosts, views)},
	}
}

func (w *world) hasQuorum(data string) bool {
	running := 0
	for _, s := range w.survivors {
		if s.Active && s.Data == data {
			running++
		}
	}
	return 2*running > len(w.membersOf(data))
}

func (s seat) look(request op.Request) (findings observed.Findings, err error) {
	err = s.send("looks", func(int) error { findings = s.findings(request); return nil })
	return findings, err
}

func (s seat) Survey(context.Context, []hostinfo.Host, func(raft.ID) bool) (observed.Etcd, error) {
	findings, err := s.look(op.Request{})
	return findings.Snapshot.Etcd, err
}

func (s seat) CheckLost(context.Context, recovering.Plan) error { return nil }

func (s seat) Recover(_ context.Context, command fence.RecoveryCommand) (recovering.Report, error) {
	return s.command(command, nil)
}

func (s seat) command(command fence.RecoveryCommand, from *survivor) (recovering.Report, error) {
	answers := make(chan recovering.Report, 1)
	err := s.send(fmt.Sprint(command.Action, " ", command.Host.Key), func(changes int) error {
		host := s.at(command.Host)
		staged := host.Record.State == recovering.Staged
		output := host.Run(command, changes)
		if !staged && host.Record.State == recovering.Staged {
			host.from = from
		}
		report, refusal := command.Read(output)
		switch answers <- report; {
		case refusal != nil:
			return refusal
		case output == fencetest.Fails:
			return errLost
		}
		return nil
	})
	if err != nil {
		return recovering.Report{}, err
	}
	return <-answers, nil
}

func (s seat) ReadLog(_ context.Context, host hostinfo.Host, _ []string) (log recovering.Log, err error) {
	err = s.send("reads the log of "+host.Key, func(int) error {
		switch read := s.at(host); read.Data {
		case fencetest.HalfData:
			return recovering.Damage("half of it is missing")
		case fencetest.OldData:
			log = read.log
		default:
			log = recovering.Log{Term: 1000, Last: 1000}
		}
		return nil
	})
	return log, err
}

func (s seat) ReadData(_ context.Context, host hostinfo.Host, _ []string, copied bool) (protocol.Data, error) {
	read := &data{seat: s, from: s.at(host)}
	return read, s.send("reads the data of "+host.Key, func(int) error {
		if copied && read.from.Copied == "" || read.from.Data == fencetest.HalfData {
			return recovering.Damage("there is no such file")
		}
		read.members = s.membersOf(read.from.Data)
		return nil
	})
}

func (s seat) FindBackup(_ context.Context, name string, _ observed.Findings) (recovering.Backup, error) {
	return recovering.Backup{}, reason.Of(reason.BackupNotFound{Name: name})
}

func (s seat) ReadBackup(context.Context, recovering.Backup) (protocol.Data, string, error) {
	return nil, "", recovering.Damage("this world has no backups")
}

type data struct {
	seat
	from    *survivor
	members []raft.Member
}

func (d *data) Contents() recovering.Contents   { return recovering.Contents{Members: d.members} }
func (d *data) Found(recovering.Founding) error { return nil }
func (d *data) Close()                          {}

func (d *data) Stage(_ context.Context, command fence.RecoveryCommand, _ raft.ID, _ bool) (recovering.Report, error) {
	return d.command(command, d.from)
}

func (w *world) String() string {
	lines := slices.Clone(w.story)
	for _, s := range w.survivors {
		lines = append(lines, fmt.Sprintf("%s: %+v", s.address, s.Survivor))
	}
	return strings.Join(lines, "\n")
}
