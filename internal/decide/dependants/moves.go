package dependants

import (
	"slices"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// marked says of each dependant whether a run can move it. That has been proved only on some distributions.
func (s search) marked(found []depend.Dependant) []depend.Dependant {
	if !slices.ContainsFunc(s.staying, func(host hostinfo.Host) bool { return servesAPI(host) && host.Repoints }) {
		return found
	}
	for i, d := range found {
		switch d.Kind {
		case depend.Kubelet:
			// A controller's service may also run its member, and a restart of that is a risk to the quorum.
			host, answered := s.hostNamed(d.Host)
			found[i].Movable = answered && host.Repoints && d.Kubeconfig != "" && (host.Worker || host.StaticPods)
		case depend.PublishedAddress:
			found[i].Movable = d.Kubeconfig != "" && s.own.Has(d.Address)
		case depend.ClusterSetting, depend.RunningProxy, depend.UnaskedProxy:
			found[i].Movable = !slices.ContainsFunc(restartsFor(d.Setting), isWorkload)
		}
	}
	return found
}

func (s search) hostNamed(name string) (hostinfo.Host, bool) {
	return only(s.staying, func(host hostinfo.Host) bool { return host.String() == name })
}

// only returns the host that matches, if there is exactly one.
func only(hosts []hostinfo.Host, matches func(hostinfo.Host) bool) (hostinfo.Host, bool) {
	if hosts = lists.Filter(hosts, matches); len(hosts) == 1 {
		return hosts[0], true
	}
	return hostinfo.Host{}, false
}

// restartsFor returns the workloads whose pods must restart to take up a change of a setting.
func restartsFor(setting depend.Setting) []k8s.Object {
	if setting.Object.Kind == "ConfigMap" {
		return setting.Readers
	}
	return []k8s.Object{setting.Object}
}

// isWorkload tells people's workloads, whose pods no move may restart, from the cluster's own agents.
func isWorkload(object k8s.Object) bool {
	return object.Namespace != "kube-system" || object.Kind == "StatefulSet"
}

// Movable returns the dependants that a run can move.
func Movable(target Target, seen Seen) []depend.Dependant {
	target.Repointed = false
	return lists.Filter(Find(target, seen), func(d depend.Dependant) bool { return d.Movable })
}

// MovesTo returns what points the movable dependants at an endpoint, and the settings that cannot take its port.
func MovesTo(to depend.Endpoint, target Target, seen Seen) (moves depend.Moves, unfit []string) {
	s := newSearch(target, seen)
	moves.To = to
	for _, d := range Movable(target, seen) {
		switch d.Kind {
		case depend.Kubelet:
			moves.Kubelets = append(moves.Kubelets, s.fileMove(d))
		case depend.PublishedAddress:
			moves.Files = append(moves.Files, s.fileMove(d))
		default:
			edits, fits := d.Setting.Edits(to, seen.APIPort)
			if !fits {
				unfit = append(unfit, d.Setting.Object.String())
			}
			moves.Settings = s.withSetting(moves.Settings, d.Setting, edits)
		}
	}
	return moves, unfit
}

func (s search) fileMove(d depend.Dependant) depend.FileMove {
	host, _ := s.hostNamed(d.Host)
	move := depend.FileMove{Key: host.Key, Host: d.Host, File: d.Kubeconfig, From: d.Address}
	if d.Kind == depend.Kubelet && host.Service.Active {
		move.Node = d.Node
		move.Ready = slices.ContainsFunc(s.Nodes, func(node k8s.Node) bool {
			return node.Name == d.Node && node.Ready == "True"
		})
	}
	return move
}

// withSetting adds edits to the move of their object.
func (s search) withSetting(moves []depend.SettingMove, of depend.Setting, edits []depend.Edit) []depend.SettingMove {
	i := slices.IndexFunc(moves, func(move depend.SettingMove) bool { return move.Object.String() == of.Object.String() })
	if i < 0 {
		move := depend.SettingMove{Object: of.Object, Restarts: restartsFor(of), Rewritten: of.Rewritten}
		if of.OfProxy() {
			move.Proxies = map[string]string{}
			for _, host := range lists.Filter(s.staying, runsKubelet) {
				move.Proxies[host.NodeName] = host.Key
			}
		}
		i, moves = len(moves), append(moves, move)
	}
	for _, edit := range edits {
		if !slices.Contains(moves[i].Edits, edit) {
			moves[i].Edits = append(moves[i].Edits, edit)
		}
	}
	return moves
}

func runsKubelet(host hostinfo.Host) bool { return host.NodeName != "" && !host.Retired() }
