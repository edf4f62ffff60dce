// Package distro knows where each Kubernetes distribution keeps things on a host, and how its
// service is stopped and wiped. It builds scripts and reads their output, and runs nothing.
package distro

import (
	_ "embed" // for the shell scripts
	"fmt"
)

// Distribution is one way of installing Kubernetes. Its paths and commands are shell text, in which
// $data is the data dir, $kubelet the kubelet's root dir and $service the service's name.
type Distribution struct {
	Name string
	// Services are the names that its service can have, the control plane's first.
	Services []string
	DataDir  string // the default

	// Authority is the certificate of the cluster's CA, which every node has.
	Authority  string
	WAL        string // the folder of etcd's write-ahead log
	EtcdCA     string
	EtcdCert   string
	EtcdKey    string
	Kubeconfig string

	// Probe emits what read needs beyond the items that every distribution has.
	Probe string
	read  func(*Reading, items) error

	// Wipe deletes the data. Remains must all be gone afterwards, whatever its exit status.
	Wipe    string
	Remains []string
}

var distributions = []Distribution{k0s}

// Named finds a distribution.
func Named(name string) (Distribution, error) {
	for _, distribution := range distributions {
		if distribution.Name == name {
			return distribution, nil
		}
	}
	return Distribution{}, fmt.Errorf("unknown distribution %q", name)
}

//go:embed host.sh
var hostFunctions string

// Functions returns shell functions for any script on a host of this distribution.
func (d Distribution) Functions() string {
	script := hostFunctions + d.dataFunctions()
	script += fmt.Sprintf("wipe_data() {\n%s\n}\n", d.Wipe)
	script += "remains() {\n"
	for _, path := range d.Remains {
		script += fmt.Sprintf("\t[ ! -e \"%[1]s\" ] || echo \"%[1]s\"\n", path)
	}
	return script + "}\n"
}

func (d Distribution) dataFunctions() string {
	return fmt.Sprintf("authority_stamp() { checksum \"%s\"; }\nlog_head() { wal_head \"%s\"; }\n", d.Authority, d.WAL)
}
