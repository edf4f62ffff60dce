package joining

import (
	"time"

	"github.com/unseat/unseat/internal/model/hostinfo"
	"github.com/unseat/unseat/internal/model/netname"
)

// Inspection is what is read of a newcomer and of the controller that it is to be like, beyond their facts.
type Inspection struct {
	Host, Like System
	// Procedure is set if we do not join hosts of this distribution and version. It is the distribution's own.
	Procedure  []string
	AddsItself bool
	// Blocked holds the connections between the newcomer and the cluster that could not be made.
	Blocked []Blocked
	// Node is the one whose labels and taints it gets, if there is one.
	Node *Node
}

// System is what one host says when it is inspected.
type System struct {
	Architecture string
	// Ahead is how far its clock is ahead of ours, give or take Doubt.
	Ahead, Doubt time.Duration
	// Version is empty if the distribution's programs are not installed.
	Version string
	// Program is the path of the distribution's program, if that is one file that can be copied.
	Program string
	// Source is the address from which it reaches the controller that it is to be like.
	Source string
	// Interfaces maps each of its addresses to the interface that has it.
	Interfaces map[string]string
	// Occupied names a file of an earlier installation, which its facts may not show.
	Occupied string
	LastJoin int64
	// KeeperPeers holds the addresses that its keepalived talks to, if it does not use multicast.
	KeeperPeers netname.Names
	// HasKeepalived means that keepalived is installed as a service, and RunsKeepalived that this is active.
	HasKeepalived, RunsKeepalived bool
}

// Blocked is a connection that could not be made.
type Blocked struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Error string `json:"error"`
}

// Route is a connection that the newcomer's join needs.
type Route struct {
	From hostinfo.Host
	// To is a host and a port. With MayRefuse, nothing listens there yet, so a refusal shows that the way is free.
	To        string
	MayRefuse bool
}
