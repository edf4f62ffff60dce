package distro

import (
	"strings"
	"testing"

	"github.com/unseat/unseat/internal/testing/lab/scripttest"
)

func TestTheManualListsWhatRunsAsRoot(t *testing.T) {
	scripttest.Documented(t, strings.Join([]string{FactsScript(), PodsScript, ResolveScript, HoldsScript,
		ClientsScript, ProxySocketsScript, FailoverScript, microK8sBackup}, "\n"))
}
