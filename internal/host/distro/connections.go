package distro

import (
	"encoding/binary"
	"encoding/hex"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// The kernel prints addresses in its own byte order, which the first line of these scripts shows.
const byteOrder = `printf '\001\000' | od -An -tu2` + "\n"

// ClientsScript prints the sockets at the port that is its argument.
const ClientsScript = byteOrder + `grep -h ":$(printf %04X "$1") [0-9A-F]*:" /proc/net/tcp /proc/net/tcp6 2>/dev/null
[ -r /proc/net/tcp ]`

// ProxySocketsScript prints the sockets of the host's kube-proxy. It fails if none runs.
var ProxySocketsScript = hostFunctions + byteOrder + `inodes=$(for pid in $(host_processes kube-proxy); do
	ls -l "/proc/$pid/fd" | sed -n 's/.*socket:\[\(.*\)\].*/ \1 /p'
done)
[ -n "$inodes" ] || exit 1
grep -hF "$inodes" /proc/net/tcp /proc/net/tcp6 2>/dev/null || :`

// FailoverScript prints the names of the running programs that can take over a floating address.
const FailoverScript = `grep -hxE 'keepalived|kube-vip|pacemakerd|corosync|ucarp|vip-manager|vrrpd' \
	/proc/[0-9]*/comm 2>/dev/null || :`

// Socket is one end of a TCP connection that is open, or being opened.
type Socket struct {
	Local, Remote netip.AddrPort
	// Accepted means that a listener among the same sockets has its port.
	Accepted bool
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
