package distro

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/model/netname"
)

// mostAddresses bounds what one host can add to a history.
const mostAddresses = 64

// sharedDevices carry addresses that every node of a cluster has, and that so identify none.
var sharedDevices = []string{"lo", "kube-ipvs0", "nodelocaldns", "docker0", "dummyvip0"}

// readAddresses reads `ip -o addr`. An address floats if it was added beside a device's own, as
// keepalived and kube-vip add theirs: as a secondary, as a lone IPv4 address, as an IPv6 address
// that is neither checked nor preferred, or on a device of VRRP's.
func readAddresses(text string) (all, floating netname.Names) {
	hasIPv4 := map[string]bool{}
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < 4 || slices.Contains(sharedDevices, fields[1]) || len(all) == mostAddresses {
			continue
		}
		device := fields[1]
		written, length, _ := strings.Cut(fields[3], "/")
		address, err := netip.ParseAddr(written)
		if err != nil || !address.IsGlobalUnicast() {
			continue
		}
		all = all.With(written)
		has := func(flag string) bool { return slices.Contains(fields, flag) }
		loneIPv4 := address.Is4() && length == "32" && hasIPv4[device]
		uncheckedIPv6 := has("nodad") && has("deprecated")
		if has("secondary") || loneIPv4 || uncheckedIPv6 || strings.HasPrefix(device, "vrrp") {
			floating = floating.With(written)
		}
		hasIPv4[device] = hasIPv4[device] || address.Is4()
	}
	return all, floating
}
