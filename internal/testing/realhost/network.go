//go:build linux

package realhost

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

// FloatingAddress is the address in front of the API servers.
const FloatingAddress = "10.77.0.50"

const (
	operatorAddress = "10.77.0.100"
	serviceSubnet   = "10.96.0.0/12"
	bridge          = "hosts"
)

// Address returns the host's own address.
func (h *Host) Address() string { return fmt.Sprintf("10.77.0.%d", 10+h.number) }

// PodSubnet returns the addresses of the host's pods.
func (h *Host) PodSubnet() string { return fmt.Sprintf("10.244.%d.0/24", h.number) }

func (h *Host) networkPath() string { return "/run/netns/" + h.Name }

// ip runs ip(8) commands with the given options.
func ip(options []string, commands ...string) error {
	cmd := exec.Command("ip", append(options, "-batch", "-")...)
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	_, err := output(cmd)
	return err
}

func createBridge() error {
	return ip(nil,
		"link add "+bridge+" address 02:00:00:00:00:ff up type bridge",
		"address add "+operatorAddress+"/24 dev "+bridge)
}

// plug gives the host a new network stack, with routes to Services and to the other hosts' pods, and no other.
func (h *Host) plug() error {
	// A fixed hardware address keeps the neighbours' ARP entries good across a reboot.
	err := ip(nil,
		"netns add "+h.Name,
		fmt.Sprintf("link add %s type veth peer name eth0 address 02:00:00:00:00:%02x netns %[1]s", h.Name, h.number),
		"link set "+h.Name+" master "+bridge+" up")
	if err != nil {
		return err
	}
	commands := []string{
		"link set lo up",
		"link set eth0 up",
		"address add " + h.Address() + "/24 dev eth0",
		"route add " + serviceSubnet + " dev eth0",
	}
	for _, other := range h.Cluster.Machines() {
		if other != h {
			commands = append(commands, "route add "+other.PodSubnet()+" via "+other.Address())
		}
	}
	return ip([]string{"-netns", h.Name}, commands...)
}

func (h *Host) unplug() error {
	return ip(nil, "link delete "+h.Name, "netns delete "+h.Name)
}

// Dial connects to an address as a program on the host would, so that it can reach the host's loopback.
func (h *Host) Dial(ctx context.Context, address string) (net.Conn, error) {
	network, err := os.Open(h.networkPath())
	if err != nil {
		return nil, err
	}
	defer network.Close()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	own, err := os.Open("/proc/thread-self/ns/net")
	if err != nil {
		return nil, err
	}
	defer own.Close()
	if err := unix.Setns(int(network.Fd()), unix.CLONE_NEWNET); err != nil {
		return nil, err
	}
	defer func() {
		if err := unix.Setns(int(own.Fd()), unix.CLONE_NEWNET); err != nil {
			panic(err) // other goroutines would run in the host's network
		}
	}()
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}
