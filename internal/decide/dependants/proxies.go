package dependants

import (
	"slices"

	"github.com/unseat/unseat/internal/model/depend"
	"github.com/unseat/unseat/internal/model/k8s"
	"github.com/unseat/unseat/internal/plumbing/lists"
)

// kube-proxy reads its kubeconfig once. A pod that is younger than the ConfigMap's last change has the
// address that is there now. Of an older one, only its connections tell.

// runningProxy is a pod on a Node that stays.
type runningProxy struct {
	node k8s.Node
	// outdated means that its ConfigMap has changed since it started.
	outdated bool
}

func (s search) runningProxies() (config depend.Setting, proxies []runningProxy) {
	i := slices.IndexFunc(s.Settings, depend.Setting.OfProxy)
	if i < 0 {
		return depend.Setting{}, nil
	}
	config = s.Settings[i]
	nodes := map[string]k8s.Node{}
	for _, node := range s.stayingNodes {
		nodes[node.Name] = node
	}
	for _, proxy := range s.Proxies {
		node, stays := nodes[proxy.Node]
		if !stays || proxy.FollowsConfig {
			continue
		}
		// A pod on a dead Node can be neither cut off nor restarted.
		if _, answered := s.hostOf(node); answered || node.Ready == "True" {
			proxies = append(proxies, runningProxy{node, proxy.Created.Before(config.Changed)})
		}
	}
	return config, proxies
}

// ProxiesToAsk returns the Nodes on which kube-proxy is older than its ConfigMap.
func ProxiesToAsk(target Target, seen Seen) (nodes []k8s.Node) {
	_, proxies := newSearch(target, seen).runningProxies()
	for _, proxy := range proxies {
		if proxy.outdated {
			nodes = append(nodes, proxy.node)
		}
	}
	return nodes
}

func (s search) proxies() (found []depend.Dependant) {
	config, proxies := s.runningProxies()
	configured := lists.Filter(config.Hosts(), s.own.Has)
	if len(configured) > 0 && !config.Rewritten {
		return nil // the setting is a dependant itself, and its repair restarts them all
	}
	for _, proxy := range proxies {
		dependant := depend.Dependant{Kind: depend.RunningProxy, Node: proxy.node.Name, Setting: s.ownPart(config)}
		peers, asked := s.ProxyPeers[proxy.node.Name]
		own := lists.Filter(peers, s.own.Has)
		switch {
		case !proxy.outdated && len(configured) > 0:
			dependant.Address = configured[0]
		case len(own) > 0:
			dependant.Address = own[0]
		case !proxy.outdated, len(peers) > 0:
			continue
		case asked && !s.target.Serving:
			// It has no server at all, now that the target is down.
		case asked, s.Clients != nil && !s.connected(proxy.node):
			continue
		default:
			dependant.Kind = depend.UnaskedProxy
		}
		found = append(found, dependant)
	}
	return found
}
