# Stops, restores or wipes this host, unless the command is late or meant for another machine.
# It runs last, after the inputs and all other files. Start reading at its end.
#
# The inputs, all from the plan:
#
#   action                      the function to run: yield, stop, restore, revive, retire or wipe
#   cluster, member, epoch      the member that the command is for ("-" on a worker), and the epoch of the run's claim
#   machine, hostname           the machine that it is for
#   authority, log              stamps of the data that it is for: of the CA, and of the member's log (none on a worker)
#   service, binary, socket     the distribution's service, its program, and its container runtime
#   addresses                   the floating addresses to give up
#   data, kubelet               the data dir, and the kubelet's
#   wal, moved_etcd, moved_kubelet    folders that a setting has moved, or nothing
#   wiped_folders, credential_files   what a wipe takes, one path on each line
#
# It prints "changed TEXT" for each change, and "refused REASON [DETAIL]" if it will not act. The reasons are:
#
#   machine  another machine has answered
#   format   a newer version has written the fence
#   data     the host has other data than the plan pinned
#   newer    a run with a later epoch has been here
#   closed   this run has been undone
#   running  the service runs again, after the stop that begins a wipe
#   mounted  a volume is mounted in a folder that the wipe would delete
#
# The fence is one line: format, cluster ID, member ID, epoch, state, and whether the service was
# active and enabled before the stop. Its states are:
#
#   stopped  a run has stopped the service, and its undo may start it again
#   closed   that run was undone, or has wiped a worker, so a late stop of the same epoch is refused
#   left     the member is gone, so no undo starts the service again

# A worker has no log. Nor has a controller whose member's data is lost.
has_member_data() { [ -n "$log" ]; }

changed() { echo "changed $*"; }
# A late command has often lost its connection, so nothing may depend on an echo having worked.
refuse() { echo "refused $*"; exit 0; }
# A program that we start must not inherit the lock, or write into our report.
run() { "$@" >&2 9>&- </dev/null; }
must() { run "$@" || exit 1; }

# Sets $state, $fence_epoch, $was_active and $was_enabled. A fence for another member is from an
# earlier installation, and counts as none.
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

# write_fence STATE replaces the fence, on disk before it returns. The epoch never goes back.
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

# this_run_wrote STATE succeeds if the fence has that state, and this command's epoch.
this_run_wrote() { [ "$state $fence_epoch" = "$1 $epoch" ]; }

refuse_if_overtaken() { [ "$fence_epoch" -le "$epoch" ] || refuse newer; }
refuse_if_undone() { if this_run_wrote closed; then refuse closed; fi; }

# Records what an undo must put back, before anything changes. It fails if this epoch has already
# retired the host, which leaves nothing to stop.
begin_stop() {
	[ $data_is = same ] || refuse data
	refuse_if_overtaken
	refuse_if_undone
	if this_run_wrote left; then return 1; fi
	# After an earlier stop, the fence already says how the service was before it.
	[ "$state" != stopped ] || { write_fence stopped && return; }
	was_active=no was_enabled=no
	if installed && service_active "$service"; then was_active=yes; fi
	if installed && service_enabled "$service"; then was_enabled=yes; fi
	forget_others
	write_fence stopped
	remember_alongside
}

# The first part of a stop: it gives up the floating addresses, and leaves the service running.
yield() {
	begin_stop || return 0
	bridge_addresses
	give_up_addresses
}

stop() {
	begin_stop || return 0
	halt "$was_enabled" "$was_active"
}

# Undoes a stop, and closes the epoch even if no stop has arrived yet.
restore() {
	refuse_if_overtaken
	# Never start a member that was removed, or data that is not the plan's.
	if [ "$state" = left ] || [ $data_is != same ]; then return 0; fi
	if [ "$state" = stopped ]; then
		remove_bridges
		put_services_back
	fi
	write_fence closed
	forget_others
}

# Undoes a stop without a claim: that of the given epoch, or with epoch 0 that of any.
revive() {
	[ "$state" = stopped ] || return 0
	[ "$epoch" = 0 ] || [ "$epoch" = "$fence_epoch" ] || return 0
	epoch=$fence_epoch
	restore
}

# Stops the host once its member is gone. It fails, and does nothing, if the data is gone too.
halt_for_good() {
	[ $data_is != other ] || refuse data
	if [ $data_is = absent ]; then
		# Either our own wipe has begun, or the host is blank. Any other service is not ours to stop.
		if [ "$state" != left ] && in_use; then refuse data; fi
		return 1
	fi
	# With the data of a member that is gone, no stop can be late. A worker's data proves less.
	if ! has_member_data; then
		refuse_if_overtaken
		refuse_if_undone
	fi
	this_run_wrote left || write_fence left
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
		# Data that is partly gone is deleted only to finish our own wipe.
		[ $data_is = same ] || [ "$state" = left ] || refuse data
		if installed && service_active "$service"; then refuse running; fi
		mounts=$(volumes) || exit 1
		[ -z "$mounts" ] || refuse mounted "$mounts"
		wipe_everything
		changed "wiped $data"
	elif [ "$state" = none ]; then
		# Nothing to wipe, and no fence of ours to remove.
		return 0
	fi
	forget_others
	if ! has_member_data; then
		# A worker has no member ID, so after it joins again only the fence can refuse a late command.
		write_fence closed
	else
		rm -f "$fence" && rmdir "${fence%/*}" 2>/dev/null
	fi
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
