# Joins a k0s controller. unseat adds its learner and hands it the cluster's keys, so it needs no token.

service=k0scontroller

controller_process() {
	for pid in $(host_processes k0s); do
		case $(tr '\0' '\n' <"/proc/$pid/cmdline" | sed -n 2p) in controller | server) echo "$pid" && return ;; esac
	done 2>/dev/null
}

# The program on disk may have been replaced since the controller started.
source_of() {
	pid=$(controller_process)
	if [ "$1" = "$program" ] && [ -n "$pid" ]; then echo "/proc/$pid/exe"; else echo "$1"; fi
}

installed_version() { "$(source_of "$program")" version 2>/dev/null; }

leftovers() {
	for path in "$data/pki/ca.key" "$data/etcd/member" "$data/kubelet.conf" "$unit_dir/$service.service" "/etc/init.d/$service"; do
		[ ! -e "$path" ] || grep -qsxF "$path" "$record/written" || { echo "$path" && return; }
	done
}

configuration() {
	pid=$(controller_process)
	config=$([ -z "$pid" ] || flag_of "$pid" --config -c)
	config=${config:-/etc/k0s/k0s.yaml}
	item config-path && echo "$config"
	file config "$config"
}

describe_installation() {
	running_items k0s
	read_service "$service"
	item unit && printf %s "$unit_text"
	configuration
	for key in ca.crt ca.key sa.key sa.pub etcd/ca.crt etcd/ca.key; do copy_item "$data/pki/$key"; done
	{
		find /etc/k0s/containerd.d /etc/k0s/containerd.toml "$unit_dir/$service.service.d" -type f ! -name zz-unseat.conf
		{ cat "$config" && tr '\0' '\n' <"/proc/$pid/cmdline"; } | mentioned_paths
	} 2>/dev/null | copy_items
	item large && find "$data/images" -maxdepth 1 -type f -exec stat -c '%s %n' {} + 2>/dev/null
}

install_service() {
	eval "must \"\$program\" install controller --force $arguments"
}

start_installation() {
	must service_start "$service"
	changed "started $service"
}

installation_progress() { service_properties "$service" NRestarts && echo "restarts $values"; }

end_installation() { :; }
