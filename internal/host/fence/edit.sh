# Edits one file on a host that stays, unless the command is late or meant for another machine.
#
# The inputs:
#
#   action              the function to run: point, point_back, show or replace
#   cluster, epoch      the cluster, and the epoch of the run's claim
#   machine, hostname   the machine that it is for
#   data, wal           its data dir, and etcd's log if a setting has moved that
#   file                the file
#   server, service     for a kubeconfig: its new server, and the service that must read it again, if any
#   checksum, size      for replace: what show printed of the old content, and the length of the new
#
# It prints "refused REASON" as the fence does, or "failed TEXT". A late command does not outlive a reboot, so all
# that it remembers is in /run.

# The shared functions set these for other scripts.
: "${boot_now-}" "${unit_text-}"

refuse() { echo "refused $*"; exit 0; }
fail() { echo "$*" >&2; exit 1; }

# The draft begins as a copy, and so has the owner and the mode of the file.
begin_draft() {
	draft=$file.unseat
	trap 'rm -f "$draft"' EXIT
	rm -f "$draft" && (umask 077 && cp -p "$file" "$draft") || exit 1
}

install_draft() { sync "$draft" && mv "$draft" "$file" && sync "${file%/*}" || exit 1; }

set_server() {
	begin_draft
	server=$1 awk '!done && /^[ -]*server:/ && sub(/server:.*/, "") { $0 = $0 "server: " ENVIRON["server"]; done = 1 } 1' \
		"$file" >"$draft" || exit 1
	[ "$(setting_in "$draft" server)" = "$1" ] || fail "the server in $file cannot be changed"
	install_draft
}

restart() { [ -z "$service" ] || service_restart "$service" 3>&- || fail "$failure"; }

first_line() { sed -n 1p "$1" 2>/dev/null; }

# The old server is noted on the host, since the attempt that puts it back may be another one.
point() {
	[ "$(first_line "$note.back")" != "$cluster $epoch" ] || fail "an earlier attempt had to give up"
	current=$(setting_in "$file" server)
	if [ "$current" != "$server" ]; then
		echo "$server $current" >"$note" || exit 1
		set_server "$server"
	fi
	restart
}

point_back() {
	echo "$cluster $epoch" >"$note.back"
	[ "$(setting_in "$file" server)" = "$server" ] || return 0
	noted=$(first_line "$note")
	[ "${noted%% *}" = "$server" ] || fail "its old server is not known"
	set_server "${noted#* }"
	restart
}

show() { cksum <"$file" && cat "$file"; }

replace() {
	[ "$(cksum <"$file")" = "$checksum" ] || fail "$file has just been changed by someone else"
	begin_draft
	cat >"$draft" || exit 1
	[ "$(stat -c %s "$draft")" = "$size" ] || fail "the new content of $file was cut short"
	install_draft
}

trap : PIPE HUP
is_machine "$machine" "$hostname" || refuse machine "$hostname_now"
(umask 077 && : >>/run/unseat.lock && : >>/run/unseat.epoch) || exit 1
exec 9>>/run/unseat.lock
flock 9 || exit 1

if read -r its_cluster its_epoch </run/unseat.epoch && [ "$its_cluster" = "$cluster" ]; then
	[ "$its_epoch" -le "$epoch" ] || refuse newer
fi
echo "$cluster $epoch" >/run/unseat.epoch || exit 1
file=$(readlink -f "$file" || echo "$file")
note=/run/unseat.${file##*/}
{ failure=$("$action" 2>&1 >&3) || printf 'failed %s\n' "$failure"; } 3>&1
