//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"github.com/unseat/unseat/internal/testing/realhost"
)

// request is what another realhost asks of the one that keeps a cluster. With no verb, it changes nothing.
type request struct{ Verb, Host string }

type reply struct {
	Error string
	Home  string
	Env   []string
	// pid is the keeper's, as the asker sees it.
	pid int32
}

// serve keeps the cluster and answers requests, until one says "down".
func serve(c *realhost.Cluster, socket string) error {
	if err := c.Save(); err != nil {
		return err
	}
	if err := c.Restore(); err != nil {
		return err
	}
	// A keeper that was killed has left its socket.
	if _, err := ask(socket, request{}); errors.Is(err, syscall.ECONNREFUSED) {
		if info, err := os.Lstat(socket); err == nil && info.Mode().Type() == os.ModeSocket {
			_ = os.Remove(socket) // if it stays, Listen says so
		}
	}
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	defer listener.Close()
	fmt.Fprintf(os.Stderr, "The cluster is ready. Try: realhost exec %s kubectl get nodes\n", socket)
	for {
		conn, err := listener.Accept()
		if err != nil {
			return err
		}
		var asked request
		if json.NewDecoder(conn).Decode(&asked) == nil {
			answer := reply{Home: c.Home(), Env: c.Env()}
			if err := carryOut(c, asked); err != nil {
				answer.Error = err.Error()
			}
			_ = json.NewEncoder(conn).Encode(answer) // the asker may have left
		}
		conn.Close()
		if asked.Verb == "down" {
			return nil
		}
	}
}

func carryOut(c *realhost.Cluster, asked request) error {
	h := c.Host(asked.Host)
	switch {
	case asked.Host != "" && h == nil:
		return fmt.Errorf("the hosts are %v", c.Machines())
	case asked.Verb == "poweroff" && h != nil:
		return h.PowerOff()
	case asked.Verb == "poweron" && h != nil:
		return h.PowerOn()
	case asked.Verb == "reimage" && h != nil:
		return h.Reimage()
	case asked.Verb == "restore":
		return c.Restore()
	case asked.Verb == "down":
		return c.PowerOff()
	}
	return nil
}

func ask(socket string, asked request) (answer reply, err error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket})
	if err != nil {
		return answer, err
	}
	defer conn.Close()
	if answer.pid, err = peerPID(conn); err != nil {
		return answer, err
	}
	if err := errors.Join(json.NewEncoder(conn).Encode(asked), json.NewDecoder(conn).Decode(&answer)); err != nil {
		return answer, err
	}
	if answer.Error != "" {
		return answer, errors.New(answer.Error)
	}
	return answer, nil
}

func peerPID(conn *net.UnixConn) (int32, error) {
	file, err := conn.File()
	if err != nil {
		return 0, err
	}
	defer file.Close()
	peer, err := syscall.GetsockoptUcred(int(file.Fd()), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return peer.Pid, nil
}

// execute becomes a command in the keeper's namespaces, with the operator's environment.
func execute(socket string, command []string) error {
	answer, err := ask(socket, request{})
	if err != nil {
		return err
	}
	nsenter, err := exec.LookPath("nsenter")
	if err != nil {
		return err
	}
	enter := []string{nsenter, "--target", strconv.Itoa(int(answer.pid)), "--net", "--mount", "--pid",
		"env", "--chdir", answer.Home}
	return syscall.Exec(nsenter, slices.Concat(enter, command), append(answer.Env, "TERM="+os.Getenv("TERM")))
}
