// Package distro knows where each Kubernetes distribution keeps things, on a host and in the API,
// and how its service is stopped and wiped. It builds scripts and reads their output, and runs nothing.
//
// A distribution is one file with one [Distribution], and an entry in [All].
package distro

import (
	"cmp"
	_ "embed" // for the shell scripts
	"fmt"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/cluster"
)

// Distribution is one way of installing Kubernetes. Its paths and commands are shell text, in which
// $data is the data dir, $kubelet the kubelet's root dir and $service the service's name.
type Distribution struct {
	Name string
	// Services are the names that its service can have, the control plane's first.
	Services []string
	// Renamed lists further names, for an installer that lets people choose one.
	Renamed string
	// Alongside are further services, which are stopped and started with that one if they are installed.
	Alongside []string
	// Present is a test that its hosts pass, for a service whose name others use too.
	Present string
	// StaticPods is text in the command line of each control-plane process, if those outlive the service.
	StaticPods string
	DataDir    string // the default

	// Authority is the certificate of the cluster's CA, which every node has.
	Authority string
	// WAL is the folder of etcd's write-ahead log, or any file whose first bytes identify the member.
	WAL        string
	EtcdCA     string
	EtcdCert   string
	EtcdKey    string
	Kubeconfig string

	// Probe emits what read needs beyond the items that every distribution has. Its arguments are the [Hints].
	Probe string
	read  func(*Reading, items) error

	// Wipe deletes the data. Remains must all be gone afterwards, whatever its exit status.
	Wipe    string
	Remains []string
	// Wiper and Folders tell a plan's reader what Wipe runs, and what it takes.
	Wiper   string
	Folders []string
	// Afterwards is what a removal leaves to the operator, if anything.
	Afterwards string

	Marks Marks
}

// All holds every distribution. Where a host fits several equally well, the first wins.
var All = []Distribution{
	k0s,
	rke2,
	k3s,
	openShift,
	microK8s,
	kubeadm,
}

// Named finds a distribution.
func Named(name string) (Distribution, error) {
	for _, distribution := range All {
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
	script += fmt.Sprintf("alongside='%s'\npresent() { %s; }\n", strings.Join(d.Alongside, " "), d.present())
	script += fmt.Sprintf("static_pods() { processes \"%s\" \"$@\"; }\n", d.StaticPods)
	script += fmt.Sprintf("wipe_data() {\n%s\n}\n", d.Wipe)
	script += "remains() {\n"
	for _, path := range d.Remains {
		script += fmt.Sprintf("\t[ ! -e \"%[1]s\" ] || echo \"%[1]s\"\n", path)
	}
	return script + "}\n"
}

// wipeOf says what Wipe would do on a host.
func (d Distribution) wipeOf(host cluster.Host) cluster.Wipe {
	wipe, expand := cluster.Wipe{Program: d.Wiper}, strings.NewReplacer("$data", host.DataDir, "$kubelet", host.KubeletDir)
	for _, folder := range d.Folders {
		if folder = expand.Replace(folder); folder != "" && !slices.Contains(wipe.Folders, folder) {
			wipe.Folders = append(wipe.Folders, folder)
		}
	}
	return wipe
}

func (d Distribution) services() string { return strings.Join(d.Services, " ") + " " + d.Renamed }

func (d Distribution) present() string { return cmp.Or(d.Present, "true") }

func (d Distribution) dataFunctions() string {
	return fmt.Sprintf("authority_stamp() { checksum \"%s\"; }\nlog_head() { wal_head \"%s\"; }\n", d.Authority, d.WAL)
}
