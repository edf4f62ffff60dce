package report

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/unseat/unseat/internal/decide/overview"
	"github.com/unseat/unseat/internal/explain"
	"github.com/unseat/unseat/internal/host/inventory"
	"github.com/unseat/unseat/internal/model/claims"
	"github.com/unseat/unseat/internal/model/codes"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/netname"
	"github.com/unseat/unseat/internal/model/nodedrain"
	"github.com/unseat/unseat/internal/model/observed"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

var rewrite = flag.Bool("rewrite", false, "write the golden files anew")

var noon = time.Date(2030, 5, 6, 12, 0, 0, 0, time.UTC)

func after(seconds float64) time.Time { return noon.Add(time.Duration(seconds * float64(time.Second))) }

// ailing is a cluster whose third controller is dead, with the objects of a fourth left behind.
func ailing(third string) observed.Findings {
	f := observed.Findings{Facts: observed.Facts{Cluster: "prod"}}
	etcd := &f.Snapshot.Etcd
	*etcd = observed.Etcd{
		Quorum: true, Leader: 0xc1, Conditions: map[raft.ID]raft.Condition{}, Identities: map[string]raft.Identity{},
	}
	etcd.ClusterID, f.Snapshot.RecordsKept = 0xabc, true
	for i, name := range []string{"cp1", "cp2", third, "old"} {
		id, address := raft.ID(0xc1+i), fmt.Sprint("192.0.2.", i+1)
		host := hostinfo.Host{
			Key:     address,
			Listing: hostinfo.Listing{Address: address},
			System:  hostinfo.System{Hostname: name, Addresses: netname.Names{address}},
			Kubelet: hostinfo.Kubelet{NodeName: name},
		}
		node := k8s.Node{Object: k8s.Object{Kind: "Node", Name: name}, InternalIPs: netname.Names{address}, Ready: "True"}
		if i < 2 {
			etcd.Conditions[id] = raft.Condition{Health: raft.Healthy, Alive: true, Host: address}
			etcd.Identities[address] = raft.Identity{ClusterID: 0xabc, MemberID: id}
		} else {
			etcd.Conditions[id] = raft.Condition{Health: raft.Dead, Reason: "it ignored a fresh proposal"}
			host = hostinfo.Host{Key: address, Listing: host.Listing, Problem: "root@" + address + ":22: no answer"}
			node.Ready, node.Cordoned = "Unknown", true
		}
		if i < 3 {
			etcd.Members = append(etcd.Members, raft.Member{
				ID: id, Name: name, PeerURLs: []string{"https://" + address + ":2380"},
			})
			f.Facts.Hosts, f.Snapshot.Nodes = append(f.Facts.Hosts, host), append(f.Snapshot.Nodes, node)
		}
		f.Snapshot.Records = append(f.Snapshot.Records, k8s.Record{
			Object: k8s.Object{Kind: "EtcdMember", Name: name}, MemberID: id, PeerAddress: address, Joined: "True",
		})
	}
	return f
}

func membersOf(findings observed.Findings) Members {
	seen, why := overview.Of(findings)
	return MembersOf(findings, seen, why)
}

