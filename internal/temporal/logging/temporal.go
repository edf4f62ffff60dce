// Package logging puts zap behind the loggers that our libraries expect.
package logging

import (
	"go.temporal.io/sdk/log"
	"go.uber.org/zap"
)

// Temporal adapts logger to the Temporal SDK. Key-value pairs become zap fields.
func Temporal(logger *zap.Logger) log.Logger {
	return temporalLogger{logger.WithOptions(zap.AddCallerSkip(1)).Sugar()}
}

type temporalLogger struct{ sugar *zap.SugaredLogger }

func (l temporalLogger) Debug(msg string, keyvals ...any) { l.sugar.Debugw(msg, keyvals...) }
func (l temporalLogger) Info(msg string, keyvals ...any)  { l.sugar.Infow(msg, keyvals...) }
func (l temporalLogger) Warn(msg string, keyvals ...any)  { l.sugar.Warnw(msg, keyvals...) }
func (l temporalLogger) Error(msg string, keyvals ...any) { l.sugar.Errorw(msg, keyvals...) }

// With implements [log.WithLogger].
func (l temporalLogger) With(keyvals ...any) log.Logger {
	return temporalLogger{l.sugar.With(keyvals...)}
}

// WithCallerSkip implements [log.WithSkipCallers], so that a line names its author and not the SDK's wrapper.
func (l temporalLogger) WithCallerSkip(depth int) log.Logger {
	return temporalLogger{l.sugar.WithOptions(zap.AddCallerSkip(depth))}
}
