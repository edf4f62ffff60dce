# Gives this host's member new data, or takes that back, unless the command is late or meant for another machine.
# It runs last, after the inputs and all other files. Start reading at its end.
#
# The inputs are those of fence.sh, and:
#
#   run, peers      the run that has the epoch, and the peer URLs of its new members
#   store           the folder that has etcd's folder "member"
#   file            what to send: "member/db" or "member/NAME.wal", the same in "copy/", or a path
#   base            "yes" if the new database is the old one with some blocks changed
#   blocks          a line "FIRST COUNT" for each stretch of the blocks that the input has, in gzip
#   size, sum       those of the new database
#   small_files     a line "NAME BASE64" for each of its other files
#   kept_as         the name that the copy of the old data keeps
#
# It prints "changed TEXT" for each change, and then "record LINE" or "refused REASON [DETAIL]". The reasons are
# "machine", "data", "format" and "failed" as in fence.sh, and:
#
#   rival     another run has the host, or has passed the point of no return
#   closed    this run has been undone
#   running   the member has run since it was stopped
#
# The record is one line: format, epoch, run, state, whether the service was active and enabled before the first run
# stopped it, and the peers. Package recovering has the states.

# Only a removal uses these inputs.
: "$boot"

# Sets $record, and $work for what a recovery keeps until it ends. Both are where the fence is durable.
find_record() {
	for dir in $state_dirs; do [ ! -e "$dir/recovery" ] || break; done
	[ -e "$dir/recovery" ] || find_durable_dir
	home=$dir record=$dir/recovery work=$dir/recovery.d
}

read_record() {
	format=1 held_epoch=0 held_run=- state=none was_active=no was_enabled=no held_peers=-
	[ ! -e "$record" ] || read -r format held_epoch held_run state was_active was_enabled held_peers <"$record"
	case $format:$held_epoch in
	[2-9]:*) refuse format ;;
	1: | 1:*[!0-9]* | [!1]* | 1[!:]*) give_up "read $record" "it is damaged; look at it, and then delete it" ;;
	esac
}

# put_line FILE LINE returns once the file has that line, on disk. It needs a subshell.
put_line() { rm -f "$1.new" && append "$1.new" "$2" && mv "$1.new" "$1" && sync "${1%/*}"; }

write_record() {
	by_hand mkdir -p "$home" || give_up "write to $home"
	by_hand put_line "$record" "1 $epoch $run $1 $was_active $was_enabled $peers" || give_up "write $record"
	state=$1 held_epoch=$epoch held_run=$run held_peers=$peers
}

is_ours() { [ "$held_epoch $held_run" = "$epoch $run" ]; }
is_committed() { case $state in replacing | replaced | started) ;; *) return 1 ;; esac; }
is_overtaken() { ! is_ours && [ "$held_epoch" -ge "$epoch" ]; }
is_open() { case $state in none | started | closed) return 1 ;; esac; }

refuse_unless_ours() {
	is_ours || refuse rival
	case $state in undoing | closed) refuse closed ;; esac
}

bars_removals() { find_fence && read -r line <"$fence" && [ "$line" = "2 recovering" ]; }

# The fence of a removal is kept for an undo. Without this, that removal's own undo could start the member.
bar_removals() {
	if ! bars_removals; then
		rm -f "$home/fence.before"
		if find_fence && read -r line <"$fence"; then put_line "$home/fence.before" "$line" || return; fi
		put_line "$home/fence" "2 recovering" || return
	fi
	delete_in fence "$memory_dirs"
}

# Succeeds if a removal had stopped the host before any recovery came, and nobody had started it since.
stopped_by_removal() { [ "$was_active $was_enabled" = "no no" ] && grep -qs '^1 .* stopped ' "$home/fence.before"; }

# admit_removals FENCE puts that file in the place of the bar, if it exists.
admit_removals() {
	bars_removals || return 0
	if [ -f "$1" ]; then mv "$1" "$home/fence"; else rm "$home/fence"; fi && sync "$home"
}

# Takes the host, also from an earlier run that can still be undone. It changes nothing else.
hold() {
	if is_ours; then
		refuse_unless_ours
		is_committed && return
	else
		case $state in replacing | replaced) refuse rival ;; esac
		is_overtaken && refuse rival
		compare_data
		[ "$data_is" = same ] || refuse data
		if ! is_open; then
			was_active=no was_enabled=no
			if service_active "$service"; then was_active=yes; fi
			if service_enabled "$service"; then was_enabled=yes; fi
			[ -z "$manager_error" ] || give_up "stop $service" "$manager_error"
		fi
		# Whatever an earlier run has staged is never used.
		write_record held
	fi
	by_hand bar_removals || give_up "write $home/fence"
}

