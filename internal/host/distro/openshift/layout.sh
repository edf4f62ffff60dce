# Where OpenShift keeps things.

etcd_certs=/etc/kubernetes/static-pod-resources/etcd-certs

present() { [ -d "$etcd_certs" ]; }

# Older releases have the second bundle. Both are the same on every master.
authority_file() {
	first_of "$etcd_certs/configmaps/etcd-all-bundles/server-ca-bundle.crt" \
		"$etcd_certs/configmaps/etcd-serving-ca/ca-bundle.crt"
}

authority() { cat "$(authority_file)" 2>/dev/null; }
log_path() { echo "${wal:-$data/member/wal}"; }

main_processes() { processes "=/etc/kubernetes/" kubelet; }
static_pods() { processes "=/etc/kubernetes/static-pod-" "$@"; }
service_mark() { :; }