// reports renders every report, about a host of the given name.
func reports(style Style, name string) map[string]string {
	live := ailing(name)
	members := live.Snapshot.Etcd.Membership
	offline := observed.Findings{
		Request: op.Request{Host: "192.0.2.3"}, Facts: observed.Facts{Cluster: "(saved)"},
		Snapshot: observed.Snapshot{Etcd: observed.Etcd{Membership: members}, Objects: live.Snapshot.Objects},
	}
	stale := ailing(name)
	stale.Snapshot.Etcd.Quorum, stale.Snapshot.Etcd.Conditions, stale.Snapshot.Etcd.Leader = false, nil, 0
	stale.Snapshot.Objects, stale.Snapshot.APIProblem = observed.Objects{}, "etcd has no quorum"
	noList := observed.Findings{
		Facts: offline.Facts, Snapshot: observed.Snapshot{Objects: observed.Objects{Records: live.Snapshot.Records}},
	}

	plan := op.Plan{
		Cluster:  "prod",
		Goal:     op.RemoveMember,
		Subject:  claims.Subject{Name: name, MemberID: 0xc3},
		Digest:   "5f0c1b7a9e42",
		Evidence: []string{"the etcd of " + name + " reports member c3"},
		Backup:   true,
		Wipe:     true,
		Warnings: []string{"afterwards the cluster survives no failure"},
		Voting: op.Voting{
			Membership: members,
			Leads:      true,
			Order:      op.StopFirst,
			Before:     op.Tolerance{Voters: 3, Healthy: 3, Quorum: 2, Spare: 1},
			After:      op.Tolerance{Voters: 2, Healthy: 2, Quorum: 2},
		},
		Hosts: op.Hosts{
			Host: &hostinfo.Host{
				Listing: hostinfo.Listing{Address: "192.0.2.3"},
				System:  hostinfo.System{Hostname: name},
				Installation: hostinfo.Installation{
					Wipe:    hostinfo.Wipe{Program: "k0s reset", Folders: []string{"/var/lib/k0s"}},
					Service: &hostinfo.Service{Name: "k0scontroller"},
				},
			},
		},
		NodeWork: op.NodeWork{
			Node:    &k8s.Node{},
			Drain:   &nodedrain.Forecast{Node: name, Evict: 4},
			Objects: []k8s.Object{{Kind: "Node", Name: name}},
		},
	}
	leaveFirst := plan
	leaveFirst.Order, leaveFirst.Leads, leaveFirst.Wipe, leaveFirst.Drain = op.LeaveFirst, false, false, nil
	result := op.Result{
		Outcome: op.Removed, Cluster: "prod", Host: name, MemberID: 0xc3, Plan: &plan,
		Membership: &raft.Membership{Members: members.Members[:2]}, Approval: &op.Approval{
			Approver: "ops@laptop", Reason: "change 4711",
		},
		Backup:  &op.BackupFile{Host: "cp1", Path: "/var/backups/etcd.db", Size: 3 << 20, SHA256: "00ff"},
		Changes: []string{"deleted Node " + name}, FollowUps: []string{"Drop " + name + " from the inventory."},
	}
	remove := explain.Writer{}.Command("remove", name)
	refusal := &op.Refusal{
		Code: codes.DrainBlocked, Message: "node " + name + " was not drained",
		Evidence: []string{"a budget holds pod " + name}, Next: "Fix that, then:\n" + remove,
	}
	unknown := &op.Refusal{
		Code: codes.UnknownHost, Message: "no host is named cp9", Evidence: []string{"known: " + name, "more"},
	}
	steps := []op.StepStatus{
		{Progress: op.Progress{Step: op.Backup, Attempt: 2, LastError: name + " hung up"}, Began: noon, Ended: after(1.5)},
		{
			Progress: op.Progress{
				Step: op.Drain, Attempt: 3, LastError: name + " timed out", Detail: "node " + name + ": 1 of 4 pods evicted",
			},
			Began: noon,
		},
	}
	done := Run{Workflow: "unseat-remove-prod", Run: "r1", StartedBy: "ops@laptop", Started: noon, Ended: after(75),
		Status: op.Status{
			Request: op.Request{
				Cluster: "prod", Host: name, Reset: true, PlanDigest: plan.Digest,
			}, Steps: steps[:1], Result: result,
		}}
	interrupted := Run{Workflow: done.Workflow, Run: "r2", Started: after(100), Interrupted: true,
		Next:   "To resume it:\n" + remove,
		Status: op.Status{Progress: steps[1].Progress, Request: done.Request, Steps: steps}}
	refused := Run{
		Run: "r0", Started: noon, Ended: noon,
		Status: op.Status{Request: done.Request, Result: op.Result{Refusal: refusal}},
	}
	blocked := nodedrain.Forecast{Node: name,
		Blockers: nodedrain.List[nodedrain.Blocker]{Total: 1, Items: []nodedrain.Blocker{
			{
				Kind: nodedrain.Finalizer, Detail: "example.com/hold",
				Pods: nodedrain.List[string]{Items: []string{"db/pg-0"}, Total: 1},
			},
		}}}
	return map[string]string{
		"members":                membersOf(live).Text(style),
		"members-saved":          membersOf(offline).Text(style),
		"members-without-quorum": membersOf(stale).Text(style),
		"members-without-list":   membersOf(noList).Text(style),
		"plan":                   Plan(style, plan) + Question(plan) + "\n",
		"plan-leave-first":       Plan(style, leaveFirst),
		"result":                 Result(style, result),
		"refusal":                Refusal(style, refusal, "Nothing was changed."),
		"bad-input":              Refusal(style, unknown, "Nothing was changed."),
		"repair":                 Repair(style, op.Report{Changes: []string{"uncordoned node " + name}}),
		"record":                 done.Text(style),
		"record-interrupted":     interrupted.Text(style),
		"runs":                   Runs{Runs: []Run{interrupted, done, refused}}.Text(style),
		"steps":                  new(Live).Frame(Style{Color: style.Color}, steps, after(2)),
		"draft": DraftOf([]k8s.Node{
			{Object: k8s.Object{Name: "w1"}, Worker: true}, live.Snapshot.Nodes[2],
		}).Text(style),
		"doctor": Diagnosis{Cluster: "prod", Drains: []nodedrain.Forecast{blocked}, Findings: []op.Finding{
			{
				Kind: op.FindingNoQuorum, Message: name + " is down", Evidence: []string{name + " does not answer"},
				Repair: "Look:\nunseat members",
			},
		}}.Text(style),
		"hosts": Hosts{Cluster: "prod", Forbid: []string{"reset"}, Hosts: []Host{{
			Address: "192.0.2.3", Port: DefaultPort, User: DefaultUser, KeyPath: "/keys/id", Bastions: []string{"root@gate:22"},
			Hostname: name, Role: "controller", Source: "k0sctl.yaml:7",
		}}}.Text(style),
	}
}

