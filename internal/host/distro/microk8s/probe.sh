# Reads a MicroK8s host.

service_names() { echo "$daemon-kubelite" "$daemon-kubelet"; }
has_data() { any_exists "$(authority_file)" "$(usual_log_path)"; }

probe() {
	file etcd-ca "$data/certs/ca.crt"
	file etcd-cert "$data/certs/server.crt"
	file etcd-key "$data/certs/server.key"
	file kubeconfig "$data/credentials/client.config"

	for lock in clustered.lock ha-cluster; do [ ! -e "$data/var/lock/$lock" ] || item "$lock"; done
	for name in info.yaml cluster.yaml cluster.crt; do file "$name" "$data/var/kubernetes/backend/$name"; done
	for name in kubelet kube-apiserver etcd; do file "$name-args" "$data/args/$name"; done
	item kubelet-server && setting_in "$data/credentials/kubelet.config" server
	for name in k8s-dqlite apiserver etcd; do
		if service_installed "$daemon-$name" && service_active "$daemon-$name"; then item "$name-active"; fi
	done
}
