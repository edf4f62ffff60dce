package netname_test

import (
	"testing"

	"github.com/unseat/unseat/internal/model/netname"
)

func TestCanonical(t *testing.T) {
	for name, want := range map[string]string{
		" CP3 ": "cp3", "cp3.Example.org.": "cp3.example.org", "10.0.0.3": "10.0.0.3", "::ffff:10.0.0.3": "10.0.0.3",
		"[FD00:0:0::3]": "fd00::3", "fe80::1%eth0": "fe80::1", "": "",
	} {
		if got := netname.Canonical(name); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestURLHost(t *testing.T) {
	for url, want := range map[string]string{
		"https://[FD00::3]:2380": "fd00::3", "https://CP3:2380/": "cp3", "https://10.0.0.3": "10.0.0.3", "://": "", "": "",
	} {
		if got := netname.URLHost(url); got != want {
			t.Errorf("%q: got %q, want %q", url, got, want)
		}
	}
}

func TestNamesAreASetOfWholeNames(t *testing.T) {
	names := netname.NamesOf("cp3.example.org", "", "10.20.0.21", "CP3.example.org")
	if got := names.String(); got != "10.20.0.21, cp3.example.org" {
		t.Errorf("got %s", got)
	}
	if names.Meets([]string{"", "cp3", "10.20.0.2"}) || !names.Has("CP3.EXAMPLE.ORG.") {
		t.Errorf("%s matches a part of a name, or misses another spelling", names)
	}
	if names.With("0"); names[0] != "10.20.0.21" {
		t.Errorf("With changed its receiver to %s", names)
	}
}

func FuzzNames(f *testing.F) {
	for _, seed := range []string{"CP3.", "[::1]", "fe80::1%eth0", " "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if names := netname.NamesOf(name); names.Has(name) != (netname.Canonical(name) != "") || names.Has("") {
			t.Fatalf("the set of %q is %q", name, names)
		}
	})
}
