package k0s

import (
	"cmp"
	_ "embed" // for the shell script
	"errors"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/netname"
)

//go:embed join.sh
var join string

// joiner uses no token. With one, k0s before 1.36.1 adds itself as a voter, which raises the quorum before it runs.
var joiner = &distro.Joiner{
	Shell:   join,
	Program: func(like hostinfo.Host) string { return cmp.Or(like.Wipe.Binary, "/usr/local/bin/k0s") },
	Recipe:  recipe,

	KeeperPeers: keeperPeers,
}

func recipe(join joining.Join, found distro.Items) (distro.Recipe, error) {
	newcomer, configPath := join.Newcomer, found.Line("config-path")
	running := found.Running("k0s", isNode)
	if running == nil {
		return distro.Recipe{}, errors.New("k0s does not run there")
	}
	files := slices.DeleteFunc(found.Files(), func(file distro.File) bool {
		inData := strings.HasPrefix(file.Path, newcomer.Like.DataDir+"/")
		return inData && !slices.Contains(sharedKeys, strings.TrimPrefix(file.Path, newcomer.Like.DataDir+"/pki/")) ||
			file.Path == configPath || file.Path == running.Value("--token-file")
	})
	if err := distro.RequireKeys(files, newcomer.Like.DataDir+"/pki", sharedKeys...); err != nil {
		return distro.Recipe{}, err
	}
	lasting, first, err := configs(found["config"], join)
	if err != nil {
		return distro.Recipe{}, errors.New(configPath + " is not a valid k0s configuration") // the error quotes it
	}
	// The configuration comes before the keys. With those alone, k0s would found a second cluster.
	config := []distro.File{
		{Path: configPath, Mode: "600", Text: first, When: distro.Now},
		{Path: configPath, Mode: "600", Text: lasting, When: distro.Later},
	}
	return distro.Recipe{
		Files:     append(config, distro.WithKeepalived(files, newcomer)...),
		Arguments: append(installFlags(running[2:], newcomer), environment(found["unit"])...),
	}, nil
}

// sharedKeys are the same on all controllers. k0s makes the rest from them.
var sharedKeys = []string{"ca.crt", "ca.key", "sa.key", "sa.pub", "etcd/ca.crt", "etcd/ca.key"}

// installFlags returns a controller's flags with the newcomer's own role, name and addresses.
func installFlags(flags distro.Flags, newcomer joining.Newcomer) []string {
	const extraFlag = "--kubelet-extra-args"
	extra := distro.Words(flags.Value(extraFlag))
	named := extra.Value("--hostname-override") != ""
	extra = extra.Without("--hostname-override", "--provider-id")
	flags = slices.DeleteFunc(flags.Without("--token-file", extraFlag), func(word string) bool {
		return strings.HasPrefix(word, "H4sI") || // a join token
			newcomer.Node == nil && (strings.HasPrefix(word, "--enable-worker") || strings.HasPrefix(word, "--no-taints"))
	})
	if node := newcomer.Node; node != nil {
		if !flags.On("--enable-worker") {
			flags = append(flags, "--enable-worker")
		}
		if named || node.Name != netname.Canonical(newcomer.Host.Hostname) {
			extra = append(extra, "--hostname-override="+node.Name)
		}
		if len(extra) > 0 {
			flags = append(flags, extraFlag+"="+newcomer.Readdress(strings.Join(extra, " ")))
		}
	}
	return flags
}

// environment returns the flags that give the newcomer's service the variables of a unit, such as its proxy.
func environment(unit string) (flags []string) {
	variables := distro.ServiceEnvironment(unit, "")
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		flags = append(flags, "--env="+name+"="+variables[name])
	}
	return flags
}

// configs returns the newcomer's k0s.yaml, and the one for its first start, which tells etcd whom to join.
func configs(like string, join joining.Join) (lasting, first string, err error) {
	newcomer := join.Newcomer
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(like), &document); err != nil {
		return "", "", err
	}
	if len(document.Content) == 0 {
		return configs("apiVersion: k0s.k0sproject.io/v1beta1\nkind: ClusterConfig\n", join)
	}
	root := document.Content[0]
	readdress(root, newcomer)
	etcd := child(root, "spec", "storage", "etcd")
	child(etcd, "peerAddress").SetString(newcomer.Address())
	name := newcomer.Host.Hostname
	if args := find(etcd, "extraArgs"); args != nil && find(args, "name") != nil {
		child(args, "name").SetString(name)
	}
	if lasting, err = encode(&document); err != nil {
		return "", "", err
	}

	// etcd goes by the URLs, and only needs the other names to differ.
	peers := []string{name + "=" + newcomer.PeerURL}
	for _, member := range join.Before.Members {
		for _, url := range member.PeerURLs {
			peers = append(peers, member.ID.String()+"="+url)
		}
	}
	child(etcd, "extraArgs", "initial-cluster").SetString(strings.Join(peers, ","))
	child(etcd, "extraArgs", "initial-cluster-state").SetString("existing")
	first, err = encode(&document)
	return lasting, first, err
}

// readdress fits each value to the newcomer, but for those that are the whole cluster's.
func readdress(node *yaml.Node, newcomer joining.Newcomer) {
	if node.Kind == yaml.ScalarNode {
		node.Value = newcomer.Readdress(node.Value)
	}
	for i, inner := range node.Content {
		shared := node.Kind == yaml.MappingNode && i%2 == 1 &&
			slices.Contains([]string{"externalAddress", "sans", "extensions", "images"}, node.Content[i-1].Value)
		if !shared {
			readdress(inner, newcomer)
		}
	}
}

// find returns the value of a key, or nil.
func find(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return nil
}

// child returns the node below these keys, and makes whatever is missing on the way.
func child(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		if node.Kind != yaml.MappingNode {
			*node = yaml.Node{Kind: yaml.MappingNode}
		}
		if find(node, key) == nil {
			node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &yaml.Node{})
		}
		node = find(node, key)
	}
	return node
}

func encode(document *yaml.Node) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(document)
	return text.String(), err
}

func keeperPeers(found distro.Items) (peers netname.Names) {
	var config clusterConfig
	_ = yaml.Unmarshal([]byte(found["config"]), &config) // the recipe reports a bad one
	for _, instance := range config.Spec.Network.Balancing.Keepalived.Instances {
		peers = peers.With(instance.UnicastPeers...)
	}
	return peers
}
