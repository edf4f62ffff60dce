package distro

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Socket is one end of a TCP connection that is open, or being opened.
type Socket struct {
	Local, Remote netip.AddrPort
	// Accepted means that a listener among the same sockets has its port.
	Accepted bool
	// Open means that the other end has answered.
	Open bool
}

// ReadSockets interprets the output of [ClientsScript] or [ProxySocketsScript].
func ReadSockets(output []byte) (sockets []Socket) {
	const established, connecting, listening = "01", "02", "0A"
	first, table, _ := strings.Cut(string(output), "\n")
	var order binary.ByteOrder = binary.BigEndian
	if strings.TrimSpace(first) == "1" {
		order = binary.LittleEndian
	}
	var listeners []uint16
	for line := range strings.Lines(table) {
		fields := strings.Fields(line)
		if len(fields) < 4 {
			continue
		}
		socket := Socket{Local: readSocketAddress(fields[1], order), Remote: readSocketAddress(fields[2], order)}
		switch {
		case !socket.Local.IsValid() || !socket.Remote.IsValid():
		case fields[3] == listening:
			listeners = append(listeners, socket.Local.Port())
		case fields[3] == established, fields[3] == connecting:
			socket.Open = fields[3] == established
			sockets = append(sockets, socket)
		}
	}
	for i, socket := range sockets {
		sockets[i].Accepted = slices.Contains(listeners, socket.Local.Port())
	}
	return sockets
}

// readSocketAddress reads the likes of 0100007F:1F90, whose address is one or four 32-bit words.
func readSocketAddress(text string, order binary.ByteOrder) netip.AddrPort {
	words, portText, _ := strings.Cut(text, ":")
	raw, badAddress := hex.DecodeString(words)
	port, badPort := strconv.ParseUint(portText, 16, 16)
	if badAddress != nil || badPort != nil {
		return netip.AddrPort{}
	}
	for i := 0; i+4 <= len(raw); i += 4 {
		order.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	address, _ := netip.AddrFromSlice(raw)
	return netip.AddrPortFrom(address.Unmap(), uint16(port))
}
