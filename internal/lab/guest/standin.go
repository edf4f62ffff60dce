package guest

import "path/filepath"

// StandIn is what lab-distro does when it is called by some program's name. It is a command if it
// has a script, and else a service, which runs until it is stopped.
type StandIn struct {
	// Script is run by sh, with the command's arguments.
	Script string
	// Children are kept running, and end with the service.
	Children [][]string
	// StaticPods are kept running too, and outlive it.
	StaticPods [][]string
	Kubelet    *Kubelet
}

// StandInFile returns the file that holds a program's StandIn.
func StandInFile(program string) string {
	return Dir + "/stand-ins/" + filepath.Base(program) + ".json"
}

const embeddedDir = Dir + "/embedded"

// Embedded returns a path by which a program runs under another process's name. The real thing has
// that program inside the other, so nothing on its hosts can be found by the program's own name.
func Embedded(program, process string) string { return filepath.Join(embeddedDir, program, process) }

// ProgramOf returns the name of the program that a command runs, embedded or not.
func ProgramOf(command string) string {
	if dir := filepath.Dir(command); filepath.Dir(dir) == embeddedDir {
		command = dir
	}
	return filepath.Base(command)
}

// Kubelet is the Node that a host registers.
type Kubelet struct {
	Name, Address, Kubeconfig string
	Labels, Annotations       map[string]string
	Finalizers                []string
	// Secrets are made with the Node, each given as namespace/name.
	Secrets []string
	// Member, if set, leads to the host's etcd. Nothing is written unless that serves.
	Member *Keys
	// Reaps begins the keys of the annotations in which a Node names its member. If it is set,
	// deleting any Node removes that member, and then the Node loses its finalizers.
	Reaps string
}
