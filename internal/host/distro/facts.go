package distro

import (
	"errors"
	"fmt"
	"slices"

	"github.com/unseat/unseat/internal/model/hostinfo"
)

// ExternalEtcd is the storage of a cluster whose etcd its distribution does not run.
const ExternalEtcd = "an external etcd"

// Reading is what the facts script found. Only Host may be stored or shown.
type Reading struct {
	Host hostinfo.Host
	// Fence is the text of the fence file.
	Fence string
	// Better is set if the service points elsewhere than the script looked: run it again with these.
	Better *Hints

	// Member is zero if the host has none, and API nil if it runs no API server.
	Member      Member
	API         *APIServer
	Credentials Credentials
	// CredentialFiles are where those were read.
	CredentialFiles struct{ EtcdCA, EtcdCert, Kubeconfig string }
	// Dqlite is set if the member is not etcd's.
	Dqlite *Dqlite
}

// Credentials are a controller's. They stay in the memory of the process that read them.
type Credentials struct{ EtcdCA, EtcdCert, EtcdKey, Kubeconfig string }

// String keeps the secrets out of any log or error.
func (Credentials) String() string { return "(secrets)" }

// Find returns the distribution of that name.
func Find(distributions []Distribution, name string) (Distribution, error) {
	i := slices.IndexFunc(distributions, func(d Distribution) bool { return d.Name == name })
	if i < 0 {
		return Distribution{}, fmt.Errorf("unknown distribution %q", name)
	}
	return distributions[i], nil
}

// ReadFacts interprets the output of [FactsScript].
func ReadFacts(distributions []Distribution, output []byte) (Reading, error) {
	found := parseItems(output)
	if !found.Has("end") || found.Line("hostname") == "" {
		return Reading{}, errors.New("its facts were cut short")
	}

	reading := Reading{Fence: found["fence"], Host: hostinfo.Host{
		Backups: found.lines("backups"),
		System: hostinfo.System{
			Hostname: found.Line("hostname"), MachineID: found.Line("machine"), BootID: found.Line("boot"),
		},
	}}
	host := &reading.Host
	host.Addresses, host.Floating = readAddresses(found["addresses"])
	readKeepers(host, found)
	if !found.Has("distribution") {
		return reading, nil
	}
	distribution, err := Find(distributions, found.Line("distribution"))
	if err != nil {
		return Reading{}, err
	}
	err = distribution.readInstallation(&reading, found)
	return reading, err
}

// readInstallation reads the items that every distribution has, and has this one read its own.
func (d Distribution) readInstallation(reading *Reading, found Items) error {
	host := &reading.Host
	host.Distribution, host.DataDir = d.Name, found.Line("data")
	host.StaticPods, host.FollowsServers, host.MovesFloating = d.StaticPods, d.FollowsServers, d.MovesFloating
	host.Repoints = d.Repoints
	if found.Has("service") {
		host.Service = &hostinfo.Service{
			Name: found.Line("service"), Active: found.Has("active"), Enabled: found.Has("enabled"),
		}
	}
	host.Lingering = found.Has("lingering")
	readFaults(host, found)
	host.Authority, host.Stamp.Authority = Fingerprint(found["authority"]), found.Line("stamp")
	host.Logged, host.Stamp.Log = readLogHead(found.Line("wal"))
	reading.Credentials = Credentials{found["etcd-ca"], found["etcd-cert"], found["etcd-key"], found["kubeconfig"]}
	files := &reading.CredentialFiles
	files.EtcdCA, files.EtcdCert = found["path of etcd-ca"], found["path of etcd-cert"]
	files.Kubeconfig = found["path of kubeconfig"]

	err := d.Read(reading, found)
	if err == nil && reading.Better == nil && host.WALDir != found.Line("wal-hint") {
		reading.Better = &Hints{host.DataDir, found.Line("config-path"), found.Line("kubeconfig-path"), host.WALDir}
	}
	if written := found.Line("kubelet-server"); host.KubeletServer != "" && host.KubeletServer != written {
		host.KubeletNextServer = written
	}
	host.Wipe.Files = append(host.Wipe.Files, found.lines("credential-files")...)
	d.describeWipe(host)
	return err
}
