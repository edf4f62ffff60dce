# Stops, restores or wipes this host, unless the command is late or meant for another machine.
# Prints "changed TEXT" for each change, and "refused REASON [DETAIL]" if it will not act.

action=$1 cluster=$2 member=${3:--} epoch=$4 machine=$5 hostname=$6
service=$7 data=$8 kubelet=$9 authority=${10} log=${11} binary=${12} socket=${13}
fence=$state_dir/fence

changed() { echo "changed $*"; }
# A late command has often lost its connection, so nothing may depend on an echo having worked.
refuse() { echo "refused $*"; exit 0; }
# A program that we start must not inherit the lock, or write into our report.
run() { "$@" >&2 9>&- </dev/null; }
must() { run "$@" || exit 1; }

# A trap waits for the running command, so the lock is kept until that has ended. A signal may have
# killed that command too, and then its silence must not be taken for an answer.
trap : PIPE
trap 'exit 1' HUP TERM

[ "$(machine_id)" = "$machine" ] && [ "$(uname -n)" = "$hostname" ] || refuse machine "$(uname -n)"
(umask 077 && mkdir -p "$state_dir" && : >>/run/unseat.lock) || exit 1
exec 9>>/run/unseat.lock
flock 9 || exit 1

# A fence for another member is from an earlier life of this host, and counts as none.
state=none fenced=0 was_active=no was_enabled=no
if [ -f "$fence" ]; then
	read -r format f_cluster f_member f_epoch f_state f_active f_enabled <"$fence"
	[ "$format" = 1 ] || refuse format
	if [ "$f_cluster $f_member" = "$cluster $member" ]; then
		state=$f_state fenced=$f_epoch was_active=$f_active was_enabled=$f_enabled
	fi
fi

# The data is the same as was pinned, absent in part or whole, or some other member's.
found=same
case $(authority_stamp) in "$authority") ;; "") found=absent ;; *) found=other ;; esac
head=$(log_head)
if [ -z "$head" ]; then
	[ -z "$log" ] || [ $found = other ] || found=absent
else
	case $head in *"${log:-none}"*) ;; *) found=other ;; esac
fi

write_fence() {
	[ "$epoch" -ge "$fenced" ] || epoch=$fenced
	echo "1 $cluster $member $epoch $1 $was_active $was_enabled" >"$fence.new" &&
		sync "$fence.new" && mv "$fence.new" "$fence" && sync "$state_dir" || exit 1
}

installed() { [ -n "$service" ] && present && service_text "$service" >/dev/null; }
in_use() { installed && { service_active "$service" || service_enabled "$service"; }; }

# Lists the service, and those alongside it that this host has.
units() {
	[ -n "$service" ] && present || return 0
	echo "$service"
	for unit in $alongside; do
		if service_text "$unit" >/dev/null; then echo "$unit"; fi
	done
}

refuse_if_late() {
	[ "$fenced" -le "$epoch" ] || refuse newer
	[ "$state $fenced" != "closed $epoch" ] || refuse closed
}

# end_pods TENTHS NAME... ends those of the distribution's static pods, and kills them if they take
# longer. Their files stay, so the kubelet runs them again when it starts.
end_pods() {
	grace=$1 waited=0 && shift
	while pids=$(static_pods "$@") && [ -n "$pids" ]; do
		case $waited in
		0) kill $pids ;;
		"$grace") kill -9 $pids ;;
		esac 2>/dev/null
		[ $waited -lt $((grace + 100)) ] || { echo "still running:" $pids >&2; exit 1; }
		sleep 0.1 2>/dev/null || sleep 1
		waited=$((waited + 1))
	done
	[ $waited = 0 ] || ended=yes
}

# Disabled first, so that a reboot half-way does not bring it back.
halt() {
	all=$(units) ended=no recheck=
	# What an attempt did whose reply was lost is reported by the next.
	for unit in $all; do
		if service_enabled "$unit"; then must service_disable "$unit" && changed "disabled $unit"; elif [ "$1" = yes ]; then changed "disabled $unit"; fi
	done
	for unit in $all; do
		if service_active "$unit"; then recheck=$all && must service_stop "$unit" && changed "stopped $unit"; elif [ "$2" = yes ]; then changed "stopped $unit"; fi
	done
	for unit in $recheck; do
		if service_active "$unit"; then echo "$unit is still active" >&2; exit 1; fi
	done
	# An API server has nothing to save, and would wait a minute for its watches to end.
	end_pods 20 kubelet kube-apiserver kube-controller kube-scheduler
	end_pods 300 etcd
	[ $ended = no ] || changed "ended the static pods of the control plane"
}

