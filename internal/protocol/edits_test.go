package protocol_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/host/fence"
	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/protocol"
	"github.com/unseat/unseat/internal/protocol/removal"
)

const (
	balancer = "192.0.2.100"
	worker   = "w1"
)

// edits is what a run changes on the hosts that stay: a worker's kubelet, a setting, and the controllers' sans.
type edits struct {
	// joined is the address that the kubelet and the setting began with.
	joined, kubelet, setting string
	// blocked means that the kubelet does not get through to the balancer, although a login on its host does.
	blocked  bool
	renewals int64
	// configs has each controller's k0s.yaml, and epochs the latest that each host has seen.
	configs map[string]string
	epochs  map[string]int64
	// putBack is the epoch of the run that last put the kubelet back.
	putBack int64
}

func (w *world) dependOn(m *machine) {
	w.edits = edits{joined: m.address, kubelet: m.address, setting: m.address, blocked: w.chance(0.3)}
	w.configs, w.epochs = map[string]string{}, map[string]int64{}
	for _, other := range w.machines {
		w.configs[other.name] = "spec: {api: {sans: [" + m.address + "]}}\n"
	}
}

// withEdits adds to a plan what a planner would that had read the dependants.
func (w *world) withEdits(plan op.Plan, request op.Request) op.Plan {
	if !request.Repoint.On || plan.Idle || w.machine(request.Host).address != w.joined {
		return plan
	}
	plan.Moves = &depend.Moves{
		To:       depend.Endpoint{Host: balancer, Port: "6443"},
		Kubelets: []depend.FileMove{{Key: worker, Host: worker, File: "kubelet.conf", From: w.joined, Node: worker}},
		Settings: []depend.SettingMove{{
			Object: k8s.Object{Kind: "ConfigMap", Name: "cluster-info"}, Edits: []depend.Edit{{Old: w.joined, New: balancer}},
		}},
	}
	for i, host := range plan.Others {
		if _, listed := w.configs[host.Key]; listed && host.Distribution != "" {
			plan.Others[i].SANs = &hostinfo.SANs{File: "k0s.yaml"}
			plan.SANs = append(plan.SANs, op.SANChange{Key: host.Key, From: []string{w.joined}, To: []string{balancer}})
		}
	}
	return plan
}

func (r *run) repoint() (refusal *op.Refusal) {
	for _, wave := range r.job.Plan.Moves.Waves() {
		if refusal == nil && !r.cancelled {
			_, refusal = r.conclude(op.Repoint, func(on removal.Removal, ctx context.Context, last bool) (op.Report, error) {
				on.Plan.Moves = &wave
				return on.Repoint(ctx, last)
			})
		}
	}
	return refusal
}

// checkEditsAtRest holds that no kubelet stays where it does not work, unless a run has not been able to see to that.
func (w *world) checkEditsAtRest() {
	cutShort := w.commands > 0 || slices.ContainsFunc(w.runs, func(r *run) bool {
		said := r.cause != nil && (r.cause.Code != "EndpointIsTarget" || strings.Contains(r.cause.Message, "failed"))
		return said && r.cause.Code != "Cancelled" || r.terminated || w.superseded(r.job.Holder) || r.job.Request.Gone
	})
	if w.blocked && w.kubelet == balancer && !cutShort {
		w.broke(5, "the kubelet is left at an address where it does not work")
	}
}

func (p *process) ReadKey(ctx context.Context, key string, _ []hostinfo.Host) hostinfo.Host {
	host, err := read(ctx, p, "read "+key, func() (host hostinfo.Host, _ error) {
		host.Key, host.Hostname, host.Authority = key, key, "ca"
		host.KubeletServer, host.Service = p.world.kubelet, &hostinfo.Service{Name: "k0sworker", Active: true}
		return host, nil
	})
	if err != nil {
		host.Problem = err.Error()
	}
	return host
}

func (p *process) Reach(ctx context.Context, from []hostinfo.Host, _ depend.Endpoint, _ []hostinfo.Host) []error {
	return slices.Repeat([]error{p.call(ctx, "dial the balancer", func() error { return nil })}, len(from))
}

// Edit does what edit.sh does.
func (p *process) Edit(ctx context.Context, edit fence.Edit) ([]byte, error) {
	w, host := p.world, edit.Host.Key
	if edit.Action == fence.Point {
		p.checkReread(ctx, "repoints a kubelet")
	}
	output, err := read(ctx, p, fmt.Sprintf("%s on %s at epoch %d", edit.Action, host, edit.Epoch),
		func() (string, error) {
			switch {
			case host != worker && w.machine(host).off:
				return "", errLost
			case edit.Epoch < w.epochs[host]:
				return "refused newer", nil
			case edit.Action == fence.Show:
				return w.configs[host] + w.configs[host], nil // a line is its own checksum
			}
			if w.checkNotLate(p, "edited a file on "+host); edit.Epoch != p.job.Epoch {
				w.broke(4, "%s used epoch %d, and its own is %d", p.name, edit.Epoch, p.job.Epoch)
			}
			return w.edit(p, edit), nil
		})
	if problem := edit.Problem([]byte(output)); problem != nil {
		return nil, problem
	}
	return []byte(output), err
}

func (w *world) edit(p *process, edit fence.Edit) (output string) {
	host := edit.Host.Key
	switch w.epochs[host] = edit.Epoch; {
	case edit.Action == fence.PointBack:
		w.kubelet, w.putBack = w.joined, edit.Epoch
	case edit.Action == fence.Point && w.putBack == edit.Epoch:
		return "failed it was put back"
	case edit.Action == fence.Point:
		w.kubelet = balancer
	case edit.Checksum+"\n" != w.configs[host]:
		return "failed it has changed"
	case w.membership().Has(p.job.Plan.Subject.MemberID):
		w.broke(5, "%s dropped the name of a member that has not left", p.name)
	default:
		w.configs[host] = string(edit.Content)
	}
	return ""
}

func (*process) ProxyAdrift(context.Context, string, []hostinfo.Host) bool { return false }

func (p *process) Settings(ctx context.Context, hosts []hostinfo.Host) (protocol.Settings, error) {
	api, err := p.API(ctx, hosts)
	settings, _ := api.(protocol.Settings)
	return settings, err
}

func (s server) Heartbeat(ctx context.Context, _ string) (time.Time, bool, error) {
	renewals, err := ask(ctx, s, "read the worker's Lease", func(w *world) int64 {
		if !w.blocked || w.kubelet != balancer {
			w.renewals++
		}
		return w.renewals
	})
	return time.Unix(renewals, 0), true, err
}

func (s server) EditSetting(ctx context.Context, move depend.SettingMove, permit func() error) (time.Time, error) {
	s.checkReread(ctx, "edits a setting")
	if err := permit(); err != nil {
		return time.Time{}, err
	}
	return ask(ctx, s, "edit "+move.Object.String(), func(w *world) time.Time {
		w.checkNotLate(s.process, "edited a setting")
		w.setting = move.Edits[0].Apply(w.setting)
		return time.Now()
	})
}

// The model's setting has no readers.
func (server) Restart(context.Context, depend.Restart) error { return nil }
