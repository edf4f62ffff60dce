//go:build lab

package e2e

import (
	"testing"

	"github.com/unseat/unseat/internal/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }
