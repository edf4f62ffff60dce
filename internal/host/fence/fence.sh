# Stops, restores or wipes this host, unless the command is late or meant for another machine.
# Prints "changed TEXT" for each change, and "refused REASON [DETAIL]" if it will not act.
#
# The fence is one line: format, cluster ID, member ID, epoch, state, and whether the service was
# active and enabled before the stop. Its states are:
#
#   stopped  a run has stopped the service, and its undo may start it again
#   closed   that run was undone, so a late stop of the same epoch is refused
#   left     the member is gone, so the service is never started again

changed() { echo "changed $*"; }
# A late command has often lost its connection, so nothing may depend on an echo having worked.
refuse() { echo "refused $*"; exit 0; }
# A program that we start must not inherit the lock, or write into our report.
run() { "$@" >&2 9>&- </dev/null; }
must() { run "$@" || exit 1; }

# Sets $state, $fence_epoch, $was_active and $was_enabled. A fence for another member is from an
# earlier life of this host, and counts as none.
read_fence() {
	fence=$(fence_file) state=none fence_epoch=0 was_active=no was_enabled=no
	[ -f "$fence" ] || return 0
	read -r format its_cluster its_member its_epoch its_state its_active its_enabled <"$fence"
	[ "$format" = 1 ] || refuse format
	if [ "$its_cluster $its_member" = "$cluster $member" ]; then
		state=$its_state fence_epoch=$its_epoch was_active=$its_active was_enabled=$its_enabled
	fi
}

# Prints the first state folder that is on a disk, or on the same file system as the data.
durable_dir() {
	data_device=$(stat -L -c %d "$data" 2>/dev/null)
	for dir in $state_dirs; do
		nearest=$(first_of "$dir" "${dir%/*}")
		[ -w "$nearest" ] || continue
		case $(stat -f -c %T "$nearest") in
		tmpfs | ramfs | overlay*) [ "$(stat -L -c %d "$nearest")" = "$data_device" ] || continue ;;
		esac
		echo "$dir" && return
	done
	echo "${state_dirs%% *}"
}

# A fence that exists stays where it is, so that there is only ever one.
make_state_dir() {
	[ -f "$fence" ] || fence=$(durable_dir)/fence
	(umask 077 && mkdir -p "${fence%/*}") || exit 1
}

write_fence() {
	[ "$epoch" -ge "$fence_epoch" ] || epoch=$fence_epoch
	make_state_dir
	echo "1 $cluster $member $epoch $1 $was_active $was_enabled" >"$fence.new" &&
		sync "$fence.new" && mv "$fence.new" "$fence" && sync "${fence%/*}" || exit 1
}

# Sets $data_is to "same" if the host has the data that the plan pinned, "absent" if all or a part of
# that is gone, and "other" if it has another cluster's keys or another member's log.
compare_data() {
	authority_now=$(authority_stamp) log_now=$(log_head)
	data_is=same
	if [ -z "$authority_now" ] && [ -n "$authority" ]; then data_is=absent; fi
	if [ -z "$log_now" ] && [ -n "$log" ]; then data_is=absent; fi
	if [ -n "$authority_now" ] && [ "$authority_now" != "$authority" ]; then data_is=other; fi
	case $log_now in "" | *"${log:-none}"*) ;; *) data_is=other ;; esac
}

refuse_if_overtaken() { [ "$fence_epoch" -le "$epoch" ] || refuse newer; }
refuse_if_undone() { [ "$state $fence_epoch" != "closed $epoch" ] || refuse closed; }

# Records what an undo must put back, before anything changes. It fails if this epoch has already
# retired the host, which leaves nothing to stop.
begin_stop() {
	[ $data_is = same ] || refuse data
	refuse_if_overtaken
	refuse_if_undone
	[ "$state $fence_epoch" != "left $epoch" ] || return 1
	if [ "$state" != stopped ]; then
		was_active=no was_enabled=no
		if installed && service_active "$service"; then was_active=yes; fi
		if installed && service_enabled "$service"; then was_enabled=yes; fi
		forget_others
	fi
	write_fence stopped
}

yield() {
	begin_stop || return 0
	bridge_addresses
	give_up_addresses
}

stop() {
	begin_stop || return 0
	halt "$was_enabled" "$was_active"
}

restore() {
	refuse_if_overtaken
	[ "$state" != left ] && [ $data_is = same ] || return 0
	if [ "$state" = stopped ]; then
		remove_bridges
		put_services_back
	fi
	write_fence closed
	forget_others
}

revive() {
	[ "$state" = stopped ] || return 0
	[ "$epoch" = 0 ] || [ "$epoch" = "$fence_epoch" ] || return 0
	epoch=$fence_epoch
	restore
}

halt_for_good() {
	[ $data_is != other ] || refuse data
	if [ $data_is = absent ]; then
		# Either our own wipe has begun, or the host is blank. Any other service is a stranger's.
		[ "$state" = left ] || ! in_use || refuse data
		return 1
	fi
	# With the data of a member that is gone, no stop can be late. A worker's data proves less.
	[ -n "$log" ] || { refuse_if_overtaken && refuse_if_undone; }
	[ "$state $fence_epoch" = "left $epoch" ] || write_fence left
	halt no no
}

retire() {
	halt_for_good || return 0
	end_containers
	await_keepers
	keep_down || :
}

wipe() {
	if [ -n "$(all_remains)" ] || in_use; then
		halt_for_good
		[ $data_is = same ] || [ "$state" = left ] || refuse data
		if installed && service_active "$service"; then refuse running; fi
		mounts=$(volumes) || exit 1
		[ -z "$mounts" ] || refuse mounted "$mounts"
		wipe_everything
		changed "wiped $data"
	elif [ "$state" = none ]; then
		return 0
	fi
	forget_others
	# Where no member ID can turn a late command away from the host's next life, the fence must.
	if [ -z "$log" ]; then write_fence closed; else rm -f "$fence" && rmdir "${fence%/*}" 2>/dev/null; fi
	return 0
}

# A trap waits for the running command, so the lock is kept until that has ended. A signal may have
# killed that command too, and then its silence must not be taken for an answer.
trap : PIPE
trap 'exit 1' HUP TERM

if [ "$(machine_id)" != "$machine" ] || [ "$(uname -n)" != "$hostname" ]; then refuse machine "$(uname -n)"; fi
(umask 077 && : >>/run/unseat.lock) || exit 1
exec 9>>/run/unseat.lock
flock 9 || exit 1

read_fence
compare_data
"$action"
