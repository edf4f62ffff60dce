//go:build linux

package lab

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// Run runs a shell command on the host as root, and returns its standard output without the final
// newline. It works whatever the state of the network and of SSH. If the command fails, the error
// holds its standard error and wraps an [*ssh.ExitError].
func (h *Host) Run(command string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	console, err := h.console(ctx)
	if err != nil {
		return "", err
	}
	defer console.Close()
	defer context.AfterFunc(ctx, func() { console.Close() })()
	session, err := console.NewSession()
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	session.Stderr = &stderr
	out, err := session.Output(command)
	if err != nil {
		err = fmt.Errorf("on %s: %s: %w: %s", h.Name(), command, err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSuffix(string(out), "\n"), err
}

// Dial opens a TCP connection from inside the host, such as to a port on its loopback.
func (h *Host) Dial(ctx context.Context, address string) (net.Conn, error) {
	console, err := h.console(ctx)
	if err != nil {
		return nil, err
	}
	conn, err := console.DialContext(ctx, "tcp", address)
	if err != nil {
		console.Close()
		return nil, fmt.Errorf("dial %s on %s: %w", address, h.Name(), err)
	}
	return tunnel{conn, console}, nil
}

// tunnel closes its whole console connection, which unlike a channel needs no answer from a paused host.
type tunnel struct {
	net.Conn
	console *ssh.Client
}

func (t tunnel) Close() error {
	return t.console.Close()
}

func (h *Host) console(ctx context.Context) (*ssh.Client, error) {
	if _, err := h.running(); err != nil {
		return nil, err
	}
	conn, err := net.Dial("unix", h.Path(guest.ConsoleSocket))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	// The socket's path already says which host this is.
	config := &ssh.ClientConfig{User: "root", HostKeyCallback: ssh.InsecureIgnoreHostKey()}
	client, channels, requests, err := ssh.NewClientConn(conn, "console", config)
	if err != nil {
		return nil, fmt.Errorf("console of %s: %w", h.Name(), err)
	}
	return ssh.NewClient(client, channels, requests), nil
}
