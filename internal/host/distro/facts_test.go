package distro_test

import (
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/distro/distrotest"
)

func TestAHostWithNoKubernetes(t *testing.T) {
	reading, err := distro.ReadFacts(nil, distrotest.Printed())
	if got := distrotest.Role(reading); err != nil || got != "worker false, member false, API false" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestOutputThatIsNotWhole(t *testing.T) {
	for _, output := range []string{
		"\x00hostname\x00cp3\x00distribution\x00k0s",
		"'sh' is not recognized as an internal or external command\r\n",
	} {
		_, err := distro.ReadFacts(nil, []byte(output))
		if err == nil || !strings.Contains(err.Error(), "its facts were cut short") {
			t.Errorf("%q gave the error %v", output, err)
		}
	}
}
