//go:build linux

package main

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
	"sync"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// managedMark is in the environment of each process that k0s starts.
const managedMark = "_K0S_MANAGED=yes"

// controller is one run of `k0s controller`.
type controller struct {
	options
	guest.Bootstrap
	memberName, peerAddress string
	// electionTimeout is empty unless the configuration sets it.
	electionTimeout string
}

func runController(ctx context.Context, o options) error {
	c := controller{options: o}
	if err := errors.Join(c.load(), c.makeOwnFiles()); err != nil {
		return err
	}
	status, err := markRunning()
	if err != nil {
		return err
	}
	defer status.Close()
	if c.enableWorker {
		if err := c.writeDirectKubeconfig(); err != nil {
			return err
		}
	}
	member, err := dialMember(*k0sMemberKeys(c.pki(".")))
	if err != nil {
		return err
	}
	defer member.Close()

	// The Kubernetes components have nothing to save, and would take up to a minute to end their watches.
	var components sync.WaitGroup
	defer components.Wait()
	components.Go(func() { supervise(ctx, 5*time.Second, c.etcdArgs, managedMark) })
	for _, args := range c.controlPlane().Commands() {
		components.Go(func() { supervise(ctx, time.Millisecond, func() []string { return args }, managedMark) })
	}
	if c.enableWorker {
		components.Go(func() {
			supervise(ctx, time.Millisecond, func() []string {
				return c.kubeletArgs(directKubeconfig, "--node-labels=node.k0sproject.io/role=control-plane")
			}, managedMark, memberVariable+"="+c.pki("."))
		})
	}
	return keep(ctx, c.pki("admin.conf"), func(ctx context.Context, api *apiClient) error {
		return c.keepObjects(ctx, api, member)
	})
}

func runWorker(ctx context.Context, o options) error {
	status, err := markRunning()
	if err != nil {
		return err
	}
	defer status.Close()
	supervise(ctx, time.Millisecond, func() []string { return o.kubeletArgs(o.kubeletKubeconfig()) }, managedMark)
	return nil
}

func (c *controller) load() error {
	text, err := os.ReadFile(c.config)
	if err != nil {
		return err
	}
	var config struct {
		Spec struct {
			Storage struct {
				Etcd struct {
					PeerAddress string
					ExtraArgs   map[string]string
				}
			}
		}
	}
	if err := yaml.Unmarshal(text, &config); err != nil {
		return err
	}
	etcd := config.Spec.Storage.Etcd
	c.peerAddress, c.memberName = etcd.PeerAddress, etcd.ExtraArgs["name"]
	c.electionTimeout = etcd.ExtraArgs["election-timeout"]
	if c.memberName == "" {
		c.memberName = hostname()
	}
	c.Bootstrap, err = guest.Load[guest.Bootstrap](guest.BootstrapFile)
	if peers := etcd.ExtraArgs["initial-cluster"]; peers != "" {
		c.EtcdFlags = []string{
			"--initial-cluster=" + peers, "--initial-cluster-state=" + etcd.ExtraArgs["initial-cluster-state"],
		}
	}
	return err
}

func (o options) pki(name string) string {
	return filepath.Join(o.dataDir, "pki", name)
}

// supervise keeps a component running, with k0s's pause of five seconds after an exit.
func supervise(ctx context.Context, grace time.Duration, args func() []string, env ...string) {
	output, err := guest.OpenLog(guest.ProgramOf(args()[0]))
	if err != nil {
		log.Fatal(err)
	}
	defer output.Close()
	// Memory is cheaper than the CPU that collecting it takes during start-up.
	env = append(env, "GOGC=400")
	guest.Process{Args: args, Env: env, Log: output, Respawn: 5 * time.Second, Grace: grace}.Supervise(ctx)
}
