//go:build linux

package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// service is the run-time state of one unit.
type service struct {
	name  string
	state atomic.Value // what is-active prints

	job    sync.Mutex // one start or stop at a time
	cancel context.CancelFunc
	ended  chan struct{}
}

// files returns the unit's file and its drop-ins, or nothing if it is not installed.
func (s *service) files() []string {
	path := filepath.Join(guest.UnitDir, s.name)
	if _, err := os.Stat(path); err != nil {
		return nil
	}
	dropIns, _ := filepath.Glob(path + ".d/*.conf")
	untilReboot, _ := filepath.Glob(filepath.Join(guest.RuntimeUnitDir, s.name+".d/*.conf"))
	return slices.Concat([]string{path}, dropIns, untilReboot)
}

func (s *service) link() string {
	return filepath.Join(guest.WantsDir, s.name)
}

func (s *service) enabled() bool {
	_, err := os.Lstat(s.link())
	return err == nil
}

func (s *service) settings() (map[string]string, error) {
	settings := map[string]string{"RestartSec": "0.1"}
	for _, path := range s.files() {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(strings.ReplaceAll(string(text), "\\\n", " ")) {
			key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			settings[key] = value
		}
	}
	return settings, nil
}

// start returns once the process was forked, as for Type=simple.
func (s *service) start() error {
	s.job.Lock()
	defer s.job.Unlock()
	if s.state.Load() == "active" {
		return nil
	}
	s.end()

	settings, err := s.settings()
	if err != nil {
		return err
	}
	args := strings.Fields(settings["ExecStart"])
	if len(args) == 0 {
		return os.ErrInvalid
	}
	for i := range args {
		args[i] = strings.ReplaceAll(args[i], `\x20`, " ")
	}
	process := guest.Process{Args: func() []string { return args }, Grace: 90 * time.Second}
	if settings["Restart"] == "always" {
		if process.Respawn, err = time.ParseDuration(strings.TrimSuffix(settings["RestartSec"], "s") + "s"); err != nil {
			return err
		}
	}
	process.GivesUp = func() bool {
		now, _ := s.settings() // as if the manager had reloaded
		return now["Restart"] == "no"
	}
	log, err := guest.OpenLog(strings.TrimSuffix(s.name, ".service"))
	if err != nil {
		return err
	}
	process.Log = log

	ctx, cancel := context.WithCancel(context.Background())
	forked, ended := make(chan struct{}), make(chan struct{})
	announce := sync.OnceFunc(func() { close(forked) })
	process.Running = func(running bool) {
		defer announce()
		if running {
			s.state.Store("active")
		} else if ctx.Err() == nil {
			s.state.Store("activating")
		}
	}
	s.cancel, s.ended = cancel, ended
	go func() {
		process.Supervise(ctx)
		log.Close()
		s.state.Store("inactive")
		close(ended)
	}()
	<-forked
	return nil
}

func (s *service) stop() error {
	s.job.Lock()
	defer s.job.Unlock()
	s.end()
	return nil
}

func (s *service) end() {
	if s.cancel == nil {
		return
	}
	s.cancel()
	s.state.CompareAndSwap("active", "deactivating")
	<-s.ended
	s.cancel = nil
}

func (s *service) restart() error {
	if err := s.stop(); err != nil {
		return err
	}
	return s.start()
}
