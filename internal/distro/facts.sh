# Prints items, each as NUL, name, NUL, text. $1 is where the data is thought to be, if not in the
# default place.

item() { printf '\0%s\0' "$1"; }
file() { [ ! -f "$2" ] || { item "$1" && cat "$2"; }; }

# find_service sets $service to the first of its arguments that is installed.
find_service() {
	for service in "$@"; do
		unit=$(service_text "$service") && return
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
item backups && ls -d "$backup_dir"/*.db 2>/dev/null
item etcd
for comm in $(grep -lx etcd /proc/[0-9]*/comm 2>/dev/null); do
	tr '\0\n' '  ' <"${comm%comm}cmdline" && echo
done 2>/dev/null
