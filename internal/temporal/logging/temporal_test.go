package logging

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.temporal.io/sdk/log"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"
)

func TestTemporalKeepsLevelFieldsAndCaller(t *testing.T) {
	core, logs := observer.New(zap.DebugLevel)
	root := Temporal(zap.New(core, zap.AddCaller()))
	prod := log.With(root, "cluster", "prod")

	prod.Debug("debug")
	prod.Info("info", "attempt", 2)
	prod.Warn("warn", "error", errors.New("no route"))
	func() { log.Skip(root, 1).Error("error") }()

	type line struct {
		Level, Message, File string
		Fields               map[string]any
	}
	var got []line
	for _, e := range logs.All() {
		got = append(got, line{e.Level.String(), e.Message, filepath.Base(e.Caller.File), e.ContextMap()})
	}
	want := []line{
		{"debug", "debug", "temporal_test.go", map[string]any{"cluster": "prod"}},
		{"info", "info", "temporal_test.go", map[string]any{"cluster": "prod", "attempt": int64(2)}},
		{"warn", "warn", "temporal_test.go", map[string]any{"cluster": "prod", "error": "no route"}},
		{"error", "error", "temporal_test.go", map[string]any{}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("logged lines (-want +got):\n%s", diff)
	}
}
