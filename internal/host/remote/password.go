package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// Sudo says where the password comes from, should sudo ask for one. With no file, the Prompter is asked.
type Sudo struct {
	PasswordFile string
	// Cluster keeps one cluster's refusal of a password from reaching the others that share the file.
	Cluster string
}

const (
	// maxPassword is the most that PAM and sudo read.
	maxPassword = 1023
	// trustTime is how long after a host has accepted a password it may go to several hosts at once.
	trustTime = 30 * time.Second
)

// password is one user's password in one cluster, and what the hosts have made of it.
//
// Hosts may share a directory of accounts that locks one after three failures. So the password goes to one host at
// a time until it is known to be right, and once it is known to be wrong it goes nowhere.
type password struct {
	text string
	// file is empty if it was typed.
	file string
	// unusable says why there is no text.
	unusable error
	turn     chan struct{}

	mu           sync.Mutex
	acceptedBy   map[string]bool
	lastAccepted time.Time
	// refusedBy holds hosts that have a password of their own. wrong is a refusal that holds for all.
	refusedBy map[string]error
	wrong     error
	// changed counts the hosts that accepted it once, and have refused it since.
	changed int
}

func newPassword(text []byte, file string, err error) *password {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	line, _, _ = bytes.Cut(line, []byte("\r"))
	switch {
	case err != nil:
	case len(line) == 0:
		err = errors.New("it is empty")
	case len(line) > maxPassword || bytes.ContainsRune(line, 0) || bytes.ContainsRune(line, utf8.RuneError):
		err = fmt.Errorf("it is not one line of UTF-8 text, of at most %d bytes", maxPassword)
	}
	return &password{
		text: string(line), file: file, unusable: err, turn: make(chan struct{}, 1),
		acceptedBy: map[string]bool{}, refusedBy: map[string]error{},
	}
}

// String keeps the text out of any log or error.
func (*password) String() string { return "(password)" }

// CheckPasswordFile says why a file holds no password for sudo, if it holds none.
func (p *Pool) CheckPasswordFile(path string) error {
	if err := p.passwordFor(Endpoint{Sudo: Sudo{PasswordFile: path}}).unusable; err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

var errNoPassword = errors.New("there is no terminal to ask at")

// passwordFor reads or asks for a host's password. It is the same object for as long as it is the same password.
func (p *Pool) passwordFor(e Endpoint) *password {
	a, path := &p.answers, e.Sudo.PasswordFile
	switch {
	case path != "":
		file := a.readPasswordFile(path)
		// Saving the file again is how an operator has a running worker try it once more.
		key := fmt.Sprintf("%q %q %q %d %q", e.Sudo.Cluster, e.user(), path, file.saved.UnixNano(), file.text)
		if file.err != nil {
			return newPassword(nil, path, file.err)
		}
		return a.passwords.obtain(&a.reading, key, func() *password { return newPassword(file.text, path, nil) })
	case a.prompter == nil:
		return newPassword(nil, "", errNoPassword)
	}
	return a.passwords.obtain(&a.asking, e.user(), func() *password {
		text, err := a.prompter.SudoPassword(e.user(), e.Address)
		return newPassword(text, "", err)
	})
}

// passwordFile is a file as it was read.
type passwordFile struct {
	text  []byte
	saved time.Time
	err   error
}

// readPasswordFile reads a file anew each time. A pipe, such as a shell's <(command), can be read only once.
func (a *answers) readPasswordFile(path string) passwordFile {
	read := func() (file passwordFile) {
		file.text, file.err = readText(path, maxKeySize)
		if unopened, ok := errors.AsType[*fs.PathError](file.err); ok {
			file.err = unopened.Err
		}
		return file
	}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return a.pipes.obtain(&a.reading, path, read)
	}
	file := read()
	if err == nil {
		file.saved = info.ModTime()
	}
	return file
}

// missing is the error for a host whose sudo wants a password that cannot be had.
func (p *password) missing(e Endpoint) error {
	switch {
	case p.file != "":
		return e.errorf(NoRoot, "sudo wants a password, and %s holds none: %v", p.file, p.unusable)
	case errors.Is(p.unusable, errNoPassword):
		return e.errorf(NoRoot, "cannot run commands as root: sudo: a password is required, and %v; "+
			"give it with --sudo-password-file, or allow this user to run /bin/sh with sudo or doas and no password",
			p.unusable)
	}
	return e.errorf(NoRoot, "sudo wants a password, and none was typed: %v", p.unusable)
}

// await returns once the password may go to a host. Call done when the host has judged it.
func (p *password) await(ctx context.Context, e Endpoint) (done func(), err error) {
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	done = sync.OnceFunc(func() { <-p.turn })
	p.mu.Lock()
	defer p.mu.Unlock()
	if err = p.refusedBy[e.String()]; err == nil && p.wrong != nil {
		err = e.errorf(NoRoot, "its sudo was not given the password, lest the account be locked: %v", p.wrong)
	}
	if err != nil || time.Since(p.lastAccepted) < trustTime {
		done()
	}
	return done, err
}

func (p *password) accepted(e Endpoint) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.acceptedBy[e.String()], p.lastAccepted = true, time.Now()
}

func (p *password) proven() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.acceptedBy) > 0
}

// refused notes a host's refusal, in sudo's own words, and returns the error for it.
func (p *password) refused(e Endpoint, said string) error {
	source, remedy := "that was typed", "run the command again with the right one"
	if p.file != "" {
		source, remedy = "in "+p.file, "save the right one there"
	}
	err := e.errorf(NoRoot, "sudo refused the password %s (%s), and it is not tried again; %s",
		source, strings.TrimSuffix(said, "."), remedy)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refusedBy[e.String()], p.lastAccepted = err, time.Time{}
	if p.acceptedBy[e.String()] {
		p.changed++
	}
	// One host that refuses what others accept has a password of its own, or is sick.
	if len(p.acceptedBy) == 0 || p.changed > 1 {
		p.wrong = err
	}
	return err
}
