package identify_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// The language in which scripts and property tests build a cluster and damage it. A line is a
// verb, the handle of a machine, and settings. A machine keeps its handle whatever it is renamed to.
//
//	controllers N             start again from cp1..cpN: members a1, b2, c3... at 10.0.0.1, .2, .3...
//	join H id=ID address=IP   add a controller, with its member, objects and inventory entry;
//	                          also hostname=, kubelet=, peer=, learner, unstarted; without id=, a worker
//	copy H as=H2 address=IP   clone a machine's disk, and list the clone with its service stopped
//	host H ...                change the machine: see changeHost
//	member H ...              name=, removed, alarm=
//	cr H ...                  name=, id=, address=, joined=, leave, deleted
//	node H ...                address=, ready=, machine=, unlabelled, deleted
//	entry H ...               address=, private=, hostname=, also=ADDRESS, deleted
//	claim H ...               held, leaving, done
//	cluster - ...             api=, endpoints=, api-error=, dqlite, no-crs, kubeconfig-only
func (w *world) apply(line string) {
	words := strings.Fields(line)
	verb, handle := words[0], words[1]
	switch verb {
	case "controllers":
		*w = world{}
		for i := range must(strconv.Atoi(handle)) {
			w.apply(fmt.Sprintf("join cp%d id=%c%[1]d address=10.0.0.%[1]d", i+1, "abcdefa"[i]))
		}
		return
	case "join", "copy":
		settings := map[string]string{}
		for _, word := range words[2:] {
			key, value, _ := strings.Cut(word, "=")
			settings[key] = cmp.Or(value, "-")
		}
		if verb == "join" {
			w.join(handle, settings)
		} else {
			w.clone(w.machine(handle), settings["as"], settings["address"])
		}
		return
	}
	for _, word := range words[2:] {
		key, value, _ := strings.Cut(word, "=")
		if !changes[verb](w, w.machine(handle), key, value) {
			panic(fmt.Sprintf("%q: unknown setting %s", line, key))
		}
	}
}

var changes = map[string]func(w *world, m *machine, key, value string) bool{
	"host": (*world).changeHost, "member": (*world).changeMember, "cr": (*world).changeRecord, "node": (*world).changeNode,
	"entry": (*world).changeEntry, "claim": (*world).changeClaim, "cluster": (*world).changeCluster,
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) machine(handle string) *machine {
	for _, m := range w.machines {
		if m.handle == handle {
			return m
		}
	}
	if handle != "-" {
		panic("no machine " + handle)
	}
	return nil
}

func (w *world) join(handle string, settings map[string]string) {
	address, hostname := settings["address"], cmp.Or(settings["hostname"], handle)
	m := &machine{handle: handle, Host: hostinfo.Host{
		System: hostinfo.System{
			Hostname:  hostname,
			MachineID: handle,
			Addresses: netname.NamesOf(address),
		},
		Kubelet: hostinfo.Kubelet{NodeName: strings.ToLower(cmp.Or(settings["kubelet"], hostname))},
		Installation: hostinfo.Installation{
			Service:   &hostinfo.Service{Name: "k0sworker", Active: true, Enabled: true},
			Worker:    true,
			DataDir:   "/var/lib/k0s",
			Authority: ourAuthority,
		},
	}}
	if m.NodeName == "none" {
		m.NodeName = ""
	} else if settings["kubelet"] != "" {
		m.NodeNameCause = "its kubelet runs with --hostname-override"
	}
	w.machines = append(w.machines, m)
	if settings["id"] != "" {
		m.id, m.PeerAddress = must(raft.ParseID(settings["id"])), cmp.Or(settings["peer"], address)
		member := raft.Member{ID: m.id, PeerURLs: peerURLs(m.PeerAddress), Learner: settings["learner"] != ""}
		if settings["unstarted"] != "" {
			m.off, w.members = true, append(w.members, member)
			return
		}
		member.Name, m.routes = hostname, netname.NamesOf(settings["peer"])
		m.Service.Name, m.Worker, m.EtcdRunning = "k0scontroller", false, true
		m.Logged = raft.Identity{ClusterID: ourCluster, MemberID: m.id}
		w.members = append(w.members, member)
	}
	// An inventory lists an address once, so an old entry now leads to the new machine.
	if !slices.ContainsFunc(w.entries, func(e *owned[hostinfo.Listing]) bool { return e.value.Address == address }) {
		w.entries = append(w.entries, &owned[hostinfo.Listing]{hostinfo.Listing{Address: address, Worker: m.Worker}, m})
	}
	w.register(m)
}

