package remote

import (
	"errors"
	"fmt"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/plumbing/printable"
)

// Kind is the reason why a host cannot be used. Only Unreachable is worth retrying.
type Kind int

// The kinds of Error.
const (
	Unreachable    Kind = iota + 1 // no answer, or the connection was lost
	UnknownHostKey                 // nothing vouches for the host's key
	ChangedHostKey                 // the host's key is not the one on record
	BadKey                         // our own key or SSH config cannot be read, or the key unlocked
	AuthFailed                     // the host accepts none of our keys
	NoRoot                         // we are logged in but cannot run commands as root
	NoForwarding                   // the host offers no way to open a TCP connection
)

var kindNames = [...]string{
	"", "Unreachable", "UnknownHostKey", "ChangedHostKey", "BadKey", "AuthFailed", "NoRoot", "NoForwarding",
}

func (k Kind) String() string {
	if k < Unreachable || k > NoForwarding {
		return fmt.Sprintf("Kind(%d)", int(k))
	}
	return kindNames[k]
}

var (
	// ErrRefused means that the host answered, and nothing listens at the address dialled.
	ErrRefused = errors.New("connection refused")
	// ErrOutputLimit means that a script printed more than its MaxOutput.
	ErrOutputLimit = errors.New("too much output")
)

// Error is a failure to use a host. Its text is one line with the host, the cause and the remedy.
type Error struct {
	Kind     Kind
	Endpoint string
	Err      error
	// Answer is what the host had said by the time that a login failed.
	Answer hostinfo.Answer
}

func (e *Error) after(answer hostinfo.Answer) *Error {
	e.Answer = answer
	return e
}

func (e *Error) Error() string { return oneLine(fmt.Sprintf("%s: %v", e.Endpoint, e.Err)) }

func (e *Error) Unwrap() error { return e.Err }

func (e Endpoint) errorf(kind Kind, format string, args ...any) *Error {
	return &Error{Kind: kind, Endpoint: e.String(), Err: fmt.Errorf(format, args...)}
}

// ExitError is a script that ran and failed.
type ExitError struct {
	Status int
	// Stderr is the end of the script's standard error, as one printable line.
	Stderr string
}

func (e *ExitError) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("exit status %d", e.Status)
	}
	return fmt.Sprintf("exit status %d: %s", e.Status, e.Stderr)
}

// oneLine makes text from a host safe to show.
func oneLine(text string) string {
	const maxLength = 4096
	return printable.Line(text, maxLength)
}
