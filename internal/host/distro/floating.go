package distro

import (
	_ "embed" // for the shell script
	"regexp"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
)

// HoldsScript prints something once the host has an address. Its arguments are the address, and how
// many times [HoldsInterval] to wait for it.
//
//go:embed holds.sh
var HoldsScript string

// HoldsInterval is the pause between two looks of [HoldsScript].
const HoldsInterval = 20 * time.Millisecond

var (
	keepalivedComment = regexp.MustCompile(`[#!].*`)
	virtualAddresses  = regexp.MustCompile(`virtual_ipaddress(?:_excluded)?\s*\{([^}]*)\}`)
)

// readKeepers records the floating addresses that keepalived and kube-vip are set to keep.
func readKeepers(host *hostinfo.Host, found items) {
	kubeVIP := addressesIn(strings.FieldsFunc(found["kube-vip"], func(r rune) bool { return r == ',' || r == '\n' }))
	host.Keeps = keptByKeepalived(found["keepalived"]).With(kubeVIP...)
	host.Floating = host.Floating.With(host.Keeps...).With(keptByKeepalived(found["keepalived-installed"])...)
}

// keptByKeepalived returns the virtual addresses in a keepalived.conf. Each begins a line of its block.
func keptByKeepalived(config string) netname.Names {
	var entries []string
	for _, block := range virtualAddresses.FindAllStringSubmatch(keepalivedComment.ReplaceAllString(config, ""), -1) {
		for line := range strings.Lines(block[1]) {
			if words := strings.Fields(line); len(words) > 0 {
				entries = append(entries, words[0])
			}
		}
	}
	return addressesIn(entries)
}

// addressesIn keeps the entries that are IP addresses, without their prefix lengths.
func addressesIn(entries []string) (addresses netname.Names) {
	for _, entry := range entries {
		if address, _, _ := strings.Cut(strings.Trim(entry, `" `), "/"); netname.IsIP(address) && len(addresses) < mostAddresses {
			addresses = addresses.With(address)
		}
	}
	return addresses
}
