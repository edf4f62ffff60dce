//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// installController writes and enables the unit, with the flags that it was given.
func installController(o options) error {
	if err := (&controller{options: o}).load(); err != nil {
		return err
	}
	args := slices.DeleteFunc(slices.Clone(os.Args[2:]), func(arg string) bool { return arg == "--force" })
	const unit = "k0scontroller.service"
	err := os.WriteFile(filepath.Join(guest.UnitDir, unit), []byte(guest.K0sUnit(args)), 0o644)
	return errors.Join(err, systemctl("daemon-reload"), systemctl("enable", unit))
}

// makeOwnFiles stands for the first start of a controller that has only the cluster's keys.
func (o options) makeOwnFiles() error {
	if _, err := os.Stat(o.pki("admin.conf")); err == nil {
		return nil
	}
	for name := range strings.FieldsSeq("ca.crt ca.key sa.key sa.pub etcd/ca.crt etcd/ca.key") {
		if _, err := os.Stat(o.pki(name)); err != nil {
			return fmt.Errorf("k0s would found a cluster of its own: %w", err)
		}
	}
	return exec.Command("cp", "-a", guest.FirstStartDir+"/.", o.dataDir).Run()
}
