package distro

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
)

var (
	keepalivedComment = regexp.MustCompile(`[#!].*`)
	virtualAddresses  = regexp.MustCompile(`virtual_ipaddress(?:_excluded)?\s*\{([^}]*)\}`)
)

// readKeepers records the floating addresses that keepalived and kube-vip are set to keep.
func readKeepers(host *hostinfo.Host, found Items) {
	kubeVIP := AddressesIn(strings.FieldsFunc(found["kube-vip"], func(r rune) bool { return r == ',' || r == '\n' }))
	host.Keeps = keptByKeepalived(found["keepalived"]).With(kubeVIP...)
	host.Floating = host.Floating.With(host.Keeps...).With(keptByKeepalived(found["keepalived-installed"])...)
	if found.Has("kube-vip-arp-rate") {
		// kube-vip takes its default for any rate below half a second.
		rate, _ := strconv.ParseUint(found.Line("kube-vip-arp-rate"), 10, 16)
		if host.AnnouncesEvery = time.Duration(rate) * time.Millisecond; host.AnnouncesEvery < time.Second/2 {
			host.AnnouncesEvery = 3 * time.Second
		}
	}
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
	return AddressesIn(entries)
}

// AddressesIn keeps the entries that are IP addresses, without their prefix lengths.
func AddressesIn(entries []string) (addresses netname.Names) {
	for _, entry := range entries {
		address, _, _ := strings.Cut(strings.Trim(entry, `" `), "/")
		if netname.IsIP(address) && len(addresses) < mostAddresses {
			addresses = addresses.With(address)
		}
	}
	return addresses
}
