# Functions for systemd and OpenRC, in POSIX sh with nothing that BusyBox lacks.
# The service manager is asked, and never the distribution: `k0s status` can block for a minute,
# and calls a removed controller stopped while it runs.
#
# A manager that fails a simple question, or hangs, is not called again. $manager_error then says why, and its
# files and the processes answer in its place. A function that fails says why in $failure.

unit_dir=/etc/systemd/system
# What is here lasts until the next boot.
runtime_unit_dir=/run/systemd/system
manager_error='' asked_about=''
newline='
'
# Time limits, in seconds. systemd kills a service that takes 90 to stop, and RKE2 can take minutes to start.
question_time=10 change_time=30 stop_time=100 start_time=450

# within SECONDS COMMAND... needs a subshell. timeout leaves our process group, so a signal is passed on to it.
within() {
	if command -v timeout >/dev/null; then timeout "$@" & else shift; "$@" & fi
	trap 'kill $!' HUP TERM
	wait $!
}

# manager SECONDS COMMAND... leaves the command's output in $answer. The command must not inherit the fence's locks.
manager() {
	answer='' failure=$manager_error
	[ -z "$manager_error" ] || return 1
	answer=$(within "$@" 2>&1 8<&- 9<&-) && return
	status=$?
	failure="$2 $3: ${answer:-exit status $status}"
	case $status in 124 | 143) failure="$2 $3: no answer within $1 s" manager_error=$failure ;; esac
	return $status
}

# What was seen of services and processes is kept until the script changes something.
forget_what_was_seen() { asked_about='' && unset known_processes; }

# order SECONDS COMMAND... has the manager change something.
order() { forget_what_was_seen && manager "$@"; }

# by_hand COMMAND... does without the manager.
by_hand() { failure=$("$@" 2>&1); }

# unit_processes UNIT lists what runs for a unit, other than its pods.
unit_processes() {
	[ "$1" != "$service" ] || main_processes
	# shellcheck disable=SC2046 # these paths have no spaces
	outside_pods $(grep -lsE "/($1\\.service|openrc\\.$1)(/|\$)" /proc/[0-9]*/cgroup)
}

if command -v rc-service >/dev/null && [ ! -d /run/systemd/system ]; then
	service_installed() { unit_file=/etc/init.d/$1 && [ -f "$unit_file" ]; }
	read_service() { unit_text=$(cat "/etc/init.d/$1"); }
	service_active() {
		manager $question_time rc-service "$1" status || [ $? -ne 3 ] || return 1
		[ -z "$manager_error" ] || [ -n "$(unit_processes "$1")" ]
	}
	service_enabled() { [ -e "/etc/runlevels/default/$1" ]; }
	service_start() { order $start_time rc-service "$1" start; }
	service_restart() { order $start_time rc-service "$1" restart; }
	service_stop() { order $stop_time rc-service "$1" stop; }
	service_begin_stop() { service_stop "$1"; }
	service_enable() { order $change_time rc-update add "$1" default; }
	service_disable() { order $change_time rc-update del "$1" default || by_hand rm "/etc/runlevels/default/$1"; }
	service_properties() { values=; }
	service_reload() { :; }
else
	# service_installed UNIT sets $unit_file. It looks where systemd does, in the same order.
	service_installed() {
		for unit_folder in /run/systemd/transient /run/systemd/generator.early $unit_dir $unit_dir.attached \
			$runtime_unit_dir $runtime_unit_dir.attached /run/systemd/generator /usr/local/lib/systemd/system \
			/usr/lib/systemd/system /lib/systemd/system /run/systemd/generator.late; do
			unit_file=$unit_folder/$1.service
			[ ! -e "$unit_file" ] || return 0
		done
		return 1
	}
	# ask_about UNIT leaves all that any script needs to know in $description, a line NAME=VALUE for each.
	ask_about() {
		[ "$1" != "$asked_about" ] || return 0
		manager $question_time systemctl show --property=ActiveState,DropInPaths,NRestarts,RefuseManualStop \
			--property=UpheldBy,WantedBy,RequiredBy,BoundBy,ConsistsOf,TriggeredBy "$1"
		asked_about=$1 description=$newline$answer
		case $description in
		*"${newline}ActiveState="[a-z]*) ;;
		*) description='' manager_error=${failure:-"systemctl show: $answer"} ;;
		esac
	}
	# service_properties UNIT NAME... sets $values to the words of those properties.
	service_properties() {
		ask_about "$1" && shift
		values=
		for property in "$@"; do
			value=${description#*"$newline$property="}
			[ "$value" != "$description" ] || continue
			value=${value%%"$newline"*}
			values=$values${values:+${value:+ }}$value
		done
	}
	# read_service UNIT sets $unit_text, which includes its drop-ins.
	read_service() {
		service_installed "$1"
		service_properties "$1" DropInPaths
		[ -z "$manager_error" ] || values="/usr/lib/systemd/system/$1.service.d/*.conf
			$runtime_unit_dir/$1.service.d/*.conf $unit_dir/$1.service.d/*.conf"
		# shellcheck disable=SC2086 # a list of paths or patterns
		unit_text=$(grep -hs '' "$unit_file" $values)
	}
	service_active() {
		service_properties "$1" ActiveState
		case $values in
		inactive | failed) return 1 ;;
		'') [ -n "$(unit_processes "$1")" ] ;;
		esac
	}
	# service_enabled UNIT succeeds if a link makes it start with the host.
	service_enabled() {
		for link in "$unit_dir"/*.wants/"$1.service" "$unit_dir"/*.requires/"$1.service" \
			"$unit_dir"/*.upholds/"$1.service"; do
			[ ! -L "$link" ] || return 0
		done
		return 1
	}
	service_start() { order $start_time systemctl start "$1"; }
	service_restart() { order $start_time systemctl restart "$1"; }
	service_stop() { order $stop_time systemctl stop "$1"; }
	service_begin_stop() { order $change_time systemctl stop --no-block "$1"; }
	service_enable() { order $change_time systemctl enable "$1" || by_hand link_unit "$1"; }
	link_unit() {
		service_installed "$1" || return
		for target in $(sed -n 's/^WantedBy=//p' "$unit_file" | grep . || echo multi-user.target); do
			mkdir -p "$unit_dir/$target.wants" && ln -sf "$unit_file" "$unit_dir/$target.wants/" || return
		done
	}
	# `systemctl disable` would also delete the link by which a linked unit is installed.
	service_disable() {
		[ ! -L "$unit_dir/$1.service" ] && order $change_time systemctl disable "$1" && ! service_enabled "$1" && return
		by_hand rm -f "$unit_dir"/*.wants/"$1.service" "$unit_dir"/*.requires/"$1.service" \
			"$unit_dir"/*.upholds/"$1.service" || return
		service_reload || :
	}
	# A signal makes systemd reload too, where systemctl cannot reach it. Nothing says whether it has.
	service_reload() {
		order $change_time systemctl daemon-reload && return
		if grep -qsx systemd /proc/1/comm; then kill -HUP 1; fi
		return 1
	}
fi