member_runs() {
	forget_what_was_seen
	service_active "$service" || [ -n "$(service_processes)" ]
}

# Without a quorum, each of these would wait for its time-outs before it ends. None has anything to save: etcd has
# written its log before it answers.
# shellcheck disable=SC2046 # lists of IDs
stop_member() {
	fence=$home/fence
	if service_enabled "$service"; then disable "$service"; fi
	block_if_needed
	remember_dependants
	if member_runs; then
		service_begin_stop "$service" &
		asking=$!
		command -v rc-service >/dev/null || wait $asking
		kill -9 $(main_processes) $(own_processes kube-apiserver kube-controller kube-scheduler etcd) 2>/dev/null
		wait $asking
		forget_what_was_seen
		changed "stopped $service"
	fi
	halt no no
}

# own_processes NAME... lists those of the service's processes that have one of the names.
own_processes() {
	for pid in $(service_processes); do
		read -r name <"/proc/$pid/comm" && case " $* " in *" $name "*) echo "$pid" ;; esac
	done 2>/dev/null
}

# each_file FUNCTION calls it with the path of each file of the member.
each_file() {
	for path in "$store"/member/snap/* "$(log_path)"/*.wal; do
		[ ! -f "$path" ] || "$1" "$path" || return
	done
}

# copy_of PATH sets $copy. The copy is laid out as etcd's own folder is.
copy_of() { case $1 in *.wal) copy=$work/copy/wal/${1##*/} ;; *) copy=$work/copy/snap/${1##*/} ;; esac; }
copy_file() { copy_of "$1" && cp -p "$1" "$copy" && sync "$copy"; }
matches_copy() { copy_of "$1" && same_file "$1" "$copy"; }
print_size() { stat -L -c %s "$1"; }

# Not every system has cmp.
same_file() { [ -f "$2" ] && [ "$(cksum <"$1")" = "$(cksum <"$2")" ]; }

# need_room FOLDER BYTES leaves 256 MiB besides, since a full disk under etcd is an outage.
need_room() {
	needed=$(($2 / 1048576 + 256)) free=$(df -Pk "$1" | awk 'NR == 2 { print int($4 / 1024) }')
	[ "$free" -ge $needed ] || give_up "write to $1" "it has $free MiB free, and needs $needed MiB"
}

make_copy() {
	rm -rf "$work" && mkdir -p "$work/copy/snap" "$work/copy/wal" && each_file copy_file &&
		sync "$work/copy/snap" "$work/copy/wal" "$work/copy" "$work" "$home" || return
	each_file matches_copy || { echo "the copy differs from the data" && return 1; }
	put_line "$work/copied" "$epoch $run"
}

# Stops the host, and keeps a verified copy of its data.
stop() {
	refuse_unless_ours
	[ "$state" = held ] || return 0
	stop_member
	# Another attempt may be reading this copy.
	[ "$(cat "$work/copied" 2>/dev/null)" != "$epoch $run" ] || return 0
	rm -rf "$work"
	need_room "$home" "$(each_file print_size | awk '{ sum += $1 } END { printf "%.0f", sum }')"
	by_hand make_copy || give_up "copy the data to $work"
	changed "kept a verified copy of etcd's data"
}

# Takes the input before the lock, since its sender may vanish without a word.
receive() {
	[ -d "$work/copy" ] || { cat >/dev/null && return; }
	rm -f "$work"/input.*
	need_room "$home" $((2 * size))
	gzip -dc >"$work/input.$$" || exit 1
}

write_new_data() {
	rm -rf "$work/new" && mkdir "$work/new" && mv "$work/input.$$" "$work/new/blocks" || return
	[ "$base" = no ] || cat "$work/copy/snap/db" >"$work/new/db" || return
	skip=0
	while read -r first count; do
		[ -n "$first" ] || continue
		dd if="$work/new/blocks" of="$work/new/db" bs=65536 skip=$skip seek="$first" count="$count" conv=notrunc \
			2>"$work/new/said" || { cat "$work/new/said" && return 1; }
		skip=$((skip + count))
	done <<-EOF
		$blocks
	EOF
	rm -f "$work/new/blocks" "$work/new/said"
	while read -r name content; do
		[ -z "$name" ] || printf %s "$content" | base64 -d | gzip -dc >"$work/new/$name" || return
	done <<-EOF
		$small_files
	EOF
	sync "$work"/new/* "$work/new" "$work"
}

# Puts the new data beside the copy.
stage() {
	refuse_unless_ours
	[ "$state" = held ] || return 0
	[ "$(cat "$work/copied" 2>/dev/null)" = "$epoch $run" ] || fail "the data has no copy yet"
	by_hand mkdir -p "$store" || give_up "write to $store"
	need_room "$store" $((size - $(print_size "$store/member/snap/db" 2>/dev/null || echo 0)))
	by_hand write_new_data || fail "$failure"
	[ "$(sha256sum <"$work/new/db")" = "$sum  -" ] || fail "the new database has arrived with another SHA-256"
	write_record staged
}

# Refuses unless the data can be replaced, and the copy is still all that there is to it.
confirm() {
	refuse_unless_ours
	is_committed && return
	[ "$state" = staged ] || fail "the new data is not ready"
	if member_runs || ! each_file matches_copy; then refuse running; fi
}

put_new_data() {
	owner=$(stat -L -c %u:%g "$store") logs=$(log_path)
	mkdir -p "$store/member/snap" "$logs" && rm -f "$store"/member/snap/* "$logs"/*.wal "$logs"/*.tmp || return
	for new in "$work"/new/*; do
		case $new in *.wal) path=$logs/${new##*/} ;; *) path=$store/member/snap/${new##*/} ;; esac
		cat "$new" >"$path" && chown "$owner" "$path" && sync "$path" || return
		same_file "$new" "$path" || { echo "$path differs from what was written" && return 1; }
	done
	chown "$owner" "$store/member" "$store/member/snap" "$logs" &&
		sync "$store/member/snap" "$logs" "$store/member" "$store"
}

