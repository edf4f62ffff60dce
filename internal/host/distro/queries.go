package distro

import (
	_ "embed" // for the shell scripts
	"time"
)

// Scripts that ask a host of any distribution one question, and change nothing.
var (
	// PodsScript prints text with the UID of each pod that has a process or a mount on the host.
	//go:embed queries/pods.sh
	PodsScript string

	// ResolveScript prints the addresses of the name that is its argument.
	//go:embed queries/resolve.sh
	ResolveScript string

	// HoldsScript prints something once the host has an address. Its arguments are the address, and how
	// many times [HoldsInterval] to wait for it.
	//go:embed queries/holds.sh
	HoldsScript string

	// FailoverScript prints the names of the running programs that can take over a floating address.
	//go:embed queries/failover.sh
	FailoverScript string

	// CertificateScript prints the files that have a line of a certificate. Its arguments are the line, and folders.
	//go:embed queries/certificate.sh
	CertificateScript string

	// ClientsScript prints the sockets at the port that is its argument, for [ReadSockets].
	ClientsScript = byteOrder + clients

	// ProxySocketsScript prints the sockets of the host's kube-proxy, for [ReadSockets]. It fails if none runs.
	ProxySocketsScript = processFunctions + byteOrder + proxySockets

	//go:embed queries/byteorder.sh
	byteOrder string
	//go:embed queries/clients.sh
	clients string
	//go:embed queries/proxysockets.sh
	proxySockets string
)

// HoldsInterval is the pause between two looks of [HoldsScript].
const HoldsInterval = 20 * time.Millisecond
