package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unseat/unseat/internal/model/op"
	"github.com/unseat/unseat/internal/model/raft"
)

// requestFlags gives each field of a request its flag, but for dryRun, which plan implies.
func requestFlags(flags *pflag.FlagSet, r *op.Request) {
	flags.SortFlags = false
	memberIDFlag(flags, r)
	flags.BoolVar(&r.Gone, "gone", false, "the host is dead for good: neither stop it nor wait for it")
	flags.BoolVar(&r.Reset, "reset", false,
		"wipe the distribution's data from the host afterwards, and delete its Machine if it has one")
	addRepointFlag(flags, &r.Repoint)
	flags.BoolVar(&r.UpdateInventory, "update-inventory", false,
		"write the change of hosts into the inventory, and bring the controllers' sans in line with it")
	flags.StringArrayVar(&r.Machines, "machine", nil,
		"in place of HOST, the Machine `NAMESPACE/NAME`, which has no node; repeatable")
	const setUsage = "in place of HOST, those Machines of the MachineSet `NAMESPACE/NAME` that never had an instance"
	flags.Func("machine-set", setUsage, func(name string) error {
		if r.MachineSet != "" {
			return errors.New("give one MachineSet")
		}
		r.MachineSet = name
		return nil
	})
	flags.BoolVar(&r.Release, "release", false,
		"consent to dropping the finalizer of a Machine that never had an instance; a VM could leak")
	flags.BoolVar(&r.AllowSingle, "allow-single", false, "consent to ending on one voter")
	flags.BoolVar(&r.AllowDegraded, "allow-degraded", false,
		"consent to removing a live voter while another is down; quorum must still survive")
	flags.BoolVar(&r.Replan, "replan", false, "start over for the same member if the membership changes")
	flags.BoolVar(&r.RequireApproval, "require-approval", false, "wait for 'unseat approve' before changing anything")
	flags.DurationVar((*time.Duration)(&r.ApprovalTimeout), "approval-timeout", 0,
		fmt.Sprintf("how long to wait for the approval (default %s)", op.DefaultApprovalTimeout))
	flags.BoolVar(&r.NoBackup, "no-backup", false, "take no etcd snapshot first")
	flags.DurationVar((*time.Duration)(&r.DrainTimeout), "drain-timeout", 0,
		fmt.Sprintf("how long the drain may take, and the deletion of a Machine (default %s)", op.DefaultDrainTimeout))
	flags.BoolVar(&r.DeleteEmptydirData, "delete-emptydir-data", false,
		"consent to evicting pods whose emptyDir data will be lost")
	flags.BoolVar(&r.DeleteUnmanagedPods, "delete-unmanaged-pods", false,
		"consent to evicting pods that no controller will replace")
}

func memberIDFlag(flags *pflag.FlagSet, r *op.Request) {
	const usage = "the etcd member's `ID` in hex; no other is touched, whatever HOST has come to mean; " +
		"with several hosts, once for each member"
	// An empty value is an error: a script's unset variable must not drop the pin.
	flags.Func("member-id", usage, func(text string) error {
		id, err := raft.ParseID(text)
		*r = r.Pinning(id)
		return err
	})
}

// oneHost takes HOST into a request. It may be left out for --member-id.
func oneHost(r *op.Request) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if err := optional("HOST", &r.Host)(command, args); err != nil {
			return err
		}
		if len(r.MemberIDs) > 1 {
			return errors.New("give one --member-id for one HOST")
		}
		if len(r.MemberIDs) == 1 {
			r.MemberID, r.MemberIDs = r.MemberIDs[0], nil
		}
		if r.Host == "" && r.MemberID == 0 && !r.OfMachines() {
			return errors.New("name a HOST, or give --member-id")
		}
		return nil
	}
}

// anyHosts is oneHost, but makes a batch of several.
func anyHosts(r *op.Request) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < 2 {
			return oneHost(r)(command, args)
		}
		r.Hosts = args
		return checkRepointFlag(command, args)
	}
}

// optional takes at most one argument. A blank one is an error, and never means "any".
func optional(name string, into *string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch len(args) {
		case 0:
			return nil
		case 1:
			if *into = strings.TrimSpace(args[0]); *into == "" {
				return fmt.Errorf("%s is blank", name)
			}
			return nil
		}
		return fmt.Errorf("give one %s, not %d", name, len(args))
	}
}

func noArguments(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no argument, and got %q", command.Name(), args[0])
	}
	return nil
}
