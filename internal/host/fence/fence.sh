# Stops, restores or wipes this host, unless the command is late or meant for another machine.
# It runs last, after the inputs and all other files. Start reading at its end.
#
# The inputs, all from the plan:
#
#   action                      the function to run: yield, stop, restore, revive, retire or wipe
#   cluster, member, epoch      the member that the command is for ("-" on a worker), and the epoch of the run's claim
#   machine, hostname           the machine that it is for
#   boot                        what the host said of its boot before the run last read its claim, or nothing
#   ran                         "yes" if the service ran before any run touched it
#   authority, log              stamps of the data that it is for: of the CA, and of the member's log (none on a worker)
#   service, binary, socket     the distribution's service, its program, and its container runtime
#   addresses                   the floating addresses to give up
#   data, kubelet               the data dir, and the kubelet's
#   wal, moved_etcd, moved_kubelet    folders that a setting has moved, or nothing
#   wiped_folders, credential_files   what a wipe takes, one path on each line
#
# It prints "changed TEXT" for each change, "undone WHAT: WHY" for what a retire had to leave out, and
# "refused REASON [DETAIL]" if it goes no further. The reasons are:
#
#   machine    another machine has answered
#   format     a newer version has written the fence
#   recovering a recovery holds the host
#   data       the host has other data than the plan pinned
#   newer      a run with a later epoch has been here
#   closed     this run has been undone
#   forgot     the fence may have forgotten either of those two. The detail is the boot to send next time
#   postponed  this host can only be stopped for good, after the leave
#   failed     the host cannot do it, and waiting will not help
#   running    the service runs again, after the stop that begins a wipe
#   mounted    a volume is mounted in a folder that the wipe would delete

# A worker has no log. Nor has a controller whose member's data is lost.
has_member_data() { [ -n "$log" ]; }

# Within one boot it is the same machine, though a failing disk may no longer give its ID. If it has a new ID or
# name, that is enough only for an undo. Containers share a boot, so the data must agree too.
is_pinned_machine() {
	[ "$machine_now $hostname_now" != "$machine $hostname" ] || return 0
	[ -n "$boot" ] && [ "${boot%-damaged}" = "$boot_now" ] && compare_data && [ "$data_is" = same ] &&
		{ [ "$action" = restore ] || [ "$machine_now $hostname_now" = " $hostname" ]; }
}

# this_run_wrote STATE succeeds if the fence has that state, and this command's epoch.
this_run_wrote() { [ "$state $fence_epoch" = "$1 $epoch" ]; }

refuse_if_overtaken() { [ "$fence_epoch" -le "$epoch" ] || refuse newer; }
refuse_if_undone() { if this_run_wrote closed; then refuse closed; fi; }
# A reboot loses a fence in memory, and damage one on disk. Only the claim can then tell that a command is not late.
refuse_if_forgotten() { [ "${boot:-$boot_now}" = "$boot_now" ] || refuse forgot "$boot_now"; }

refuse_if_late() {
	refuse_if_overtaken
	refuse_if_undone
	refuse_if_forgotten
}

# begin_stop WRITER records what an undo must put back, before anything changes. It fails if this epoch has
# already retired the host, which leaves nothing to stop.
begin_stop() {
	[ $data_is = same ] || refuse data
	refuse_if_late
	if this_run_wrote left; then return 1; fi
	active=no enabled=no
	if installed && service_active "$service"; then active=yes; fi
	[ -z "$manager_error" ] || give_up "stop $service" "$manager_error"
	# After an earlier stop, the fence already says how the service was before it.
	[ "$state" != stopped ] || { "$1" stopped || give_up "record the stop"; return 0; }
	if installed && service_enabled "$service"; then enabled=yes; fi
	was_active=$active was_enabled=$enabled
	forget_others
	"$1" stopped || give_up "record the stop"
	remember_alongside
}

# The first part of a stop: it gives up the floating addresses, and leaves the service running.
yield() {
	begin_stop write_fence || return 0
	bridge_addresses
	give_up_addresses
}

# A service would not start again on a disk that takes no write, so here a fence in memory is not enough.
stop() {
	begin_stop write_fence_to_disk || return 0
	halt "$was_enabled" "$was_active"
}

# Undoes a stop, and closes the epoch even if no stop has arrived yet.
restore() {
	refuse_if_overtaken
	# Never start a member that was removed, or data that is not the plan's.
	if [ "$state" = left ] || [ $data_is != same ]; then return 0; fi
	refuse_if_forgotten
	if [ "$state" = stopped ]; then
		remove_bridges
		put_services_back
	fi
	# A host that can write nowhere takes no stop either.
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
	has_member_data || refuse_if_late
	this_run_wrote left || write_fence left
	halt no no
	return 0
}

retire() {
	halt_for_good || return 0
	end_what_remains
	keep_down
	printf %s "$undone"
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
		delete_in fence "$memory_dirs $state_dirs"
		# shellcheck disable=SC2086 # lists of folders
		rmdir $memory_dirs $state_dirs 2>/dev/null
	fi
	return 0
}

undone=
case $action in retire | wipe) for_good=yes ;; *) for_good=no ;; esac
# Nothing is lost by killing a service whose member is gone.
[ $for_good = no ] || stop_time=30

identify_machine
is_pinned_machine || refuse machine "$hostname_now"
take_lock
read_fence
compare_data
# Each action says for itself if it has failed.
"$action" || :
