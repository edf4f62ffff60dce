# Stops and wipes a kubeadm host.

alongside=''
agents=''
restarted=false

shims() { kubernetes_shims; }

keep_down() { :; }

# The skipped phase would remove whichever member now has this host's address, and is also the one that
# deletes the member's data. /etc/kubernetes/tmp has a copy of that data from each upgrade.
# A kubelet with no keys is left enabled, as its package leaves it: kubeadm join starts it, and would not enable it.
wipe_data() {
	socket=$(grep -ho 'unix://[^" ]*' /var/lib/kubelet/instance-config.yaml /var/lib/kubelet/kubeadm-flags.env \
		2>/dev/null | head -n 1)
	rm -rf "$data/member" /etc/kubernetes/tmp || return
	# It needs a service manager and a container runtime that answer. What follows does not.
	kubeadm reset --force --skip-phases=remove-etcd-member ${socket:+--cri-socket="$socket"} && [ -z "$(remains)" ] ||
		{ empty_folders "$kubelet" /etc/kubernetes/manifests && rm -rf /etc/kubernetes/pki/* /etc/kubernetes/*.conf; } ||
		return
	service_enable kubelet
}

remains() {
	existing "$data/member" /etc/kubernetes/pki/ca.crt /etc/kubernetes/admin.conf /etc/kubernetes/kubelet.conf
}
