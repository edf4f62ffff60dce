# Reads a k0s host.

service_names() { echo k0scontroller k0sworker; }
has_data() { any_exists "$data/pki/ca.crt" "$data/kubelet.conf" "$data/etcd/member/wal"; }

probe() {
	file etcd-ca "$data/pki/etcd/ca.crt"
	file etcd-cert "$data/pki/apiserver-etcd-client.crt"
	file etcd-key "$data/pki/apiserver-etcd-client.key"
	file kubeconfig "$data/pki/admin.conf"

	config=${config_hint:-/etc/k0s/k0s.yaml}
	item config-path && printf %s "$config"
	file config "$config"
	running_items k0s
	# With node-local load balancing the kubelet has a kubeconfig of its own.
	kubelet_items "$data/" /run/k0s/nllb/kubeconfig.yaml "$data/kubelet.conf"
	# A join token is gzip in base64.
	item credential-files && grep -ls '^H4sI' /etc/k0s/*
	if [ "$service" = k0scontroller ] && any_exists "$unit_dir/k0sworker.service" /etc/init.d/k0sworker; then
		if in_use k0sworker; then item both-services; fi
	fi
}
