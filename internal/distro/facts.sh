# Prints items, each as NUL, name, NUL, text. The arguments are where the data, the configuration
# and the kubeconfig are thought to be, if not in their default places.

item() { printf '\0%s\0' "$1"; }
file() { [ ! -f "$2" ] || { item "$1" && cat "$2"; }; }

in_use() { service_enabled "$1" || service_active "$1"; }

# find_service TEST NAME... sets $service to the first that is installed and passes the test.
find_service() {
	fits=$1 && shift
	for service in "$@"; do
		unit=$(service_text "$service") && "$fits" "$service" && return
	done
	service=
	return 1
}

service_items() {
	[ -n "$service" ] || return 0
	item service && printf %s "$service"
	item unit && printf %s "$unit"
	if service_active "$service"; then item active; fi
	if service_enabled "$service"; then item enabled; fi
}

item hostname && uname -n
item machine && machine_id
item addresses && ip -o addr show 2>/dev/null
file fence "$state_dir/fence"
item backups && ls -d "$backup_dir"/*.db "$backup_dir"/*.tar.gz 2>/dev/null
item etcd
for comm in $(grep -lx etcd /proc/[0-9]*/comm 2>/dev/null); do
	tr '\0\n' '  ' <"${comm%comm}cmdline" && echo
done 2>/dev/null
