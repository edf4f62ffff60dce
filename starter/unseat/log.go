package main

import (
	"os"
	"sync/atomic"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/unseat/unseat/internal/temporal/logging"
)

// newLogger returns the one logger, and sends to it what libraries would print by themselves.
func newLogger(verbose bool, file *logFile) *zap.Logger {
	encoding := zap.NewProductionEncoderConfig()
	encoding.EncodeTime = zapcore.ISO8601TimeEncoder
	core := zapcore.NewCore(zapcore.NewJSONEncoder(encoding), zapcore.AddSync(file), zap.InfoLevel)
	if verbose {
		core = zapcore.NewTee(core, zapcore.NewCore(zapcore.NewConsoleEncoder(encoding), zapcore.Lock(os.Stderr),
			zap.InfoLevel))
	}
	logger := zap.New(core, zap.ErrorOutput(zapcore.AddSync(file)))

	logging.CaptureLibraries(logger)
	return logger
}

// logFile drops all that is written until it is opened. Only a command that runs a worker keeps a log.
type logFile struct {
	file atomic.Pointer[os.File]
}

func (l *logFile) open(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	l.file.Store(file)
	return err
}

func (l *logFile) Write(entry []byte) (int, error) {
	if file := l.file.Load(); file != nil {
		return file.Write(entry)
	}
	return len(entry), nil
}
