// Package distrotest tests a distribution's reader on made-up output of the facts script.
package distrotest

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/model/hostinfo"
)

// Password stands for a secret in a host's files. No facts and no error may hold it.
const Password = "hunter2"

// broken is a file that is not YAML, with a secret.
const broken = "token: [" + Password

// Printed returns what the facts script prints on a host named CP3 with these items. Later sets win.
func Printed(sets ...distro.Items) []byte {
	all := distro.Items{"hostname": "CP3\n", "end": ""}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	var output []byte
	for name, text := range all {
		output = fmt.Appendf(output, "\x00%s\x00%s", name, text)
	}
	return output
}

// Process returns the line that the facts script prints for a running process.
func Process(args ...string) string { return strings.Join(args, "\x1f") + "\x1f\n" }

// Host is the items of a usual host of a distribution.
type Host struct {
	Distribution distro.Distribution
	Items        distro.Items
}

// Case is one thing to check on a host with some items changed.
type Case struct {
	Name    string
	Changes distro.Items
	Field   func(distro.Reading) any
	Want    any
}

func (h Host) printed(changes distro.Items) []byte {
	return Printed(distro.Items{"distribution": h.Distribution.Name}, h.Items, changes)
}

func (h Host) read(output []byte) (distro.Reading, error) {
	return distro.ReadFacts([]distro.Distribution{h.Distribution}, output)
}

// Check runs each case as a subtest.
func (h Host) Check(t *testing.T, cases []Case) {
	t.Helper()
	for _, test := range cases {
		t.Run(test.Name, func(t *testing.T) {
			reading, err := h.read(h.printed(test.Changes))
			if err != nil {
				t.Fatal(err)
			}
			if got := test.Field(reading); !reflect.DeepEqual(got, test.Want) {
				t.Errorf("got %v, want %v", got, test.Want)
			}
			if stored, _ := json.Marshal(reading.Host); strings.Contains(string(stored), Password) {
				t.Errorf("the facts hold a secret: %s", stored)
			}
		})
	}
}

// CheckBroken checks that a broken item is a fault that names the file, and that the facts quote nothing of it.
func (h Host) CheckBroken(t *testing.T, item, file string) {
	t.Helper()
	h.Check(t, []Case{{Name: item, Changes: distro.Items{item: broken}, Want: true, Field: func(r distro.Reading) any {
		return r.Host.Has(hostinfo.BrokenConfiguration) && strings.Contains(r.Host.Faults[0].Detail, file)
	}}})
}

// Fuzz checks that no output gives facts that make no sense.
func (h Host) Fuzz(f *testing.F) {
	f.Add(h.printed(nil))
	f.Fuzz(func(t *testing.T, output []byte) {
		reading, err := h.read(output)
		if err == nil && (reading.Host.Hostname == "" || reading.Host.Worker && reading.Member.Address != "") {
			t.Errorf("the facts make no sense: %+v", reading)
		}
	})
}

// Fields that many cases check.
var (
	NodeName     = func(r distro.Reading) any { return r.Host.NodeName }
	Storage      = func(r distro.Reading) any { return r.Host.Storage }
	EtcdRunning  = func(r distro.Reading) any { return r.Host.EtcdRunning }
	Unsupported  = func(r distro.Reading) any { return r.Host.Unsupported }
	BetterData   = func(r distro.Reading) any { return r.Better.DataDir }
	BetterWALDir = func(r distro.Reading) any { return r.Better.WALDir }
	Wipe         = func(r distro.Reading) any {
		return r.Host.Wipe.Program + ": " + strings.Join(r.Host.WipedPaths(), ", ")
	}
	Role = func(r distro.Reading) any {
		return fmt.Sprintf("worker %t, member %t, API %t", r.Host.Worker, r.Member.Address != "", r.API != nil)
	}
)
