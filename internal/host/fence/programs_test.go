package fence

import (
	"testing"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/testing/lab/scripttest"
)

func TestTheManualListsWhatRunsAsRoot(t *testing.T) {
	for _, distribution := range distro.All {
		scripttest.Documented(t, distribution.Functions()+script)
	}
}