func (w *world) clone(original *machine, handle, address string) {
	m := *original
	m.handle, m.Addresses, m.Floating, m.routes, m.off, m.ssh = handle, netname.NamesOf(address), nil, nil, false, ""
	w.machines = append(w.machines, &m)
	w.entries = append(w.entries, &owned[hostinfo.Listing]{hostinfo.Listing{Address: address}, &m})
	w.changeHost(&m, "stopped", "")
}

func (w *world) changeHost(m *machine, key, value string) bool {
	service := func(on bool) {
		if m.Service != nil {
			m.Service = &hostinfo.Service{Name: m.Service.Name, Active: on, Enabled: true}
		}
		m.EtcdRunning = on && m.Logged.MemberID != 0
	}
	switch key {
	case "off":
		m.off = true
		w.changeNode(m, "ready", "Unknown")
	case "stopped", "started":
		service(key == "started")
	case "disabled":
		m.Service = &hostinfo.Service{Name: m.Service.Name}
	case "hung":
		m.hung = true
	case "cut":
		m.cut = true
	case "ssh":
		m.ssh = value
	case "address":
		m.Addresses = netname.NamesOf(value)
	case "floating":
		m.Addresses, m.Floating = m.Addresses.With(value), netname.NamesOf(value)
	case "public":
		m.routes = m.routes.With(value)
	case "peer":
		m.PeerAddress = value
	case "hostname":
		m.Hostname = value
	case "kubelet":
		m.NodeName = value
	case "no-data": // its etcd's data is lost, and the rest is there
		m.Logged, m.EtcdRunning = raft.Identity{}, false
	case "blank":
		m.Host = hostinfo.Host{
			System: hostinfo.System{
				Hostname:  m.Hostname,
				MachineID: m.MachineID + "-new",
				Addresses: m.Addresses,
				Floating:  m.Floating,
			},
		}
		w.changeNode(m, "ready", "Unknown")
	case "reinstalled": // etcd derives its IDs from addresses, so the first controller gets its old ones
		m.alone, m.Authority = true, "ca-"+m.handle
		if m != w.machines[0] {
			m.Logged = raft.Identity{ClusterID: 0xf00 + m.id, MemberID: 0xe00 + m.id}
		}
	case "forced": // --force-new-cluster keeps the IDs and the keys
		m.alone = true
	case "fence":
		identity := raft.Identity{ClusterID: ourCluster, MemberID: m.id}
		m.Fence = &hostinfo.Fence{Identity: identity, Epoch: 1, State: hostinfo.FenceState(value)}
	case "storage":
		m.Storage, m.Logged, m.EtcdRunning = value, raft.Identity{}, false
	case "unsupported":
		m.Unsupported = value
	case "no-service": // whatever runs there, it is no service that we know
		m.Service, m.Distribution = nil, "k3s"
	case "server":
		m.JoinAddress = value
	case "backup":
		m.Backups = append(m.Backups, value)
	case "snapshots":
		m.SnapshotDir, m.Distribution = value, "rke2"
	case "static-pods":
		m.StaticPods = true
	case "serves-api":
		m.ServesAPI = true
	case "kubelet-server":
		m.KubeletServer = value
	case "service-inactive": // etcd runs on, started by hand
		m.Service = &hostinfo.Service{Name: m.Service.Name}
	default:
		return false
	}
	return true
}

func (w *world) changeMember(m *machine, key, value string) bool {
	i := slices.IndexFunc(w.members, func(member raft.Member) bool { return member.ID == m.id })
	switch key {
	case "name":
		w.members[i].Name = value
	case "removed": // its etcd exits, and its service runs on
		w.members, m.EtcdRunning = slices.Delete(slices.Clone(w.members), i, i+1), m.EtcdRunning && m.alone
	case "alarm":
		w.alarms = append(w.alarms, raft.Alarm{MemberID: m.id, Kind: value})
	default:
		return false
	}
	return true
}

