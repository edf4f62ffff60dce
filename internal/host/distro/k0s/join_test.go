package k0s

import (
	"slices"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/model/joining"
	"github.com/unseat/unseat/internal/model/raft"
)

func cp4() joining.Newcomer {
	n := joining.Newcomer{
		PeerURL: "https://10.0.0.4:2380", Node: &joining.Node{Name: "cp4"},
		Renames: map[string]string{"10.0.0.3": "10.0.0.4", "10.0.0.4": "10.0.0.3", "eth0": "ens3"},
	}
	n.Host.Hostname = "cp4"
	return n
}

func TestANewcomersConfigurationHasItsOwnAddresses(t *testing.T) {
	const like = `# ours
spec:
  api: {address: 10.0.0.3, externalAddress: 10.0.0.3, sans: [10.0.0.3]}
  network: {unicastPeers: [10.0.0.30, 10.0.0.4], interface: eth0}
  storage: {etcd: {extraArgs: {name: cp3}}}
`
	const want = `# ours
spec:
  api: {address: 10.0.0.4, externalAddress: 10.0.0.3, sans: [10.0.0.3]}
  network: {unicastPeers: [10.0.0.30, 10.0.0.3], interface: ens3}
  storage: {etcd: {extraArgs: {name: cp4}, peerAddress: 10.0.0.4}}
`
	before := raft.NewMembership(1, []raft.Member{{ID: 0xc3, PeerURLs: []string{"https://10.0.0.3:2380"}}})
	lasting, first, err := configs(like, joining.Join{Newcomer: cp4(), Before: before})
	if lasting != want {
		t.Errorf("got %v and\n%s", err, lasting)
	}
	if !strings.Contains(first, "cp4=https://10.0.0.4:2380,c3=https://10.0.0.3:2380") ||
		!strings.Contains(first, "existing") {
		t.Errorf("at its first start, it would found a cluster of its own:\n%s", first)
	}
}

func TestANewcomersFlagsHaveNoTokenAndItsOwnRole(t *testing.T) {
	like := []string{
		"--token-file", "/etc/k0s/token", "--enable-worker=true", "H4sIAAAA", "--labels=a=b",
		"--kubelet-extra-args=--node-ip=10.0.0.3 --hostname-override=cp3 --provider-id=old",
	}
	want := []string{"--enable-worker=true", "--labels=a=b",
		"--kubelet-extra-args=--node-ip=10.0.0.4 --hostname-override=cp4"}
	if got := installFlags(like, cp4()); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	alone := cp4()
	alone.Node = nil
	if got := installFlags(like, alone); !slices.Equal(got, want[1:2]) {
		t.Errorf("with no kubelet, got %q", got)
	}
}
