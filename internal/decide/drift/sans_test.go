package drift_test

import (
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/decide/drift"
	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
)

func TestTheListBecomesWhatK0sctlWouldWrite(t *testing.T) {
	// A capital is the private address of the controller with that small letter.
	for name, c := range map[string]struct{ pinned, has, staying, dropped, want string }{
		"a host goes":                  {"", "a b c", "a c", "b", "a c"},
		"with its private address":     {"", "a A b B", "aA", "b B", "a A"},
		"a name of the cluster stays":  {"lb", "lb a b", "a", "b", "lb a"},
		"the inventory pins the host":  {"b", "b a", "a", "b", ""},
		"nothing differs":              {"", "a b", "a b", "c", ""},
		"a host comes last":            {"", "a b", "a b cC", "", "a b c C"},
		"it takes the place of one":    {"", "a b c", "a c d", "b", "a c d"},
		"it is listed between others":  {"lb", "lb a A c C", "aA bB cC", "", "lb a A b B c C"},
		"it is listed before a pinned": {"c", "c a", "a b c", "", "c a b"},
	} {
		change := drift.Change{
			Installer: hostinfo.Installer{Name: hostinfo.K0sctl, HasConfig: true, SANs: strings.Fields(c.pinned)},
			Dropped:   netname.NamesOf(strings.Fields(spelt(c.dropped))...),
		}
		for _, letters := range strings.Fields(c.staying) {
			host := hostinfo.Host{Key: letters}
			host.Listing.Address, host.Listing.PrivateAddress = letters[:1], spelt(letters[1:])
			host.SANs = &hostinfo.SANs{Names: strings.Fields(spelt(c.has)), Generated: true}
			change.Staying = append(change.Staying, host)
		}
		changes := change.SANs()
		if len(changes) != len(change.Staying) && c.want != "" {
			t.Errorf("%s: the changes are %v", name, changes)
		}
		for _, each := range changes {
			if got := strings.Join(each.To, " "); got != spelt(c.want) {
				t.Errorf("%s: %s gets %q, want %q", name, each.Key, got, spelt(c.want))
			}
		}
	}
}

var spelt = strings.NewReplacer("A", "a.private", "B", "b.private", "C", "c.private").Replace
