// Package dqlite talks to one dqlite member through the client program on its own host, since the
// library for it needs cgo.
//
// The program's exit status is believed only when it says that something failed. Who is a member is
// always read from the leader's list.
package dqlite

import (
	"bytes"
	"context"
	_ "embed" // for the shell script
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/unseat/unseat/internal/host/distro"
	"github.com/unseat/unseat/internal/host/remote"
	"github.com/unseat/unseat/internal/model/raft"
)

//go:embed client.sh
var script string

// Host is the connection to the member's host.
type Host interface {
	Run(ctx context.Context, script remote.Script) ([]byte, error)
	Dial(ctx context.Context, address string) (net.Conn, error)
}

// Client is the client of one member.
type Client struct {
	Host Host
	// Address is the member's own, and Identity what its data says.
	Address  string
	Identity raft.Identity
	distro.Dqlite
}

// errSilent means that the program was ended for want of an answer. By itself it waits longer, or for ever.
var errSilent = errors.New("no answer")

// run calls a function of the script. The output is as much as was printed, whatever the error.
func (c *Client) run(ctx context.Context, patience time.Duration, args ...string) ([]byte, error) {
	args = append([]string{strconv.Itoa(int(patience.Seconds())), c.Program, c.Dir}, args...)
	output, err := c.Host.Run(ctx, remote.Script{
		Text: script, Args: args, Timeout: 2*patience + 2*time.Second, MaxOutput: 1 << 20,
	})
	exit, exited := errors.AsType[*remote.ExitError](err)
	switch before, complaint, complained := bytes.Cut(output, []byte("Error: ")); {
	case exited && complained:
		first, _, _ := bytes.Cut(complaint, []byte("\n")) // its usage follows
		return before, complaintError(first)
	case exited && exit.Status == timedOut:
		return output, fmt.Errorf("%w in %s", errSilent, patience)
	}
	return output, err
}

// timedOut is the exit status of timeout(1).
const timedOut = 124

// complaintError is what the program gave as its reason to fail.
type complaintError string

func (e complaintError) Error() string { return string(e) }

// removeTimeout bounds each of a removal's two requests.
const removeTimeout = 4 * time.Second

// Remove asks the leader to remove a member. The error is a [raft.ErrRejected] if dqlite has
// certainly not acted; after any other error the removal may yet commit.
func (c *Client) Remove(ctx context.Context, id raft.ID) error {
	output, err := c.run(ctx, removeTimeout, "remove", c.Address, id.String())
	if err == nil {
		return nil // only the leader's list will be believed
	}
	_, exited := errors.AsType[*remote.ExitError](err)
	_, complained := errors.AsType[complaintError](err)
	unsent := (exited || complained || errors.Is(err, errSilent)) && !bytes.Contains(output, []byte("sending"))
	if unsent || strings.Contains(err.Error(), "already in progress") {
		return fmt.Errorf("%w: %w", raft.ErrRejected, err)
	}
	return err
}

// MoveLeader cannot be done through the program. A dqlite leader hands over by itself as it stops.
func (c *Client) MoveLeader(context.Context, raft.ID) error { return errors.ErrUnsupported }

// Size returns the size of the member's data, which its backup does not exceed.
func (c *Client) Size(ctx context.Context) (int64, error) {
	output, err := c.run(ctx, patience, "kilobytes")
	if err != nil {
		return 0, err
	}
	kilobytes, err := strconv.ParseInt(string(bytes.TrimSpace(output)), 10, 48)
	return kilobytes << 10, err
}
