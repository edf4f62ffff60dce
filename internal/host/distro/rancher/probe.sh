# Reads an RKE2 or k3s host.

service_names() { standard_services && renamed_services; }

has_data() {
	any_exists "$data/server/tls/server-ca.crt" "$data/agent/server-ca.crt" "$data/server/db/etcd/member/wal"
}

# grep_environment OPTIONS PATTERN searches the service's environment files for the product's variables.
grep_environment() {
	grep "$1" "^(export +)?$(variable_prefix)_$2=" \
		"/etc/default/$service" "/etc/sysconfig/$service" "/etc/systemd/system/$service.service.env" \
		"/usr/lib/systemd/system/$service.env" "/usr/local/lib/systemd/system/$service.env" \
		"/etc/rancher/$product/$service.env"
}

probe() {
	config=${config_hint:-/etc/rancher/$product/config.yaml}
	kubeconfig=${kubeconfig_hint:-/etc/rancher/$product/$product.yaml}
	file etcd-ca "$data/server/tls/etcd/server-ca.crt"
	file etcd-cert "$data/server/tls/etcd/client.crt"
	file etcd-key "$data/server/tls/etcd/client.key"
	file kubeconfig "$kubeconfig"

	item config-path && printf %s "$config"
	item kubeconfig-path && printf %s "$kubeconfig"
	for part in "$config" "$config".d/*.yaml "$config".d/*.yml; do file "config $part" "$part"; done
	item environment
	grep_environment -hsE '(DATA_DIR|CONFIG_FILE|DATASTORE_ENDPOINT|KUBECONFIG_OUTPUT|URL|(AGENT_)?TOKEN_FILE)'

	item credential-files
	grep_environment -lsE '(AGENT_)?TOKEN'
	grep -lsE '^[^#]*(token|secret-key)"?:' "$config" "$config".d/*
	ls /var/lib/rancher/agent/rancher2_connection_info.json /etc/rancher/rancherd/config.yaml 2>/dev/null

	file etcd-pod "$data/agent/pod-manifests/etcd.yaml"
	file etcd-config "$data/server/db/etcd/config"
	file kubelet-cert "$data/agent/client-kubelet.crt"
	[ ! -d "$data/server/tls" ] || item server
	[ -z "$(ls "$data/server/db/snapshots" 2>/dev/null)" ] || item snapshots
	[ ! -f "$data/server/db/state.db" ] || item sqlite
	for folder in $uninstaller_folders; do [ ! -x "$folder/$(uninstaller_name)" ] || item uninstaller; done
	item units
	for other in $(renamed_services); do
		if in_use "$other"; then echo "$other"; fi
	done
}
