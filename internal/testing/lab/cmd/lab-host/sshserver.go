//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/crypto/ssh"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

// server is a small SSH server for root: commands and TCP tunnels, no terminal.
type server struct {
	config     ssh.ServerConfig
	forwarding bool
	env        []string
}

// serveLogin stands in for OpenSSH, which cannot run where there is only one user.
func serveLogin(conn *net.TCPConn) error {
	options, err := os.ReadFile(guest.SSHDConfigFile)
	if err != nil {
		return err
	}
	from, to := conn.RemoteAddr().(*net.TCPAddr), conn.LocalAddr().(*net.TCPAddr)
	s := server{
		config:     ssh.ServerConfig{PublicKeyCallback: authorize},
		forwarding: !bytes.Contains(options, []byte("AllowTcpForwarding no")),
		env:        []string{fmt.Sprintf("SSH_CONNECTION=%s %d %s %d", from.IP, from.Port, to.IP, to.Port)},
	}
	return s.serve(conn)
}

func serveConsole(conn net.Conn) {
	s := server{config: ssh.ServerConfig{NoClientAuth: true}, forwarding: true}
	if err := s.serve(conn); err != nil {
		log.Printf("console: %v", err)
	}
}

func authorize(client ssh.ConnMetadata, key ssh.PublicKey) (*ssh.Permissions, error) {
	authorized, err := os.ReadFile("/root/.ssh/authorized_keys")
	if err != nil {
		return nil, err
	}
	if client.User() != "root" || !bytes.Contains(authorized, bytes.TrimSpace(ssh.MarshalAuthorizedKey(key))) {
		return nil, errors.New("key not authorized")
	}
	return &ssh.Permissions{}, nil
}

func (s *server) serve(conn net.Conn) error {
	defer conn.Close()
	pem, err := os.ReadFile(guest.HostKeyFile)
	if err != nil {
		return err
	}
	key, err := ssh.ParsePrivateKey(pem)
	if err != nil {
		return err
	}
	s.config.AddHostKey(key)
	_, channels, requests, err := ssh.NewServerConn(conn, &s.config)
	if err != nil {
		return err
	}
	go ssh.DiscardRequests(requests)
	for offer := range channels {
		switch kind := offer.ChannelType(); {
		case kind == "session":
			go s.session(offer)
		case kind == "direct-tcpip" && s.forwarding:
			go tunnel(offer)
		default:
			_ = offer.Reject(ssh.Prohibited, "open failed")
		}
	}
	return nil
}

func (s *server) session(offer ssh.NewChannel) {
	channel, requests, err := offer.Accept()
	if err != nil {
		return
	}
	for request := range requests {
		var payload struct{ Command string }
		if request.Type == "shell" {
			payload.Command = "exec sh"
		} else if request.Type != "exec" || ssh.Unmarshal(request.Payload, &payload) != nil {
			_ = request.Reply(false, nil)
			continue
		}
		_ = request.Reply(true, nil)
		go func() {
			defer channel.Close()
			status := struct{ Status uint32 }{uint32(s.run(payload.Command, channel))}
			_, _ = channel.SendRequest("exit-status", false, ssh.Marshal(status))
		}()
	}
}

// run lets a command outlive its connection, as OpenSSH does when there is no terminal.
func (s *server) run(command string, channel ssh.Channel) int {
	cmd := exec.Command("/bin/sh", "-c", command)
	cmd.Dir = "/root"
	cmd.Env = append([]string{guest.PathVariable, "HOME=/root", "USER=root"}, s.env...)
	cmd.Stdout, cmd.Stderr = channel, channel.Stderr()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		fmt.Fprintln(channel.Stderr(), err)
		return 255
	}
	go func() {
		_, _ = io.Copy(stdin, channel)
		stdin.Close()
	}()
	_ = cmd.Wait()
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return cmd.ProcessState.ExitCode()
}

func tunnel(offer ssh.NewChannel) {
	var request struct {
		Host       string
		Port       uint32
		OriginHost string
		OriginPort uint32
	}
	if err := ssh.Unmarshal(offer.ExtraData(), &request); err != nil {
		_ = offer.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	conn, err := net.Dial("tcp", net.JoinHostPort(request.Host, strconv.Itoa(int(request.Port))))
	if err != nil {
		reason := err.Error()
		if errors.Is(err, syscall.ECONNREFUSED) {
			reason = "Connection refused" // OpenSSH's words
		}
		_ = offer.Reject(ssh.ConnectionFailed, reason)
		return
	}
	defer conn.Close()
	channel, requests, err := offer.Accept()
	if err != nil {
		return
	}
	defer channel.Close()
	go ssh.DiscardRequests(requests)
	go func() {
		_, _ = io.Copy(conn, channel)
		_ = conn.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(channel, conn)
}
