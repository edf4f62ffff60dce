package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/unseat/unseat/workflows"
)

const usage = `unseat-worker carries out removals for a Temporal server.

Usage:
  unseat-worker --clusters DIR [flags]

It finds Temporal as the temporal command does: by TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE,
TEMPORAL_API_KEY and TEMPORAL_TLS_*, or by a profile in temporal.toml.

Example:
  TEMPORAL_ADDRESS=temporal.example.com:7233 unseat-worker --clusters /etc/unseat/clusters --listen 127.0.0.1:9464

Flags:
`

type flags struct {
	clusters, taskQueue, listen, profile string
	idleTimeout, stopTimeout             time.Duration
	sudoPasswordFile                     string
	version                              bool
}

func parseFlags(args []string) (f flags, err error) {
	set := pflag.NewFlagSet("unseat-worker", pflag.ContinueOnError)
	set.SortFlags = false
	set.Usage = func() { fmt.Print(usage, set.FlagUsages()) }
	set.StringVar(&f.clusters, "clusters", "", "`DIR`/NAME.yaml is the inventory of cluster NAME")
	set.StringVar(&f.taskQueue, "task-queue", workflows.TaskQueue, "the task `queue` to poll")
	set.StringVar(&f.listen, "listen", "",
		"serve /healthz, /readyz and /metrics at this `address`, such as 127.0.0.1:9464")
	set.StringVar(&f.profile, "profile", "", "the `name` of a profile in temporal.toml")
	set.StringVar(&f.sudoPasswordFile, "sudo-password-file", "",
		"give sudo the password in this `FILE`, where an inventory names no sudoPasswordFile")
	set.DurationVar(&f.idleTimeout, "idle-timeout", time.Minute, "close an SSH connection that is unused for this long")
	set.DurationVar(&f.stopTimeout, "stop-timeout", 20*time.Second, "on SIGTERM, let running steps finish for this long")
	set.BoolVar(&f.version, "version", false, "print the version")
	switch err := set.Parse(args); {
	case err != nil, f.version:
		return f, err
	case set.NArg() > 0:
		return f, fmt.Errorf("unexpected argument %q", set.Arg(0))
	case f.clusters == "":
		return f, errors.New("--clusters is required")
	case f.taskQueue == "":
		return f, errors.New("--task-queue cannot be empty")
	case f.idleTimeout <= 0 || f.stopTimeout < 0:
		return f, errors.New("--idle-timeout must be positive, and --stop-timeout cannot be negative")
	}
	return f, nil
}
