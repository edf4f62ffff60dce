//go:build linux

// Command lab-distro stands in for a distribution's programs on a lab host, going by the name under
// which it is called. It runs the real etcd and Kubernetes control plane, and keeps the objects that
// the distribution keeps. k0s is written out here; the others are described by a [guest.StandIn].
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

const (
	version = "v1.34.3+k0s.0"
	runDir  = "/run/k0s"
)

// options are the flags of k0s that the stand-in understands.
type options struct {
	config, dataDir, kubeletRootDir, kubeletExtraArgs string
	enableWorker                                      bool
}

func main() {
	guest.RequireHost()
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	run := k0s
	if standIn, err := guest.Load[guest.StandIn](guest.StandInFile(os.Args[0])); err == nil {
		run = func(ctx context.Context) error { return play(ctx, standIn) }
	} else if filepath.Base(os.Args[0]) == "kubelet" {
		run = runK0sKubelet
	}
	if err := run(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func k0s(ctx context.Context) error {
	if err := guest.Announce(); err != nil {
		return err
	}
	var o options
	flags := pflag.NewFlagSet("k0s", pflag.ContinueOnError)
	flags.StringVarP(&o.config, "config", "c", "/etc/k0s/k0s.yaml", "")
	flags.StringVar(&o.dataDir, "data-dir", "/var/lib/k0s", "")
	flags.StringVar(&o.kubeletRootDir, "kubelet-root-dir", "", "")
	flags.StringVar(&o.kubeletExtraArgs, "kubelet-extra-args", "", "")
	flags.BoolVar(&o.enableWorker, "enable-worker", false, "")
	flags.Bool("force", false, "")
	flags.String("token-file", "", "")
	flags.String("cri-socket", "", "")
	if err := flags.Parse(os.Args[1:]); err != nil {
		return err
	}
	if o.kubeletRootDir == "" {
		o.kubeletRootDir = filepath.Join(o.dataDir, "kubelet")
	}

	switch command := strings.Join(flags.Args(), " "); command {
	case "controller":
		return runController(ctx, o)
	case "worker":
		return runWorker(ctx, o)
	case "install controller":
		return installController(o)
	case "stop":
		return stopService()
	case "reset":
		return reset(o)
	case "version":
		fmt.Println(version)
		return nil
	case "":
		return errors.New("the lab's k0s has controller, worker, install controller, stop, reset and version")
	default:
		return fmt.Errorf("unknown command %q for \"k0s\"", command)
	}
}

// nodeName is the kubelet's --hostname-override, else the host name, in lower case.
func (o options) nodeName() string {
	for arg := range strings.FieldsSeq(o.kubeletExtraArgs) {
		if name, ok := strings.CutPrefix(arg, "--hostname-override="); ok {
			return strings.ToLower(name)
		}
	}
	return strings.ToLower(hostname())
}

func hostname() string {
	name, _ := os.Hostname() // uname cannot fail
	return name
}
