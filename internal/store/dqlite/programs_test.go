package dqlite

import (
	"testing"

	"github.com/unseat/unseat/internal/testing/lab/scripttest"
)

func TestTheManualListsWhatRunsAsRoot(t *testing.T) {
	scripttest.Documented(t, script)
}
