//go:build linux

// Command lab-host is the operating system of a lab host: its boot, its service manager, its SSH
// port and, when called by that name, its systemctl.
package main

import (
	"errors"
	"fmt"
	"log"
	"net"
	"net/rpc"
	"os"
	"path/filepath"

	"github.com/unseat/unseat/internal/testing/lab/guest"
)

func main() {
	switch {
	case filepath.Base(os.Args[0]) == "systemctl":
		guest.RequireHost()
		log.Fatal(systemctl())
	case len(os.Args) == 3 && os.Args[1] == "boot" && os.Getpid() == 1:
		log.Fatal(boot(os.Args[2]))
	default:
		guest.RequireHost()
		log.Fatal(manage())
	}
}

// systemctl returns only if it cannot reach the manager.
func systemctl() error {
	if err := guest.Announce(); err != nil {
		return err
	}
	out, err := guest.Systemctl(guest.Invocation{Args: os.Args[1:], Root: os.Geteuid() == 0})
	if err != nil {
		return err
	}
	fmt.Fprint(os.Stdout, out.Stdout)
	fmt.Fprint(os.Stderr, out.Stderr)
	os.Exit(out.Status)
	return nil
}

// manage serves the host until it is powered off. The console opens last, as the sign of a finished boot.
func manage() error {
	machine, err := guest.Load[guest.Machine](guest.MachineFile)
	if err != nil {
		return err
	}
	port, services := &SSH{sshd: machine.SSHD}, &Systemd{services: map[string]*service{}}
	if err := errors.Join(rpc.Register(port), rpc.Register(services), port.SetPath(guest.SSHPath{}, nil)); err != nil {
		return err
	}
	manager, err := net.Listen("unix", guest.ManagerSocket)
	if err != nil {
		return err
	}
	go rpc.Accept(manager)
	if err := errors.Join(os.Chmod(guest.ManagerSocket, 0o666), services.startEnabled()); err != nil {
		return err
	}
	console, err := net.Listen("unix", guest.ConsoleSocket)
	if err != nil {
		return err
	}
	for {
		conn, err := console.Accept()
		if err != nil {
			return err
		}
		go serveConsole(conn)
	}
}
