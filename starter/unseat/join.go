package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/unseat/unseat/internal/model/op"
)

func (a *app) joinCommand() *cobra.Command {
	r := removal{app: a}
	command := &cobra.Command{
		Use:   "join NEW",
		Short: "Make a blank host a controller like the others; run it again to resume",
		Long: `Show the plan, ask, and make a blank host a controller like the others. NEW is a host in the inventory,
or [user@]address[:port], which is reached with a controller's login.

It enters etcd as a learner, and votes once it has caught up. If the join fails or is cancelled, the
member is removed and the host is blank again. If it is interrupted, the same command resumes it.`,
		Example: `  unseat join 192.0.2.4 -c k0sctl.yaml
  unseat join cp3 --reset`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the NEW host")
			}
			return optional("NEW", &r.request.New)(command, args)
		},
		ValidArgsFunction: a.completeHost,
		RunE:              r.runOrPlan,
	}
	r.someFlags(command,
		"yes", "dry-run", "join-timeout", "reset", "require-approval", "approval-timeout", "update-inventory")
	command.Flags().Lookup("reset").Usage = "consent to wiping what NEW still has from its time as a member"
	return command
}

// someFlags gives a command those of a replacement's flags that apply to it.
func (r *removal) someFlags(command *cobra.Command, names ...string) {
	all := pflag.NewFlagSet("", pflag.ContinueOnError)
	r.joinFlags(all)
	command.Flags().SortFlags = false
	all.VisitAll(func(flag *pflag.Flag) {
		if slices.Contains(names, flag.Name) {
			command.Flags().AddFlag(flag)
		}
	})
}

func (a *app) replaceCommand() *cobra.Command {
	r := removal{app: a}
	command := &cobra.Command{
		Use:   "replace OLD [NEW]",
		Short: "Put a new controller in the place of an old one; run it again to resume",
		Long: `Show the plan, ask, join NEW like OLD, and remove OLD. NEW is a host in the inventory, or
[user@]address[:port], which is reached with OLD's login. It takes the flags of remove.

A healthy OLD goes only once NEW votes and serves the API. A dead one goes first. With no NEW, the same
machine is removed, wiped and joined again; if it has been re-imaged, give --member-id.

If it is interrupted, the same command resumes it. Ctrl-C undoes the part that is under way.`,
		Example: `  unseat replace cp3 192.0.2.4 -c k0sctl.yaml
  unseat replace cp3 ops@192.0.2.4:2222 --gone
  unseat replace cp3 --member-id 8e9e05c52164694d`,
		Args: func(command *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) > 2 {
				return errors.New("name the OLD host and the NEW one, or one host that is to join again")
			}
			err := cmp.Or(checkRepointFlag(command, args),
				oneHost(&r.request)(command, args[:1]), optional("NEW", &r.request.New)(command, args[1:]))
			r.request = r.request.AsReplacement()
			return err
		},
		ValidArgsFunction: a.completeHost,
		RunE:              r.runOrPlan,
	}
	r.joinFlags(command.Flags())
	for _, name := range []string{"machine", "machine-set", "release"} {
		cobra.CheckErr(command.Flags().MarkHidden(name))
	}
	return command
}

func (r *removal) joinFlags(flags *pflag.FlagSet) {
	r.runFlags(flags)
	flags.DurationVar((*time.Duration)(&r.request.JoinTimeout), "join-timeout", 0,
		fmt.Sprintf("how long NEW has to vote, and then to be ready (default %s)", op.DefaultJoinTimeout))
}
