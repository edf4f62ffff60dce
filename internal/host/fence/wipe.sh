# Deletes the host's data and credentials: with the distribution's own program, and then what that does not know of.

# Only some distributions use these inputs.
: "$binary" "$socket"

# resolved PATH starts a program only if a part of the path is a link, or it is not written plainly.
resolved() {
	part=$1
	while [ ! -L "$part" ]; do
		case $part in '') printf '%s\n' "$1" && return ;; */ | */. | */.. | [!/]*) break ;; esac
		part=${part%/*}
	done
	readlink -f "$1" 2>/dev/null || printf '%s\n' "$1"
}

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

# Lists the mounts in a folder, other than the folder itself.
mounts_below() { mounts_in "$1" | grep -vxF "$(resolved "$1")"; }

# empty_folders FOLDER... does the work of a distribution's program that has failed. It deletes nothing unless all
# that is mounted in them can be unmounted, so that a later run still finds the keys that identify the host.
empty_folders() {
	end_containers
	for folder in "$@"; do
		mounts_below "${folder:?}" | while IFS= read -r mount; do umount -l "$mount"; done
		[ -z "$(mounts_below "$folder")" ] || return 1
	done
	for folder in "$@"; do
		if [ -L "$folder" ]; then rm "$folder"; else rm -rf "${folder:?}"/* "$folder"/.[!.]*; fi || return
	done
}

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
	[ -n "$credential_files" ] || return 0
	echo "$credential_files" | while IFS= read -r path; do [ ! -f "$path" ] || echo "$path"; done
}

moved_kubelet_paths() {
	[ -n "$moved_kubelet" ] || return 0
	for entry in pods pki plugins plugins_registry pod-resources device-plugins checkpoints image_manager; do
		[ ! -e "$moved_kubelet/$entry" ] || echo "$moved_kubelet/$entry"
	done
	for path in "$moved_kubelet"/*_state; do [ ! -f "$path" ] || echo "$path"; done
}

# Backups that had no better place. They hold every Secret, and not each distribution's program takes all of $data.
backups_in_data() { existing ${data:+"$data/unseat-backups"}; }

all_remains() { remains && moved_paths && moved_kubelet_paths && backups_in_data; }

# Deletes each path of its input, and what it links to, once nothing is mounted there.
delete_paths() {
	while IFS= read -r doomed; do
		unmount_all "$doomed"
		[ -n "$(mounts_in "$doomed")" ] || rm -rf "$(resolved "$doomed")" "$doomed"
	done
}

# give_up_wipe WHAT quotes the last lines of the distribution's program.
give_up_wipe() { give_up "$1" "$(printf '%s\n' "$said" | tail -n 3)"; }

wipe_everything() {
	# Once the service is uninstalled, no later run could find these again.
	[ -z "$wal$moved_etcd$credential_files" ] || moved_paths | delete_paths
	[ -z "$moved_kubelet" ] || { end_containers && moved_kubelet_paths | delete_paths; }
	by_hand wipe_data </dev/null 8<&- 9<&-
	said=$failure
	[ ! -e "$data/unseat-backups" ] || backups_in_data | delete_paths
	forget_what_was_seen
	end_what_remains
	for dir in "$wal" "$moved_etcd" "$moved_kubelet"; do [ ! -d "$dir" ] || rmdir "$dir" 2>/dev/null; done
	left=$(all_remains)
	[ -z "$left" ] || give_up_wipe "delete $left"
	if in_use; then give_up_wipe "uninstall $service"; fi
	allow_starts
}
