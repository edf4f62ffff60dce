//go:build linux

package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/unseat/unseat/internal/lab/guest"
)

// play acts out a stand-in's description.
func play(ctx context.Context, standIn guest.StandIn) error {
	if err := guest.Announce(); err != nil {
		return err
	}
	if standIn.Script != "" {
		return syscall.Exec("/bin/sh", append([]string{"sh", "-c", standIn.Script}, os.Args...), os.Environ())
	}
	var parts sync.WaitGroup
	defer parts.Wait()
	for _, args := range standIn.Children {
		grace := 5 * time.Second
		if guest.ProgramOf(args[0]) == "kube-apiserver" {
			grace = time.Millisecond // it has nothing to save, and would wait for its watches
		}
		parts.Go(func() { supervise(ctx, grace, func() []string { return args }) })
	}
	for _, args := range standIn.StaticPods {
		parts.Go(func() { keepStaticPod(ctx, args) })
	}
	if standIn.Kubelet != nil {
		if err := (&kubelet{Kubelet: *standIn.Kubelet}).run(ctx); err != nil {
			log.Fatal(err)
		}
	}
	<-ctx.Done()
	return nil
}

// keepStaticPod starts a program whenever it does not run, and leaves it running when ctx ends.
func keepStaticPod(ctx context.Context, args []string) {
	for ctx.Err() == nil {
		if err := startUnlessRunning(args); err != nil {
			log.Print(err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
		}
	}
}

// startUnlessRunning hands the program a lock, by which any later run of the service knows of it.
func startUnlessRunning(args []string) error {
	name := filepath.Base(args[0])
	lock, err := os.Create("/run/lock/" + name)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil
	}
	output, err := guest.OpenLog(name)
	if err != nil {
		return err
	}
	defer output.Close()
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = []string{guest.PathVariable, "GOGC=400"}, output, output, []*os.File{lock}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { log.Printf("%s exited: %v", name, cmd.Wait()) }()
	return nil
}
