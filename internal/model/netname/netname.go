package netname

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Canonical returns the one spelling under which a name or an address is compared.
func Canonical(name string) string {
	name = strings.TrimSpace(name)
	if ip, err := netip.ParseAddr(strings.Trim(name, "[]")); err == nil {
		return ip.Unmap().WithZone("").String()
	}
	return strings.TrimSuffix(strings.ToLower(name), ".")
}

// IsIP tells an address from a name.
func IsIP(name string) bool {
	_, err := netip.ParseAddr(Canonical(name))
	return err == nil
}

// IsLoopback reports whether a name or an address leads each host to itself.
func IsLoopback(name string) bool {
	ip, _ := netip.ParseAddr(Canonical(name))
	return Canonical(name) == "localhost" || ip.IsLoopback()
}

// URLHost returns the canonical host of a URL, or nothing.
func URLHost(rawURL string) string {
	parsed, err := url.Parse(strings.TrimSpace(rawURL))
	if err != nil {
		return ""
	}
	return Canonical(parsed.Hostname())
}

// Names is a sorted set of canonical names or addresses. It never holds the empty name, so that
// two things without a name have nothing in common.
type Names []string

// NamesOf makes a set.
func NamesOf(names ...string) Names { return Names(nil).With(names...) }

// With returns the union of the set and more.
func (n Names) With(more ...string) Names {
	union := slices.Clone(n)
	for _, name := range more {
		if name = Canonical(name); name != "" {
			union = append(union, name)
		}
	}
	slices.Sort(union)
	return slices.Compact(union)
}

// Has reports whether the set holds name in any spelling.
func (n Names) Has(name string) bool { return slices.Contains(n, Canonical(name)) }

// Meets reports whether the set holds any of names.
func (n Names) Meets(names []string) bool { return slices.ContainsFunc(names, n.Has) }

// String joins the names with commas.
func (n Names) String() string { return strings.Join(n, ", ") }
