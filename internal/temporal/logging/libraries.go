package logging

import (
	"github.com/go-logr/logr/funcr"
	"go.uber.org/zap"
	"go.uber.org/zap/zapgrpc"
	"google.golang.org/grpc/grpclog"
	"k8s.io/klog/v2"
)

// CaptureLibraries sends to logger what libraries would print by themselves.
func CaptureLibraries(logger *zap.Logger) {
	zap.RedirectStdLog(logger)
	grpclog.SetLoggerV2(zapgrpc.NewLogger(logger.Named("grpc").WithOptions(zap.IncreaseLevel(zap.ErrorLevel))))
	kubernetes := logger.Named("kubernetes")
	klog.SetLogger(funcr.New(func(_, entry string) { kubernetes.Info(entry) }, funcr.Options{}))
}
