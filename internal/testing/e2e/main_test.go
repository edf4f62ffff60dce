//go:build lab

package e2e

import (
	"testing"

	"github.com/unseat/unseat/internal/testing/lab"
)

func TestMain(m *testing.M) { lab.Main(m) }
