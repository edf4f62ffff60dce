//go:build linux

package main

import (
	"context"
	"errors"
	"log"
	"net"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// SSH owns port 22 and starts a server for each connection, as inetd would. That lets it drop or
// delay connections to either kind of server.
type SSH struct {
	sshd string

	mu        sync.Mutex
	roundTrip time.Duration
	cut       func() // nil while the port is closed
}

// SetPath opens, cuts or slows the port.
func (s *SSH) SetPath(path guest.SSHPath, _ *bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.roundTrip = path.RoundTrip
	switch {
	case path.Cut && s.cut != nil:
		s.cut()
		s.cut = nil
	case !path.Cut && s.cut == nil:
		listener, err := net.ListenTCP("tcp4", &net.TCPAddr{Port: 22})
		if err != nil {
			return err
		}
		open, cancel := context.WithCancel(context.Background())
		s.cut = func() { listener.Close(); cancel() }
		go s.accept(open, listener)
	}
	return nil
}

func (s *SSH) accept(open context.Context, listener *net.TCPListener) {
	for {
		conn, err := listener.AcceptTCP()
		if err != nil {
			return
		}
		go func() {
			if err := s.serve(open, conn); err != nil {
				log.Printf("ssh from %s: %v", conn.RemoteAddr(), err)
			}
		}()
	}
}

func (s *SSH) serve(open context.Context, conn *net.TCPConn) (err error) {
	// sshd has its own copy of the socket, so closing ours would not end the connection.
	outer := conn
	defer context.AfterFunc(open, func() { _ = errors.Join(outer.CloseWrite(), outer.CloseRead()) })()

	s.mu.Lock()
	roundTrip := s.roundTrip
	s.mu.Unlock()
	if roundTrip > 0 {
		if conn, err = delayed(outer, roundTrip/2); err != nil {
			return errors.Join(err, outer.Close())
		}
	}
	defer conn.Close()
	if s.sshd == "" {
		return serveLogin(conn)
	}

	socket, err := conn.File()
	if err != nil {
		return err
	}
	defer socket.Close()
	sshd := exec.Command(s.sshd, "-i", "-f", guest.SSHDConfigFile, "-E", guest.LogDir+"/sshd.log")
	sshd.Stdin, sshd.Stdout = socket, socket
	sshd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := sshd.Start(); err != nil {
		return err
	}
	// sshd keeps its own log, and exits 255 after every ordinary disconnect.
	_ = sshd.Wait()
	return nil
}
