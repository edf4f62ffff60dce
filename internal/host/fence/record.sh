# Reads and writes the fence, on a host where any write may fail.
#
# The fence is one line: format, cluster ID, member ID, epoch, state, and whether the service was
# active and enabled before the stop. Its states are:
#
#   stopped  a run has stopped the service, and its undo may start it again
#   closed   that run was undone, or has wiped a worker, so a late stop of the same epoch is refused
#   left     the member is gone, so no undo starts the service again
#
# While a recovery holds the host, the line is "2 recovering", for which every release refuses all commands.

# Every release locks the same file. If that cannot be made, the lock is one that needs no write and that only
# root can take. The file is made under that lock, so no two commands ever rely on different ones.
take_lock() {
	lock=/run/unseat.lock locked=no
	if [ ! -e $lock ]; then
		if command exec 8</proc/1/environ && flock 8; then locked=yes; fi
		(umask 077 && true >>$lock)
	fi 2>/dev/null
	if [ -e $lock ]; then command exec 9<$lock && flock 9; else [ $locked = yes ]; fi || fail "no lock can be taken"
}

# Succeeds if the words after the format are those of format 1.
is_well_formed() {
	case $its_cluster:$its_member in *[!0-9a-f:-]* | :* | *:) return 1 ;; esac
	case $its_epoch in '' | *[!0-9]* | ??????????*) return 1 ;; esac
	case $its_state in stopped | closed | left) ;; *) return 1 ;; esac
	case $its_active:$its_enabled in yes:yes | yes:no | no:yes | no:no) ;; *) return 1 ;; esac
}

# Sets $state, $fence_epoch, $was_active and $was_enabled. A fence for another member is from an
# earlier installation, and counts as none.
read_fence() {
	state=none fence_epoch=0 was_active=no was_enabled=no
	find_fence || return 0
	format='' its_cluster='' its_member='' its_epoch='' its_state='' its_active='' its_enabled=''
	read -r format its_cluster its_member its_epoch its_state its_active its_enabled <"$fence"
	case $format:$its_cluster in 2:recovering) refuse recovering ;; [2-9]:?*) refuse format ;; esac
	if [ "$format" != 1 ] || ! is_well_formed; then
		# What it said is lost, as in a reboot. If the service ran and no longer does, a run has stopped it.
		boot_now=$boot_now-damaged
		if [ "$ran" = yes ] && installed && ! service_active "$service"; then
			state=stopped was_active=yes was_enabled=yes
		fi
	elif [ "$its_cluster $its_member" = "$cluster $member" ]; then
		state=$its_state fence_epoch=$its_epoch was_active=$its_active was_enabled=$its_enabled
	fi
}

# Sets $dir to the state folder that has a fence, so that there is only ever one on disk. Otherwise it is
# the first that is on a disk, or on the same file system as the data.
find_durable_dir() {
	for dir in $state_dirs; do [ ! -e "$dir/fence" ] || return 0; done
	for dir in $state_dirs; do
		if [ -e "$dir" ]; then nearest=$dir; else nearest=${dir%/*}; fi
		if [ ! -d "$nearest" ] || [ ! -w "$nearest" ]; then continue; fi
		case $(stat -f -c %T "$nearest") in tmpfs | ramfs | overlay*) ;; *) return 0 ;; esac
		devices=$(stat -L -c %d "$nearest" "$data") && [ "${devices#*"$newline"}" = "${devices%"$newline"*}" ] && return
	done 2>/dev/null
	dir=${state_dirs%% *}
}

fence_is_on_disk() { case " $state_dirs " in *" ${fence%/*} "*) ;; *) return 1 ;; esac; }

# append FILE LINE... returns once the lines are on disk. The shell does not say why a write fails, and cat does.
append() {
	into=$1 && shift
	{ printf '%s\n' "$@" >>"$into"; } 2>/dev/null || printf '%s\n' "$@" | cat >>"$into" || return
	sync "$into"
}

# delete_in NAME "FOLDER FOLDER..." deletes the file of that name in each.
delete_in() {
	for dir in $2; do [ ! -e "$dir/$1" ] || rm -rf "${dir:?}/$1" || return; done
}

# replace_fence FOLDER STATE needs a subshell.
replace_fence() {
	umask 077
	[ ! -d "$1/fence" ] || delete_in fence "$1" || return
	{ [ -d "$1" ] || mkdir -p "$1"; } && delete_in fence.new "$1" &&
		append "$1/fence.new" "1 $cluster $member $epoch $2 $was_active $was_enabled" &&
		mv "$1/fence.new" "$1/fence" && sync "$1"
}

# write_fence_in FOLDER STATE also deletes each fence that would be read in its place. The epoch never goes back.
write_fence_in() {
	[ "$epoch" -ge "$fence_epoch" ] || epoch=$fence_epoch
	by_hand replace_fence "$1" "$2" || return
	fence=$1/fence
	delete_in fence "${memory_dirs%%"$1"*}"
}

write_fence_to_disk() {
	find_durable_dir
	write_fence_in "$dir" "$1"
}

write_fence() {
	write_fence_to_disk "$1" || write_fence_in "${memory_dirs#* }" "$1" || write_fence_in "${memory_dirs% *}" "$1"
}
