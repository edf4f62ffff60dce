package hostinfo

import "path"

// FloatsAPI reports whether the distribution itself moves the host's floating addresses, and only for its API.
func (h Host) FloatsAPI() bool { return h.Distribution == "k0s" }

// KubeletConfig returns the kubeconfig of the host's kubelet, if editing that is the way to change its server.
func (h Host) KubeletConfig() string {
	return map[string]string{
		"k0s":     path.Join(h.DataDir, "kubelet.conf"),
		"kubeadm": "/etc/kubernetes/kubelet.conf",
	}[h.Distribution]
}

// AdminConfig returns the kubeconfig from which APIAddress is read, if it is read from one.
func (h Host) AdminConfig() string {
	return map[string]string{"kubeadm": "/etc/kubernetes/admin.conf"}[h.Distribution]
}

// APIAddressKey returns the key of APIAddress in the distribution's configuration, if it is set there.
func (h Host) APIAddressKey() string {
	return map[string]string{"k0s": "spec.api.externalAddress"}[h.Distribution]
}
