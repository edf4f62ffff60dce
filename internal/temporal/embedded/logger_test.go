package embedded

import (
	"testing"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"
)

func TestServerLoggerIsQuietAndNeverExits(t *testing.T) {
	for level, want := range map[zapcore.Level]int{
		zap.DebugLevel: 4, zap.InfoLevel: 2, zap.WarnLevel: 2, zap.FatalLevel: 1,
	} {
		core, logs := observer.New(level)
		logger := serverLogger(zap.New(core), func(error) {})
		logger.Info("info")
		logger.Warn("warn")
		logger.Error("error")
		logger.Fatal("fatal")
		if logs.Len() != want {
			t.Errorf("at level %s, %d lines were logged, want %d", level, logs.Len(), want)
		}
	}
}