// change edits or deletes the items that a machine owns.
func change[T any](items *[]*owned[T], m *machine, key string, edit func(*T) bool) bool {
	if key == "deleted" {
		*items = slices.DeleteFunc(*items, func(item *owned[T]) bool { return item.owner == m })
		return true
	}
	return !slices.ContainsFunc(*items, func(item *owned[T]) bool { return item.owner == m && !edit(&item.value) })
}

func (w *world) changeRecord(m *machine, key, value string) bool {
	return change(&w.records, m, key, func(record *k8s.Record) bool {
		switch key {
		case "name":
			record.Name = value
		case "id":
			return record.MemberID.UnmarshalText([]byte(value)) == nil
		case "address":
			record.PeerAddress = value
		case "joined":
			record.Joined = value
		case "leave":
			record.Leave = true
		default:
			return false
		}
		return true
	})
}

func (w *world) changeNode(m *machine, key, value string) bool {
	if key == "deleted" { // its Lease goes with it
		w.companions = slices.DeleteFunc(w.companions, func(c *owned[k8s.Companion]) bool {
			return c.owner == m && c.value.OfNode
		})
	}
	return change(&w.nodes, m, key, func(node *k8s.Node) bool {
		switch key {
		case "address":
			node.InternalIPs = netname.NamesOf(value)
		case "ready":
			node.Ready = value
		case "machine":
			node.Machine = value
		case "unlabelled":
			node.Worker = true
		default:
			return false
		}
		return true
	})
}

func (w *world) changeEntry(m *machine, key, value string) bool {
	if key == "also" {
		w.entries = append(w.entries, &owned[hostinfo.Listing]{hostinfo.Listing{Address: value}, m})
		return true
	}
	return change(&w.entries, m, key, func(listing *hostinfo.Listing) bool {
		switch key {
		case "address":
			listing.Address = value
		case "private":
			listing.PrivateAddress = value
		case "hostname":
			listing.Hostname = value
		default:
			return false
		}
		return true
	})
}

func (w *world) changeClaim(m *machine, key, _ string) bool {
	subject := claims.Subject{Name: m.Hostname, MemberID: m.id, Names: m.Names()}
	hold := &claims.Hold{
		Holder:  claims.Holder{Workflow: "remove-" + m.handle, Run: "r1"},
		Since:   time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
		Subject: subject,
	}
	switch key {
	case "held":
		w.claim.Hold = hold
	case "leaving":
		hold.Sends, w.claim.Hold = []string{"t1"}, hold
	case "done":
		w.claim.Removed = append(w.claim.Removed, subject)
	default:
		return false
	}
	return true
}

func (w *world) changeCluster(_ *machine, key, value string) bool {
	switch key {
	case "api":
		w.apiAddress = value
	case "endpoints":
		w.endpoints = netname.NamesOf(strings.Split(value, ",")...)
	case "api-error":
		w.apiProblem = value
	case "dqlite":
		w.dqlite, w.noRecords, w.records, w.companions = true, true, nil, nil
	case "no-crs":
		w.noRecords, w.records = true, nil
	case "kubeconfig-only":
		w.noHosts = true
	default:
		return false
	}
	return true
}

// parseRequest reads the arguments of `unseat remove`.
func parseRequest(args []string) op.Request {
	request := op.Request{Cluster: "prod"}
	switches := map[string]*bool{
		"--gone": &request.Gone, "--reset": &request.Reset,
		"--allow-single": &request.AllowSingle, "--allow-degraded": &request.AllowDegraded,
	}
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-c":
			i++
		case arg == "--member-id":
			i++
			request.MemberID = must(raft.ParseID(args[i]))
		case strings.HasPrefix(arg, "-"):
			*switches[arg] = true
		default:
			request.Host = arg
		}
	}
	return request
}

// suggested returns the request that a line of advice makes, if the line is a removal command.
func suggested(line string) (op.Request, bool) {
	args, found := strings.CutPrefix(line, "unseat remove ")
	if !found {
		return op.Request{}, false
	}
	return parseRequest(strings.Fields(args)), true
}
