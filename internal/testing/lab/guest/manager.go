package guest

import (
	"net/rpc"
	"slices"
	"time"
)

// SSHPath is the state of the way to a host's port 22.
type SSHPath struct {
	// Cut drops live connections and refuses new ones.
	Cut bool
	// RoundTrip is added to connections made from now on.
	RoundTrip time.Duration
}

// Invocation is one run of systemctl.
type Invocation struct {
	Args []string
	Root bool
}

// ManagerFault is how systemctl fails.
type ManagerFault struct {
	// Verbs are those that fail. With none, all do.
	Verbs []string
	Hangs bool
}

func (f ManagerFault) strikes(invocation Invocation) bool {
	return len(f.Verbs) == 0 || slices.ContainsFunc(f.Verbs, func(verb string) bool {
		return slices.Contains(invocation.Args, verb)
	})
}

// Output is what a command printed, and its exit status.
type Output struct {
	Stdout, Stderr string
	Status         int
}

// SetSSHPath tells the manager at socket how port 22 behaves from now on.
func SetSSHPath(socket string, path SSHPath) error {
	return call(socket, "SSH.SetPath", path, new(bool))
}

// Systemctl has this host's manager carry out a systemctl command.
func Systemctl(invocation Invocation) (Output, error) {
	for {
		fault, err := Load[ManagerFault](ManagerFaultFile)
		if err != nil || !fault.strikes(invocation) {
			break
		}
		if !fault.Hangs {
			return Output{Stderr: "Failed to connect to bus: Connection refused\n", Status: 1}, nil
		}
		time.Sleep(100 * time.Millisecond)
	}
	var out Output
	err := call(ManagerSocket, "Systemd.Systemctl", invocation, &out)
	return out, err
}

func call[Request, Reply any](socket, method string, request Request, reply *Reply) error {
	client, err := rpc.Dial("unix", socket)
	if err != nil {
		return err
	}
	defer client.Close()
	return client.Call(method, request, reply)
}
