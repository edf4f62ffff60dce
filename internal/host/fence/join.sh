# Joins this host to a cluster, or takes that back, unless the command is late or meant for another machine.
# It runs last, after the inputs and all other files. Start reading at its end.
#
# The inputs:
#
#   action              the function to run
#   cluster, join       the cluster's ID, and the join's. A later join has a higher one
#   machine, hostname   the machine that it is for
#   data, program       the data dir, and the distribution's program
#   toward              the peer address of the controller that the newcomer is to be like
#   files               what to write: a line "WHEN MODE OWNER BASE64 PATH" for each file
#   arguments           those of the distribution's install command, quoted
#   path, sum           a large file to copy, and its SHA-256
#   keeper              the service that keeps a floating address, if the newcomer is to run one
#   lifetime            that of a token
#
# It prints "changed TEXT" for each change, and then "state STATE" or "refused REASON [DETAIL]". The reasons are:
#
#   machine   another machine has answered
#   late      this join has been undone, or a later one has been here
#   occupied  the host has an installation that this join did not make
#
# The record is one line: format, cluster ID, join ID and state. Its states are:
#
#   begun    the host was blank, and may have some of its files
#   started  the distribution has been started
#   joined   the host stays, so no undo wipes it
#   closed   the join is being undone
#   none     the join has been undone

# Only some distributions use these inputs.
: "$program" "$arguments" "$lifetime"

record=/var/lib/unseat/join

changed() { echo "changed $*" || :; } # the connection may be gone
refuse() { echo "refused $*"; exit 0; }
# A program that we start must not inherit the lock, or write into our report.
must() {
	failure=''
	"$@" >&2 9>&- </dev/null || { echo "$failure" >&2 && exit 1; }
}

# Sets $last_join, and $state, which is empty if this join has not been here.
read_record() {
	state='' last_join=0
	[ -f $record/state ] || return 0
	read -r _ its_cluster its_join its_state <$record/state
	[ "$its_cluster" = "$cluster" ] || return 0
	last_join=$its_join
	[ "$its_join" != "$join" ] || state=$its_state
}

write_record() {
	[ -n "$state" ] || rm -rf $record
	(umask 077 && mkdir -p $record) && echo "1 $cluster $join $1" >$record/state.new &&
		sync $record/state.new && mv $record/state.new $record/state && sync $record || exit 1
	state=$1
}

# Deletes all that is kept beside the record, such as tokens and the files that were replaced.
clear_record() { find $record -mindepth 1 -maxdepth 1 ! -name state -exec rm -rf {} + || exit 1; }

refuse_if_undone() { case $state in closed | none) refuse late ;; esac; }

# Succeeds if the host is still to be prepared.
begin() {
	refuse_if_undone
	if [ -z "$state" ]; then
		[ -z "$(leftovers)" ] || refuse occupied "$(leftovers)"
		write_record begun
	fi
	[ "$state" = begun ]
}

# make_folder PATH records each folder that it makes, the outermost first.
make_folder() {
	[ -z "$1" ] || [ -d "$1" ] || { make_folder "${1%/*}" && echo "$1" >>$record/written && mkdir -m 755 "$1"; }
}

# make_way PATH records a file before it is written, and keeps the one that is there for an undo.
make_way() {
	grep -qsxF "$1" $record/written && return
	make_folder "${1%/*}" || exit 1
	if [ -e "$1" ]; then mkdir -p "$record/replaced${1%/*}" && cp -p "$1" "$record/replaced$1" || exit 1; fi
	echo "$1" >>$record/written
}

# put PATH MODE writes its input to a file, which appears whole or not at all.
put() { (umask 077 && cat >"$1.unseat") && chmod "$2" "$1.unseat" && mv "$1.unseat" "$1"; }

# each_file FUNCTION calls it for each line of $files, with $when, $mode, $owner, $content and $path set.
each_file() {
	while read -r when mode owner content path; do
		[ -z "$path" ] || "$1" || exit 1
	done <<-EOF
		$files
	EOF
}

# A file is written "now", or only if it is "missing", or "later", once the host stays. A "private" one is the join's own.
write_file() {
	case $when in
	missing) [ ! -e "$path" ] || return 0 ;;
	later) path=$record/later$path ;;
	private) path=$record/$path ;;
	esac
	case $when in later | private) mkdir -p "${path%/*}" ;; *) make_way "$path" ;; esac
	printf %s "${content#=}" | base64 -d | put "$path" "$mode"
}

# The distribution makes its users as it is installed. One that the host lacks leaves the file to root.
give_file() { [ "$owner" = root ] || ! grep -qsxF "$path" $record/written || chown "$owner" "$path" 2>/dev/null || :; }

# Takes a large file from its input.
receive() {
	begin || return 0
	make_way "$path"
	(umask 077 && cat >"$path.unseat") || exit 1
	[ "$(sha256sum <"$path.unseat")" = "$sum" ] || { echo "the copy of $path has another SHA-256" >&2 && exit 1; }
	if [ "$path" = "$program" ]; then mode=755; else mode=644; fi
	chmod $mode "$path.unseat" && mv "$path.unseat" "$path" || exit 1
	changed "copied $path"
}

prepare() {
	begin || return 0
	each_file write_file
	install_service
	each_file give_file
	sync
	changed "put the cluster's keys and configuration"
}

start() {
	refuse_if_undone
	case $state in '') refuse late ;; joined) return 0 ;; esac
	[ "$state" = started ] || write_record started
	start_installation
}

# Prints "busy", "failure TEXT" or "restarts COUNT".
progress() { [ "$state" != started ] || installation_progress; }

# Makes the host a controller like any other. From here on it stays.
settle() {
	refuse_if_undone
	[ -n "$state" ] || refuse late
	write_record joined
	[ ! -d $record/later ] || (cd $record/later && find . -type f) | while IFS= read -r path; do
		mode=$(stat -c %a "$record/later/$path") || exit 1
		mkdir -p "/${path%/*}" && put "/$path" "$mode" <"$record/later/$path" || exit 1
	done || exit 1
	if [ -n "$keeper" ]; then
		must service_enable "$keeper"
		must service_start "$keeper"
		changed "enabled and started $keeper"
	fi
	clear_record
}

# Bars all further commands of this join, and ends the distribution's own. It leaves the member running.
close() {
	case $state in
	'') write_record none ;;
	begun | started | closed) write_record closed && end_installation ;;
	esac
}

# Takes back the files, once the distribution's data has been wiped.
withdraw() {
	[ "$state" = closed ] || return 0
	[ -z "$(leftovers)" ] || { echo "still there: $(leftovers)" >&2 && exit 1; }
	if [ -f $record/written ]; then
		sed '1!G;h;$!d' $record/written | while IFS= read -r path; do
			if [ -d "$path" ]; then rmdir "$path" 2>/dev/null; else rm -f "$path" "$path.unseat" || exit 1; fi
			[ ! -f "$record/replaced$path" ] || { mkdir -p "${path%/*}" && cp -p "$record/replaced$path" "$path"; } || exit 1
		done || exit 1
		changed "took back the files of the join"
	fi
	write_record none
	clear_record
}

trap : PIPE
trap 'exit 1' HUP TERM

is_machine "$machine" "$hostname" || refuse machine "$hostname_now"
case $action in
inspect | describe | checksum | send | lacks | invite | revoke)
	"$action"
	exit
	;;
esac
(umask 077 && : >>/run/unseat.lock) || exit 1
exec 9>>/run/unseat.lock
flock 9 || exit 1
read_record
[ "$last_join" -le "$join" ] || refuse late
"$action"
echo "state ${state:-none}"
