package remote

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"regexp"
	"syscall"
	"time"
)

var plainUser = regexp.MustCompile(`^[\w.@+:/-]+$`)

// startProxyCommand runs e's ProxyCommand, whose standard streams lead to the host's SSH port.
func startProxyCommand(e Endpoint) (net.Conn, error) {
	if !plainUser.MatchString(e.user()) {
		return nil, fmt.Errorf("user %q is not safe to hand to a ProxyCommand", e.User)
	}
	cmd := exec.Command("/bin/sh", "-c", "exec "+expandTokens(e.settings().ProxyCommand, e, e.Address))
	// Away from the terminal it survives Ctrl-C, so that the undo can still reach the host.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	proxy := &proxyCommand{cmd: cmd}
	cmd.Stderr, cmd.WaitDelay = &proxy.stderr, time.Second
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, output := io.Pipe()
	cmd.Stdout, proxy.Reader, proxy.WriteCloser = output, stdout, stdin
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("ProxyCommand: %w", err)
	}
	conn := newTunnel(proxy, e.hostPort(), func() { _ = stdout.Close() })
	go func() {
		if err := cmd.Wait(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
			conn.fail(fmt.Errorf("ProxyCommand failed (%w): %s", err, &proxy.stderr))
		}
		_ = output.Close()
	}()
	return conn, nil
}

type proxyCommand struct {
	io.Reader
	io.WriteCloser
	cmd    *exec.Cmd
	stderr tail
}

func (p *proxyCommand) Close() error {
	return errors.Join(p.WriteCloser.Close(), p.cmd.Process.Signal(syscall.SIGTERM))
}
