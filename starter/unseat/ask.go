package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/unseat/unseat/internal/explain/report"
)

// keyboard is where answers come from.
type keyboard struct {
	abandoned context.Context
	file      *os.File
	turn      sync.Mutex // one question at a time

	mu sync.Mutex
	// echoing is the terminal's state from before a secret that is being typed.
	echoing *term.State
}

// present reports whether there is a terminal to ask at.
func (k *keyboard) present() bool { return term.IsTerminal(int(k.file.Fd())) }

// leaveStdin asks at the controlling terminal, if there is one, since stdin carries a file.
func (k *keyboard) leaveStdin() {
	if tty, err := os.Open("/dev/tty"); err == nil {
		k.file = tty
	}
}

func (k *keyboard) readLine() ([]byte, error) { return bufio.NewReader(k.file).ReadBytes('\n') }

// hide turns the echo off before a question is shown, since a program may answer at once.
func (k *keyboard) hide() error {
	fd := int(k.file.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		return err
	}
	settings, err := unix.IoctlGetTermios(fd, getTermios)
	if err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.echoing = state
	settings.Lflag &^= unix.ECHO
	return unix.IoctlSetTermios(fd, setTermios, settings)
}

func (k *keyboard) readSecret() ([]byte, error) {
	defer fmt.Fprintln(os.Stderr)
	defer k.restore()
	return term.ReadPassword(int(k.file.Fd()))
}

// restore turns the echo back on, also if the program ends while a secret is asked for.
func (k *keyboard) restore() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.echoing != nil {
		_ = term.Restore(int(k.file.Fd()), k.echoing) // the terminal may be gone
	}
}

// ask holds the live display while a question is open.
func (c *console) ask(ctx context.Context, question string, secret bool) ([]byte, error) {
	c.keyboard.turn.Lock()
	defer c.keyboard.turn.Unlock()
	read := c.keyboard.readLine
	if secret {
		if err := c.keyboard.hide(); err != nil {
			return nil, err
		}
		read = c.keyboard.readSecret
	}
	hold := func(asking bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.asking = asking
	}
	hold(true)
	defer hold(false)
	c.paragraph(os.Stderr, question)

	var answer []byte
	done := make(chan error, 1)
	go func() {
		var err error
		answer, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return answer, err
	case <-ctx.Done():
		fmt.Fprintln(os.Stderr)
		return nil, ctx.Err()
	}
}

// confirm asks a question to which only a yes is a yes.
func (c *console) confirm(ctx context.Context, question string) (bool, error) {
	line, err := c.ask(ctx, report.Safe(question)+" [y/N] ", false)
	if errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr)
		return false, nil
	}
	answer := strings.ToLower(strings.TrimSpace(string(line)))
	return answer == "y" || answer == "yes", err
}

// Passphrase asks for that of an SSH key. The question outlasts a first Ctrl-C, since the undo needs the key.
func (c *console) Passphrase(keyPath string) ([]byte, error) {
	return c.ask(c.keyboard.abandoned, report.Safe("Passphrase for "+keyPath+": "), true)
}

// SudoPassword asks for a user's password, which then serves on every host.
func (c *console) SudoPassword(user, host string) ([]byte, error) {
	question := fmt.Sprintf("sudo on %s wants a password. Password of %s, for all hosts: ", host, user)
	return c.ask(c.keyboard.abandoned, report.Safe(question), true)
}

// TrustHostKey asks about a host key that nothing vouches for.
func (c *console) TrustHostKey(host, fingerprint string) (bool, error) {
	return c.confirm(c.keyboard.abandoned,
		fmt.Sprintf("Host %s is not in known_hosts. Its key is %s. Trust it?", host, fingerprint))
}
