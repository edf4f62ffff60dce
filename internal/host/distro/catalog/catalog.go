// Package catalog lists the distributions that unseat knows.
package catalog

import (
	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/k0s"
	"github.com/unseat/unseat/internal/host/distro/kubeadm"
	"github.com/unseat/unseat/internal/host/distro/microk8s"
	"github.com/unseat/unseat/internal/host/distro/openshift"
	"github.com/unseat/unseat/internal/host/distro/rancher"
)

// All holds every distribution. Where a host fits several equally well, the first wins.
var All = []distro.Distribution{
	k0s.Distribution,
	rancher.RKE2,
	rancher.K3s,
	openshift.Distribution,
	microk8s.Distribution,
	kubeadm.Distribution,
}

// Named finds a distribution.
func Named(name string) (distro.Distribution, error) { return distro.Find(All, name) }

// FactsScript returns the script that reads all facts of any host in one round trip.
func FactsScript(hints distro.Hints) string { return distro.FactsScript(All, hints) }

// Read interprets the output of [FactsScript].
func Read(output []byte) (distro.Reading, error) { return distro.ReadFacts(All, output) }
