//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/unseat/unseat/internal/testing/lab"
)

// demo removes the etcd leader, kills the removal half-way, and runs the same command again.
func demo(l *lab.Lab) error {
	leader, err := l.Leader()
	if err != nil {
		return err
	}
	members := []string{"members", "-c", "k0sctl.yaml"}
	remove := []string{"remove", leader.Name(), "-c", "k0sctl.yaml", "--yes"}

	if err := unseat(l, "Who is in the cluster?", members).Run(); err != nil {
		return err
	}
	first := unseat(l, "Remove "+leader.Name()+", which leads etcd. This run will be killed half-way.", remove)
	if err := killAtStop(first, leader); err != nil {
		return err
	}
	if err := unseat(l, "The same command resumes the same run.", remove).Run(); err != nil {
		return err
	}
	if err := unseat(l, "Who is left?", members).Run(); err != nil {
		return err
	}

	left, err := l.Members()
	if slices.ContainsFunc(left, func(m *etcdserverpb.Member) bool { return m.ID == leader.MemberID() }) {
		return fmt.Errorf("%s is still a member", leader.Name())
	}
	return err
}

// unseat shows a command as a person would type it, and returns it ready to run.
func unseat(l *lab.Lab, comment string, args []string) *exec.Cmd {
	fmt.Printf("\n# %s\n$ unseat %s\n", comment, strings.Join(args, " "))
	cmd := l.Command("unseat", args...)
	cmd.Env = append(cmd.Env, terminalSettings()...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	return cmd
}

// killAtStop runs a removal, and kills it at the moment when it tells the target's service to stop.
func killAtStop(removal *exec.Cmd, target *lab.Host) error {
	hold, err := target.Hold("systemctl stop")
	if err != nil {
		return err
	}
	if err := removal.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- removal.Wait() }()
	err = lab.Await("the removal to stop "+target.Name(), func(context.Context) error {
		if len(exited) == 0 && !hold.Reached() {
			return errors.New("it has not")
		}
		return nil
	})
	if len(exited) > 0 {
		return errors.Join(errors.New("the removal ended before it could be killed"), <-exited)
	}
	err = errors.Join(err, removal.Process.Kill())
	<-exited
	fmt.Printf("\n\n$ kill -9 %d\n", removal.Process.Pid)
	return errors.Join(err, hold.Release())
}