func TestGolden(t *testing.T) {
	for name, got := range reports(Style{}, "cp3") {
		path := filepath.Join("testdata", name+".txt")
		if *rewrite {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", path, err, diff)
		}
	}
}

func TestDqliteIsNotCalledEtcd(t *testing.T) {
	findings := ailing("cp3")
	findings.Request.Host, findings.Snapshot.Records, findings.Snapshot.RecordsKept = "cp2", nil, false
	findings.Snapshot.Etcd.SelfBalancing = true
	plan := op.Plan{
		Goal:   op.RemoveMember,
		Backup: true,
		Voting: op.Voting{Membership: findings.Snapshot.Etcd.Membership, Leads: true},
	}
	text := membersOf(findings).Text(Style{}) + Plan(Style{}, plan)
	findings.Snapshot.Etcd.Quorum, findings.Snapshot.APIProblem = false, "no quorum"
	text += membersOf(findings).Text(Style{})
	if strings.Contains(strings.ToLower(text), "etcd") || strings.Contains(text, "leadership") ||
		!strings.Contains(text, "Back up dqlite") {
		t.Error(text)
	}
}

func TestTheQuestionNamesEachMachineOfABatch(t *testing.T) {
	part := op.Plan{
		MachineWork: op.MachineWork{Machine: &k8s.Machine{Object: k8s.Object{Kind: "Machine", Name: "m5"}}},
	}
	question := Question(op.Combine([]op.Plan{{}, part}))
	if !strings.HasSuffix(question, "and destroy the instance of Machine m5?") {
		t.Error(question)
	}
}

const hostile = "cp3\x1b]0;title\a\x1b[2J\r\u009b\u202e\xff"

func acts(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }

func TestNoReportLetsANameActOnTheTerminal(t *testing.T) {
	ourColors := regexp.MustCompile("\x1b\\[[0-9]+m")
	colored := reports(Style{Color: true, Width: 80}, hostile)
	for name, text := range reports(Style{}, hostile) {
		if strings.ContainsFunc(text, acts) || !strings.Contains(strings.ToLower(text), `cp3\x1b`) {
			t.Errorf("%s does not spell the name out: %q", name, text)
		}
		if strings.ContainsFunc(ourColors.ReplaceAllString(colored[name], ""), acts) {
			t.Errorf("%s in color: %q", name, colored[name])
		}
	}
}

func TestJSONIsSafeAndExact(t *testing.T) {
	want := strings.ToValidUTF8(hostile, "") + "<é\U000E0041\x7f>"
	document, err := JSON(want)
	var got string
	if err != nil || strings.ContainsFunc(document, acts) || json.Unmarshal([]byte(document), &got) != nil || got != want {
		t.Errorf("%q became %q: %v", want, document, err)
	}
}

func TestDraftReadsBackAsAnInventory(t *testing.T) {
	draft := DraftOf([]k8s.Node{{Object: k8s.Object{Name: "1e3"}, InternalIPs: netname.Names{"2001:db8::1"}}})
	inv, err := inventory.Load([]string{"-"}, strings.NewReader(draft.Text(Style{})))
	if err != nil {
		t.Fatal(err)
	}
	host := inv.Hosts[0]
	if host.Hostname != "1e3" || host.Alias != "2001:db8::1" || host.Role != inventory.ControllerWorker {
		t.Errorf("got %+v", host)
	}
}
