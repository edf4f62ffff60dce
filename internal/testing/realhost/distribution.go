//go:build linux

package realhost

// Distribution is a way to make a cluster of the hosts.
type Distribution struct {
	// Name is also that of its tree in files.
	Name string
	// KubeletConfig is the path of the kubeconfig with which a kubelet reaches the API.
	KubeletConfig string
	// DataFolders hold a host's keys and data.
	DataFolders []string
	// K0sctl is the path of the k0sctl that installs it, if one does.
	K0sctl string

	// programs maps a path on the hosts to a program on this machine.
	programs map[string]string
	install  func(*Cluster) error
	// blank prepares a new host as an administrator does before a join.
	blank func(*Host) error

	controllerService, workerService string
	adminConfig                      string
	etcdCA, etcdCert, etcdKey        string
}
