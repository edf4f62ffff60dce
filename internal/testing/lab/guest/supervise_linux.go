package guest

import (
	"context"
	"io"
	"log"
	"os/exec"
	"syscall"
	"time"
)

// Process is a program that is kept running.
type Process struct {
	// Args is asked before each start.
	Args func() []string
	Env  []string
	Log  io.Writer
	// Respawn is the pause after an exit. With none, the process stays down.
	Respawn time.Duration
	// GivesUp, if set, is asked after each exit whether the process stays down after all.
	GivesUp func() bool
	// Grace is the time from SIGTERM to SIGKILL.
	Grace time.Duration
	// Running, if set, hears of each start and exit.
	Running func(bool)
}

// Supervise runs the process until ctx ends, and returns once it has exited.
func (p Process) Supervise(ctx context.Context) {
	logger := log.New(p.Log, "", log.Ltime|log.Lmicroseconds)
	for {
		args := p.Args()
		logger.Printf("%s exited: %v", args[0], p.run(ctx, args))
		if p.Respawn == 0 || p.GivesUp != nil && p.GivesUp() {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(p.Respawn):
		}
	}
}

func (p Process) run(ctx context.Context, args []string) error {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = append([]string{PathVariable}, p.Env...)
	cmd.Stdout, cmd.Stderr = p.Log, p.Log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = p.Grace
	err := cmd.Start()
	if p.Running != nil {
		p.Running(err == nil)
		defer p.Running(false)
	}
	if err != nil {
		return err
	}
	return cmd.Wait()
}
