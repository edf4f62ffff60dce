//go:build linux

package lab

import (
	"errors"
	"fmt"
	"net/netip"
	"os/exec"
	"strings"
)

const (
	subnetBits    = 24
	operatorOctet = 254
)

// ip runs ip(8) commands in the sandbox's network.
func ip(commands ...string) error {
	cmd := exec.Command("ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n") + "\n")
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ip %s: %w: %s", strings.Join(commands, "; "), err, out)
	}
	return nil
}

// hardwareAddress follows the IP address, so that no neighbour's ARP entry outlives a reboot or a reuse.
func hardwareAddress(address netip.Addr) string {
	b := address.As4()
	return fmt.Sprintf("02:00:%02x:%02x:%02x:%02x", b[0], b[1], b[2], b[3])
}

func (l *Lab) bridge() string {
	return fmt.Sprintf("lab%d", l.number)
}

// port is the bridge's end of the host's cable.
func (h *Host) port() string {
	return fmt.Sprintf("%shost%d", h.lab.bridge(), h.index)
}

func (l *Lab) createBridge() error {
	address := l.Address(operatorOctet)
	return ip(
		fmt.Sprintf("link add %s address %s up type bridge", l.bridge(), hardwareAddress(address)),
		fmt.Sprintf("address add %s/%d dev %s", address, subnetBits, l.bridge()))
}

func (h *Host) plug(pid int) error {
	return ip(
		fmt.Sprintf("link add %s type veth peer name eth0 address %s netns %d", h.port(), hardwareAddress(h.Address()), pid),
		fmt.Sprintf("link set %s master %s up", h.port(), h.lab.bridge()))
}

// CutLink drops every packet to and from the host, which is not told.
func (h *Host) CutLink() error {
	return h.setLink(true, "nomaster")
}

// RestoreLink undoes CutLink.
func (h *Host) RestoreLink() error {
	return h.setLink(false, "master "+h.lab.bridge())
}

func (h *Host) setLink(cut bool, setting string) error {
	b, err := h.running()
	if err != nil {
		return err
	}
	h.mu.Lock()
	b.linkCut = cut
	h.mu.Unlock()
	defer h.closeKubeConnections()
	return ip("link set "+h.port()+" "+setting, "neighbour flush dev "+h.lab.bridge())
}

// ChangeAddress reboots the host at the address that ends in octet. The inventory and known_hosts
// follow. The host's configuration does not, so its member stays down at the old address.
func (h *Host) ChangeAddress(octet byte) error {
	return h.whileOff(func() error {
		h.mu.Lock()
		h.address, h.spec.Octet = h.lab.Address(octet), octet
		h.mu.Unlock()
		return errors.Join(h.TrustHostKey(), h.lab.publish())
	})
}

// AddAddress gives the host a second address, as keepalived would, until its next boot.
// known_hosts has the host's key for it.
func (h *Host) AddAddress(address netip.Addr) error {
	if _, err := h.Run(fmt.Sprintf("ip address add %s/%d dev eth0", address, subnetBits)); err != nil {
		return err
	}
	return h.lab.trust(address, h.publicKey())
}
