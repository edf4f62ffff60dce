package microk8s

import (
	"testing"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/distrotest"
	"github.com/unseat/unseat/internal/model/raft"
)

var usual = distrotest.Host{Distribution: Distribution, Items: distro.Items{
	"data":              snapData,
	"service":           "snap.microk8s.daemon-kubelite",
	"ha-cluster":        "",
	"k8s-dqlite-active": "",
	"info.yaml":         "Address: 192.0.2.3:19001\nID: 18446744073709551557\nRole: 0\n",
	"kube-apiserver-args": "# --etcd-servers=https://old.example:2379\n" +
		"--etcd-servers=\"unix://${SNAP_DATA}/var/kubernetes/backend/kine.sock:12379\"\n",
}}

func TestRead(t *testing.T) {
	usual.Check(t, []distrotest.Case{
		{
			Name:  "an ID past 63 bits",
			Field: func(r distro.Reading) any { return r.Host.Logged.MemberID },
			Want:  raft.ID(0xffffffffffffffc5),
		},
		{Name: "dqlite is no external store", Field: distrotest.Storage, Want: ""},
		{
			Name:    "a worker's old dqlite is no member",
			Changes: distro.Items{"clustered.lock": ""},
			Field:   distrotest.Role,
			Want:    "worker true, member false, API false",
		},
		{
			Name:    "named by its address",
			Changes: distro.Items{"clustered.lock": "", "kubelet-args": "--hostname-override 192.0.2.3\n"},
			Field:   func(r distro.Reading) any { return r.Host.NodeName + " " + r.Host.NodeNameCause },

			Want: "192.0.2.3 the first node could not resolve CP3 when it joined, and handed it --hostname-override=192.0.2.3",
		},
	})
}

func TestABrokenFileIsNamedAndNotQuoted(t *testing.T) {
	usual.CheckBroken(t, "info.yaml", "info.yaml")
}

func FuzzRead(f *testing.F) { usual.Fuzz(f) }
