package distro

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	_ "embed" // for the shell script
	"encoding/hex"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/unseat/unseat/internal/cluster"
)

//go:embed facts.sh
var commonFacts string

// Hints are where to look, as far as is known before looking.
type Hints struct{ DataDir, Config string }

// Args returns the hints as arguments for the facts script.
func (h Hints) Args() []string { return []string{h.DataDir, h.Config} }

// Reading is what the facts script found. Only Host may be stored or shown.
type Reading struct {
	Host cluster.Host
	// Fence is the text of the fence file.
	Fence string
	// Better is set if the service points elsewhere than the script looked: run it again with these.
	Better *Hints

	// EtcdAddress is where the host's own etcd listens, as seen from the host.
	EtcdAddress string
	Secrets     Secrets
}

// Secrets are a controller's credentials. They stay in the memory of the process that read them.
type Secrets struct{ EtcdCA, EtcdCert, EtcdKey, Kubeconfig string }

// String keeps the secrets out of any log or error.
func (Secrets) String() string { return "(secrets)" }

// FactsScript returns the script that reads all facts of any host in one round trip.
var FactsScript = sync.OnceValue(func() string {
	script := hostFunctions + commonFacts
	// An installed service outranks the data that some earlier installation left.
	for _, d := range distributions {
		script += fmt.Sprintf("probe_%s() {\n%s}\n", d.Name, d.probe())
		script += fmt.Sprintf("if find_service %s; then probe_%s \"$@\"; item end; exit; fi\n", strings.Join(d.Services, " "), d.Name)
	}
	for _, d := range distributions {
		script += fmt.Sprintf("data=${1:-%s}; if [ -e \"%s\" ] || [ -e \"%s\" ]; then probe_%s \"$@\"; item end; exit; fi\n", d.DataDir, d.Authority, d.WAL, d.Name)
	}
	return script + "item end\n"
})

func (d Distribution) probe() string {
	return d.dataFunctions() + fmt.Sprintf(`data=${1:-%s}
item distribution && echo %s
item data && printf %%s "$data"
service_items
item stamp && authority_stamp
item wal && log_head
file authority "%s"
file etcd-ca "%s"
file etcd-cert "%s"
file etcd-key "%s"
file kubeconfig "%s"
%s
`, d.DataDir, d.Name, d.Authority, d.EtcdCA, d.EtcdCert, d.EtcdKey, d.Kubeconfig, d.Probe)
}

// items is the script's output by name.
type items map[string]string

func (i items) has(name string) bool {
	_, found := i[name]
	return found
}

// line returns an item that should be one short line, whatever the host made of it.
func (i items) line(name string) string {
	const longest = 4096
	first, _, _ := strings.Cut(strings.TrimSpace(i[name]), "\n")
	return strings.ToValidUTF8(first[:min(len(first), longest)], "?")
}

// Read interprets the output of the facts script.
func Read(output []byte) (Reading, error) {
	found := items{}
	fields := bytes.Split(output, []byte{0})
	for i := 1; i+1 < len(fields); i += 2 {
		found[string(fields[i])] = string(fields[i+1])
	}
	if !found.has("end") || found.line("hostname") == "" {
		return Reading{}, errors.New("its facts were cut short")
	}

	reading := Reading{Fence: found["fence"], Host: cluster.Host{
		Hostname:  found.line("hostname"),
		MachineID: found.line("machine"),
		Backups:   strings.Fields(found["backups"]),
	}}
	host := &reading.Host
	host.Addresses, host.Floating = readAddresses(found["addresses"])
	if !found.has("distribution") {
		return reading, nil
	}
	distribution, err := Named(found.line("distribution"))
	if err != nil {
		return Reading{}, err
	}
	host.Distribution, host.DataDir = distribution.Name, found.line("data")
	if found.has("service") {
		host.Service = &cluster.Service{Name: found.line("service"), Active: found.has("active"), Enabled: found.has("enabled")}
	}
	host.Authority, host.Stamp.Authority = fingerprint(found["authority"]), found.line("stamp")
	host.Logged, host.Stamp.Log = readLogHead(found.line("wal"))
	reading.Secrets = Secrets{found["etcd-ca"], found["etcd-cert"], found["etcd-key"], found["kubeconfig"]}
	return reading, distribution.read(&reading, found)
}

// fingerprint identifies a CA by its key, which outlives a renewal of its certificate.
func fingerprint(certificatePEM string) string {
	block, _ := pem.Decode([]byte(certificatePEM))
	if block == nil {
		return ""
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return ""
	}
	sum := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
	return hex.EncodeToString(sum[:8])
}

// noteEtcd records the etcd process that uses dataDir, if one runs. Pods may run others.
func noteEtcd(host *cluster.Host, found items, dataDir string) {
	for line := range strings.Lines(found["etcd"]) {
		if args := flags(strings.Fields(line)); args.value("--data-dir") == dataDir {
			host.EtcdRunning = true
			if address := cluster.URLHost(args.value("--initial-advertise-peer-urls")); address != "" {
				host.PeerAddress = address
			}
		}
	}
}
