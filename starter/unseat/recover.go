package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) recoverCommand() *cobra.Command {
	r := removal{app: a}
	command := &cobra.Command{
		Use:   "recover HOST...",
		Short: "Win back a lost quorum; run it again to resume",
		Long: `Show the plan, ask, and win back a lost quorum. The HOSTs are the controllers that are lost for good.

It checks that nothing less will do, and finds the survivor with the newest data. Then it stops all
survivors, keeps a copy of their data, and starts them as a new membership with that data. Writes
that no survivor has received are lost.

If it is interrupted, the same command resumes it. Ctrl-C puts the survivors back, until their data
has been replaced. On RKE2, k3s, MicroK8s and OpenShift it prints the distribution's own procedure.`,
		Example: `  unseat recover cp2 cp3 -c k0sctl.yaml
  unseat recover cp2 cp3 --dry-run
  unseat recover --from-backup backups/etcd-8e9e05c52164694d-20260101T120000.000Z.db`,
		Args: func(_ *cobra.Command, lost []string) error {
			r.request.Lost, r.request.Recover = lost, true
			return nil
		},
		ValidArgsFunction: a.completeHost,
		RunE:              r.runOrPlan,
	}
	r.someFlags(command, "yes", "dry-run", "require-approval", "approval-timeout")
	const usage = "restore this snapshot, since no survivor has usable data: " +
		"a `FILE` on this machine, or one that 'unseat backup --list' shows"
	command.Flags().Func("from-backup", usage, func(file string) (err error) {
		// A script's unset variable must not turn a restore into another recovery.
		if r.request.FromBackup = file; strings.TrimSpace(file) == "" {
			return errors.New("FILE is blank")
		}
		if _, missing := os.Stat(file); missing == nil {
			r.request.FromBackup, err = filepath.Abs(file) // the run may be resumed from another folder
		}
		return err
	})
	return command
}