stop() {
	[ $found = same ] || refuse data
	refuse_if_late
	[ "$state $fenced" != "left $epoch" ] || return 0
	if [ "$state" != stopped ]; then
		was_active=no was_enabled=no
		if installed; then
			if service_active "$service"; then was_active=yes; fi
			if service_enabled "$service"; then was_enabled=yes; fi
		fi
	fi
	write_fence stopped
	halt "$was_enabled" "$was_active"
}

restore() {
	[ "$fenced" -le "$epoch" ] || refuse newer
	[ "$state" != left ] && [ $found = same ] || return 0
	for unit in $(units); do
		if [ "$state $was_enabled" = "stopped yes" ]; then must service_enable "$unit" && changed "enabled $unit"; fi
		if [ "$state $was_active" = "stopped yes" ]; then must service_start "$unit" && changed "started $unit"; fi
	done
	write_fence closed
}

revive() {
	[ "$state" = stopped ] || return 0
	epoch=$fenced
	restore
}

retire() {
	[ $found != other ] || refuse data
	if [ $found = absent ]; then
		[ "$state" = left ] || ! in_use || refuse data
		return 0
	fi
	# With the data of a member that is gone, no stop can be late. A worker's data proves less.
	[ -n "$log" ] || refuse_if_late
	[ "$state $fenced" = "left $epoch" ] || write_fence left
	halt no no
	[ "$action" = wipe ] || keep_down || :
}

resolved() { readlink -f "$1" 2>/dev/null || echo "$1"; }

# delete_linked PATH... deletes those of the paths in the data that are reached through a link.
delete_linked() {
	for path in "$@"; do
		real=$(resolved "$path")
		if [ -L "$data" ] || [ "$real" != "$(resolved "$data")${path#"$data"}" ]; then rm -rf "$real" || return; fi
	done
}

# Lists the mounts at and below a folder, deepest first.
mounts_in() {
	dir=$(resolved "$1") awk '{ gsub(/\\040/, " ", $5) } index($5 "/", ENVIRON["dir"] "/") == 1 { print $5 }' /proc/self/mountinfo | sort -r
}

# Lists what is mounted in the folders that a wipe takes, other than the scratch space of pods and
# containers, and the disks that hold the kubelet's folder or the member's.
volumes() {
	pods=${kubelet:-$data/kubelet}
	dirs=$({ folders && echo "$data" && echo "$pods"; } | while IFS= read -r dir; do [ -z "$dir" ] || resolved "$dir"; done)
	dirs=$dirs kubelet=$(resolved "$pods") store=$(resolved "$(log_path | sed 's,/member/wal$,,')") awk '
		function holds(dir, inner) { return index(inner "/", dir "/") == 1 }
		BEGIN { split(ENVIRON["dirs"], dirs, "\n") }
		{ path = $5; gsub(/\\040/, " ", path); for (i = 7; i < NF && $i != "-"; i++); type = $(i + 1) }
		{ taken = 0; for (d in dirs) if (holds(dirs[d], path) && path != dirs[d]) taken = 1 }
		!taken || holds(path, ENVIRON["kubelet"]) || holds(path, ENVIRON["store"]) { next }
		(path " " $4) ~ /\/kubernetes\.io~(projected|secret|configmap|downward-api|empty-dir)\// { next }
		path ~ /\/io\.containerd\.runtime\.[^\/]*\/.*\/rootfs$/ { next }
		type == "overlay" || type == "nsfs" || type == "tmpfs" && path ~ /\/volume-subpaths\/|\/shm$/ { next }
		{ print path }' /proc/self/mountinfo
}

wipe() {
	if [ -n "$(remains)" ] || in_use; then
		retire
		[ $found = same ] || [ "$state" = left ] || refuse data
		if installed && service_active "$service"; then refuse running; fi
		mounts=$(volumes) || exit 1
		[ -z "$mounts" ] || refuse mounted "$mounts"
		run wipe_data
		if in_use; then echo "$service is still in use" >&2; exit 1; fi
		[ -z "$(remains)" ] || { echo "still there:" $(remains) >&2; exit 1; }
		changed "wiped $data"
	elif [ "$state" = none ]; then
		rmdir "$state_dir" 2>/dev/null
		return 0
	fi
	# Where no member ID can turn a late command away from the host's next life, the fence must.
	if [ -z "$log" ]; then write_fence closed; else rm -f "$fence" && rmdir "$state_dir" 2>/dev/null; fi
	return 0
}

"$action"
