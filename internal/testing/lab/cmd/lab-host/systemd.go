//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/pflag"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// Systemd stands in for the service manager, with the words and exit statuses of systemd 252.
type Systemd struct {
	mu       sync.Mutex
	services map[string]*service
}

func (d *Systemd) service(name string) *service {
	name = strings.TrimSuffix(name, ".service") + ".service"
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.services[name] == nil {
		d.services[name] = &service{name: name}
		d.services[name].state.Store("inactive")
	}
	return d.services[name]
}

func (d *Systemd) startEnabled() error {
	links, err := os.ReadDir(guest.WantsDir)
	for _, link := range links {
		if s := d.service(link.Name()); s.files() != nil {
			err = errors.Join(err, s.start())
		}
	}
	return err
}

// command is one run of systemctl.
type command struct {
	*guest.Output
	now, noBlock, quiet bool
	properties          []string
}

// Systemctl carries out a command. As under systemd, a job goes on if its caller dies.
func (d *Systemd) Systemctl(invocation guest.Invocation, out *guest.Output) error {
	c := command{Output: out}
	flags := pflag.NewFlagSet("systemctl", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&c.now, "now", false, "")
	flags.BoolVar(&c.noBlock, "no-block", false, "")
	flags.BoolVarP(&c.quiet, "quiet", "q", false, "")
	flags.StringSliceVarP(&c.properties, "property", "p", nil, "")
	flags.Bool("no-pager", false, "")
	flags.Bool("no-ask-password", false, "")
	if err := flags.Parse(invocation.Args); err != nil {
		c.fail(1, "systemctl: "+err.Error())
		return nil
	}

	verb := flags.Arg(0)
	reads := map[string]func(*service){
		"cat": c.cat, "show": c.show, "is-active": c.isActive, "is-enabled": c.isEnabled,
	}
	changes := map[string]func(*service){
		"start": c.start, "stop": c.stop, "restart": c.restart, "enable": c.enable, "disable": c.disable,
	}
	act := reads[verb]
	if act == nil {
		act = changes[verb]
	}
	switch {
	case act == nil && verb != "daemon-reload":
		c.fail(1, fmt.Sprintf("Unknown command verb %s.", verb))
	case reads[verb] == nil && !invocation.Root:
		c.fail(1, fmt.Sprintf("Failed to %s: Interactive authentication required.", strings.Join(flags.Args(), " ")))
	case act == nil:
		// There is nothing to reload: unit files are read at each start.
	case flags.NArg() < 2:
		c.fail(1, "Too few arguments.")
	default:
		anyYes := false
		for _, name := range flags.Args()[1:] {
			if strings.HasPrefix(verb, "is-") {
				c.Status = 0
			}
			act(d.service(name))
			anyYes = anyYes || c.Status == 0
		}
		if anyYes && strings.HasPrefix(verb, "is-") {
			c.Status = 0
		}
	}
	return nil
}

func (c *command) fail(status int, message string) {
	c.Status = status
	c.Stderr += message + "\n"
}

func (c *command) answer(status int, word string) {
	c.Status = status
	if !c.quiet {
		c.Stdout += word + "\n"
	}
}

func (c *command) inform(message string) {
	if !c.quiet {
		c.Stderr += message + "\n"
	}
}

func (c *command) cat(s *service) {
	if s.files() == nil {
		c.fail(1, fmt.Sprintf("No files found for %s.", s.name))
	}
	for _, path := range s.files() {
		text, err := os.ReadFile(path)
		if err != nil {
			c.fail(1, fmt.Sprintf("Failed to cat %s: %v", path, err))
			return
		}
		if c.Stdout != "" {
			c.Stdout += "\n"
		}
		c.Stdout += fmt.Sprintf("# %s\n%s", path, text)
	}
}

// show leaves out the properties that it does not know, as an older systemd does.
func (c *command) show(s *service) {
	known := map[string]string{"ActiveState": s.state.Load().(string), "DropInPaths": "", "WantedBy": ""}
	if files := s.files(); files != nil {
		known["DropInPaths"] = strings.Join(files[1:], " ")
	}
	if s.enabled() {
		known["WantedBy"] = strings.TrimSuffix(filepath.Base(guest.WantsDir), ".wants")
	}
	for _, name := range c.properties {
		if value, knows := known[name]; knows {
			c.Stdout += name + "=" + value + "\n"
		}
	}
}

func (c *command) isActive(s *service) {
	if state := s.state.Load().(string); state == "active" {
		c.answer(0, state)
	} else {
		c.answer(3, state)
	}
}

func (c *command) isEnabled(s *service) {
	switch {
	case s.files() == nil:
		c.fail(1, fmt.Sprintf("Failed to get unit file state for %s: No such file or directory", s.name))
	case s.enabled():
		c.answer(0, "enabled")
	default:
		c.answer(1, "disabled")
	}
}

func (c *command) start(s *service)   { c.launch("start", s, s.start) }
func (c *command) restart(s *service) { c.launch("restart", s, s.restart) }

func (c *command) launch(verb string, s *service, job func() error) {
	if s.files() == nil {
		c.fail(5, fmt.Sprintf("Failed to %s %s: Unit %[2]s not found.", verb, s.name))
		return
	}
	c.enqueue(s, job)
}

func (c *command) stop(s *service) {
	if s.files() == nil && s.state.Load() == "inactive" {
		c.fail(5, fmt.Sprintf("Failed to stop %s: Unit %[1]s not loaded.", s.name))
		return
	}
	c.enqueue(s, s.stop)
}

func (c *command) enqueue(s *service, job func() error) {
	if c.noBlock {
		go func() { log.Printf("job for %s ended: %v", s.name, job()) }()
	} else if err := job(); err != nil {
		c.fail(1, fmt.Sprintf("Job for %s failed: %v", s.name, err))
	}
}

func (c *command) enable(s *service) {
	if !c.installed("enable", s) {
		return
	}
	if unit := filepath.Join(guest.UnitDir, s.name); !s.enabled() {
		if err := os.Symlink(unit, s.link()); err != nil {
			c.fail(1, fmt.Sprintf("Failed to enable unit: %v", errors.Unwrap(err)))
			return
		}
		c.inform(fmt.Sprintf("Created symlink %s → %s.", s.link(), unit))
	}
	if c.now {
		c.start(s)
	}
}

func (c *command) disable(s *service) {
	if !c.installed("disable", s) {
		return
	}
	if s.enabled() {
		if err := os.Remove(s.link()); err != nil {
			c.fail(1, fmt.Sprintf("Failed to disable unit: %v", errors.Unwrap(err)))
			return
		}
		c.inform(fmt.Sprintf("Removed %q.", s.link()))
	}
	if c.now {
		c.stop(s)
	}
}

func (c *command) installed(verb string, s *service) bool {
	if s.files() == nil {
		c.fail(1, fmt.Sprintf("Failed to %s unit: Unit file %s does not exist.", verb, s.name))
		return false
	}
	return true
}
