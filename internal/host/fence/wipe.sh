# Deletes the host's data and credentials: with the distribution's own program, and then what that does not know of.

# Only some distributions use these inputs.
: "$binary" "$socket"

resolved() { readlink -f "$1" 2>/dev/null || echo "$1"; }

# existing PATH... lists those that exist.
existing() {
	for path in "$@"; do [ ! -e "$path" ] || echo "$path"; done
}

# Lists the folders that the distribution's wipe takes.
folders() { printf '%s\n' "$wiped_folders"; }

# resolved_lines resolves each line of its input that is not empty.
resolved_lines() { while IFS= read -r path; do [ -z "$path" ] || resolved "$path"; done; }

# delete_linked PATH... deletes those of the paths in the data that are reached through a link.
delete_linked() {
	for path in "$@"; do
		real=$(resolved "$path")
		if [ -L "$data" ] || [ "$real" != "$(resolved "$data")${path#"$data"}" ]; then rm -rf "$real" || return; fi
	done
}

# Lists the mounts at and below a folder, deepest first.
mounts_in() {
	dir=$(resolved "$1") awk '{ gsub(/\\040/, " ", $5) } index($5 "/", ENVIRON["dir"] "/") == 1 { print $5 }' \
		/proc/self/mountinfo | sort -r
}

unmount_all() { mounts_in "$1" | while IFS= read -r mount; do umount -l "$mount"; done; }

# Lists what is mounted in the folders that a wipe takes, other than the scratch space of pods and
# containers, and the disks that hold the kubelet's folder or the member's.
volumes() {
	kubelet_dir=${kubelet:-$data/kubelet} member_dir=$(log_path | sed 's,/member/wal$,,')
	on_disks=$(printf '%s\n' "$kubelet_dir" "$moved_kubelet" "$moved_etcd" "$member_dir")
	taken=$({ folders && printf '%s\n' "$data" "$kubelet_dir" "$moved_kubelet" "$moved_etcd"; } | resolved_lines)
	taken=$taken on_disks=$(echo "$on_disks" | resolved_lines) awk '
		function holds(dir, inner) { return index(inner "/", dir "/") == 1 }
		function is_taken(path, i) { for (i in taken) if (holds(taken[i], path) && path != taken[i]) return 1 }
		function is_disk(path, i) { for (i in on_disks) if (holds(path, on_disks[i])) return 1 }
		BEGIN { split(ENVIRON["taken"], taken, "\n"); split(ENVIRON["on_disks"], on_disks, "\n") }
		{ path = $5; gsub(/\\040/, " ", path); for (i = 7; i < NF && $i != "-"; i++); type = $(i + 1) }
		!is_taken(path) || is_disk(path) { next }
		(path " " $4) ~ /\/kubernetes\.io~(projected|secret|configmap|downward-api|empty-dir)\// { next }
		path ~ /\/io\.containerd\.runtime\.[^\/]*\/.*\/rootfs$/ { next }
		# A whole overlay is the root of a container. A folder of one is data, as on a host whose /var is an overlay.
		type == "overlay" && $4 == "/" && path !~ /\/(volumes|plugins)\// { next }
		type == "nsfs" || type == "tmpfs" && path ~ /\/volume-subpaths\/|\/shm$/ { next }
		{ print path }' /proc/self/mountinfo
}

# A folder that a setting names may hold other things too, so only etcd's and the kubelet's own entries go.
moved_paths() {
	for path in ${wal:+"$wal"/*.wal "$wal"/*.wal.broken "$wal"/[01].tmp} ${moved_etcd:+"$moved_etcd/member"}; do
		[ ! -e "$path" ] || echo "$path"
	done
	echo "$credential_files" | while IFS= read -r path; do [ ! -f "$path" ] || echo "$path"; done
}

moved_kubelet_paths() {
	[ -n "$moved_kubelet" ] || return 0
	for entry in pods pki plugins plugins_registry pod-resources device-plugins checkpoints image_manager; do
		[ ! -e "$moved_kubelet/$entry" ] || echo "$moved_kubelet/$entry"
	done
	for path in "$moved_kubelet"/*_state; do [ ! -f "$path" ] || echo "$path"; done
}

all_remains() { remains && moved_paths && moved_kubelet_paths; }

# Deletes each path of its input, and what it links to, once nothing is mounted there.
delete_paths() {
	while IFS= read -r doomed; do
		unmount_all "$doomed"
		[ -n "$(mounts_in "$doomed")" ] || rm -rf "$(resolved "$doomed")" "$doomed"
	done
}

wipe_everything() {
	# Once the service is uninstalled, no later run could find these again.
	moved_paths | delete_paths
	[ -z "$moved_kubelet" ] || { end_containers && moved_kubelet_paths | delete_paths; }
	run wipe_data
	end_containers
	await_keepers
	for dir in "$wal" "$moved_etcd" "$moved_kubelet"; do rmdir "$dir" 2>/dev/null; done
	if in_use; then echo "$service is still in use" >&2; exit 1; fi
	left=$(all_remains | tr '\n' ' ')
	[ -z "$left" ] || { echo "still there: $left" >&2; exit 1; }
	allow_starts
}
