package embedded

import (
	"go.temporal.io/server/common/log"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

// serverLogger passes on the server's errors, and the rest only when debugging:
// a healthy start and stop make over a hundred lines and a warning. The listener hears each error.
func serverLogger(logger *zap.Logger, listener errorListener) log.Logger {
	logger = logger.Named("temporal").WithOptions(zap.WithFatalHook(carryOn{}))
	if level := logger.Level(); level == zap.InfoLevel || level == zap.WarnLevel {
		logger = logger.WithOptions(zap.IncreaseLevel(zap.ErrorLevel))
	}
	heard := zap.WrapCore(func(core zapcore.Core) zapcore.Core { return zapcore.NewTee(core, listener) })
	return log.NewZapLogger(logger.WithOptions(heard))
}

// carryOn keeps a fatal line from ending the process.
type carryOn struct{}

func (carryOn) OnWrite(*zapcore.CheckedEntry, []zapcore.Field) {}
