package openshift

import (
	"testing"
	"time"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/distrotest"
)

// manifest has the shape of the operator's: JSON, a script with flags of its own before
// etcd's, and settings in variables.
const manifest = `{"spec":{"containers":[{"name":"etcdctl","command":["sleep"]},{"name":"etcd",
"command":["/bin/sh","-c","X=$(discover --data-dir=/elsewhere \\\n` +
	` --target-name=m0)\nexec nice -n -19 etcd \\\n` +
	` --initial-advertise-peer-urls=https://${NODE_m0_IP}:2380 \\\n` +
	` --listen-client-urls=https://[::]:2379 \\\n` +
	` --listen-client-http-urls=https://[::]:2381 || true"],
"env":[{"name":"NODE_m0_IP","value":"[fd00::3]"},
{"name":"ETCD_HEARTBEAT_INTERVAL","value":"500"},
{"name":"ETCD_ELECTION_TIMEOUT","value":"2500"}]}]}}`

func TestOpenShiftsMemberIsReadFromItsScriptAndVariables(t *testing.T) {
	var reading distro.Reading
	reading.Host.Hostname = "m0"
	err := read(&reading, distro.Items{
		"etcd-pod": manifest,
		"running etcd": distrotest.Process("etcd", "grpc-proxy") +
			distrotest.Process("etcd",
				"--peer-cert-file=/etc/kubernetes/static-pod-certs/secrets/etcd-all-certs/etcd-peer-m0.crt"),
	})
	want := distro.Member{
		Address: "127.0.0.1:2379", HTTPAddress: "127.0.0.1:2381",
		Heartbeat: 500 * time.Millisecond, Election: 2500 * time.Millisecond,
	}
	if err != nil || reading.Member != want || reading.Host.PeerAddress != "fd00::3" ||
		!reading.Host.EtcdRunning || reading.API != nil {
		t.Errorf("got %+v, %v; want a running arbiter with member %+v", reading, err, want)
	}
}

func TestOpenShiftUnderPacemakerHasNoMemberOfOurs(t *testing.T) {
	var reading distro.Reading
	const withoutEtcd = `{"spec":{"containers":[{"name":"etcdctl","command":["sleep"]}]}}`
	err := read(&reading, distro.Items{"etcd-pod": withoutEtcd})
	if err != nil || reading.Host.Storage == "" || reading.Member.Address != "" {
		t.Errorf("got %+v, %v", reading, err)
	}
}