# Replaces the data. The service stays disabled meanwhile, so that no reboot starts a member on half of it.
replace() {
	refuse_unless_ours
	case $state in
	held) fail "the new data is not ready" ;;
	staged | replacing)
		if member_runs || service_enabled "$service"; then stop_member; fi
		write_record replacing
		by_hand put_new_data || give_up "replace the data in $store"
		write_record replaced
		changed "replaced etcd's data"
		;;
	esac
}

# On the first survivor, this is the point of no return.
commit() { confirm && replace; }

start() {
	refuse_unless_ours
	case $state in started) return 0 ;; replaced) ;; *) fail "the data has not been replaced" ;; esac
	[ ! -d "$work/copy" ] || { mv "$work/copy" "$home/$kept_as" && sync "$home"; } || fail "the copy cannot be kept"
	rm -rf "$work" "$home/fence.before"
	# The member has a new ID, so any command of an earlier removal finds other data.
	by_hand admit_removals "" || give_up "delete $home/fence"
	was_active=yes was_enabled=yes
	put_services_back
	forget_others
	write_record started
}

# Puts the host back, unless it is past the point of no return. It closes the epoch even if no hold has arrived yet.
undo() {
	is_overtaken && refuse rival
	if is_committed; then
		is_ours && return
		# An earlier recovery that has ended is nothing to this one, unless it ended after this one's plan.
		compare_data
		[ "$state $data_is" = "started same" ] || refuse rival
	fi
	if is_open; then
		write_record undoing
		if ! stopped_by_removal; then
			put_services_back
			forget_others
		fi
		rm -rf "$work"
		# From here on a removal may stop the host, which a retry must not undo.
		was_active=no was_enabled=no
		write_record undoing
		by_hand admit_removals "$home/fence.before" || give_up "put $home/fence back"
	fi
	write_record closed
}

inspect() {
	for path in "$(log_path)"/*.wal; do [ ! -f "$path" ] || echo "segment ${path##*/}"; done
}

send() {
	case $file in
	member/db) path=$store/member/snap/db ;;
	member/*) path=$(log_path)/${file#*/} ;;
	copy/*) copy_of "$file" && path=$copy ;;
	*) path=$file ;;
	esac
	[ -f "$path" ] || exit 66
	exec gzip -1 <"$path"
}

umask 077
undone='' for_good=no

is_machine "$machine" "$hostname" || refuse machine "$hostname_now"
find_record
case $action in send) send ;; inspect) ;; stage) receive; take_lock ;; *) take_lock ;; esac
read_record
"$action"
for kept in "$home"/before-recovery-*; do :; done
[ ! -d "$kept" ] || echo "copy $kept"
echo "record $held_epoch $held_run $state $held_peers"
