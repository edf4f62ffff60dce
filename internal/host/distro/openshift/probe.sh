# Reads an OpenShift master or arbiter.

service_names() { echo kubelet; }
has_data() { any_exists "$(authority_file)" "$data/member/wal"; }

# Each master has the keys of all, and its manifest names its own.
peer_name() {
	grep -so 'etcd-peer-[a-zA-Z0-9.-]*[.]crt' /etc/kubernetes/manifests/etcd-pod.yaml | sed 's/[.]crt$//;q' | grep . ||
		echo "etcd-peer-$(uname -n)"
}

probe() {
	peer=$etcd_certs/secrets/etcd-all-certs/$(peer_name)
	file etcd-ca "$(authority_file)"
	file etcd-cert "$peer.crt"
	file etcd-key "$peer.key"
	file kubeconfig \
		/etc/kubernetes/static-pod-resources/kube-apiserver-certs/secrets/node-kubeconfigs/localhost.kubeconfig

	file etcd-pod /etc/kubernetes/manifests/etcd-pod.yaml
	kubelet_items kubelet /var/lib/kubelet/kubeconfig
	item credential-files && ls -d /var/lib/kubelet/config.json /etc/mcs-machine-config-content.json \
		/etc/machine-config-daemon/currentconfig /etc/mco/internal-registry-pull-secret.json 2>/dev/null
}
