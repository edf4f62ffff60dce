# Stops the distribution's services so that they stay stopped, ends their processes, and puts them back.

installed() { [ -n "$service" ] && present && service_installed "$service"; }
in_use() { installed && { service_active "$service" || service_enabled "$service"; }; }

# keep_installed "UNIT UNIT..." sets $kept to those that this host has.
keep_installed() {
	kept=
	for unit in $1; do
		if service_installed "$unit"; then kept="$kept $unit"; fi
	done
}

# Sets $own_units to the service and those alongside it, and $own_agents to the agents.
find_units() {
	keep_installed "$agents" && own_agents=$kept
	keep_installed "$alongside" && own_units="$service$kept"
	[ -n "$service" ] && present || own_units=
}

# Other services than those are stopped too. A file beside the fence has a line "enabled UNIT",
# "active UNIT", or "blocked UNIT", for each change, which is written before the change.
others() { for dir in $memory_dirs $state_dirs; do [ ! -f "$dir/others" ] || cat "$dir/others"; done; }
forget_others() { delete_in others "$memory_dirs $state_dirs"; }
remember() {
	[ $for_good = yes ] || remembers "$*" || by_hand append "${fence%/*}/others" "$*" || give_up "record the stop"
}

remembers() { others | grep -qxF "$*"; }

remember_alongside() {
	[ -n "$alongside" ] || return 0
	keep_installed "$alongside"
	for unit in $kept; do
		if service_enabled "$unit"; then remember enabled "$unit"; fi
		if service_active "$unit"; then remember active "$unit"; fi
	done
	remember listed alongside
}

disable() { if service_disable "$1"; then changed "disabled $1"; else fall_short "disable $1"; fi; }

# stop_with FUNCTION UNIT leaves a service that the manager does not stop to stop_by_hand.
stop_with() {
	if "$1" "$2"; then changed "stopped $2" && return; fi
	[ $for_good = yes ] || give_up "stop $2"
	manager_error=$failure
}

# stop_other UNIT FUNCTION disables such a service, and stops it with the function. A fence in memory would
# not remember after a reboot that it was enabled.
stop_other() {
	if service_enabled "$1" && { [ $for_good = yes ] || fence_is_on_disk; }; then
		remember enabled "$1"
		disable "$1"
	fi
	if service_active "$1"; then remember active "$1" && stop_with "$2" "$1"; fi
}

# Disabling a service does not keep another unit or an agent from starting it. This drop-in does, for
# as long as a marker is in the data. So whoever resets the host can install the service again.
drop_in=$unit_dir/$service.service.d/zz-unseat.conf
marker=$data/stopped-by-unseat

write_block() {
	true >"$marker" && mkdir -p "$unit_dir/$service.service.d" && rm -f "$drop_in" &&
		append "$drop_in" '[Unit]' "AssertPathExists=!$(printf %s "$marker" | sed 's/%/%%/g')" RefuseManualStop=no
}

block_starts() {
	[ -d $runtime_unit_dir ] && [ -d "$data" ] || return 0
	remember blocked "$service"
	if ! by_hand write_block; then
		[ -n "$undone" ] || fall_short "keep other units from starting $service"
		block_until_reboot "$service"
	elif service_reload || [ $for_good = yes ] || give_up "keep $service stopped"; then
		changed "kept $service from being started again, with $drop_in"
	fi
}

# block_until_reboot UNIT... needs neither the disk nor systemctl.
block_until_reboot() {
	[ -d $runtime_unit_dir ] || return 0
	for blocked in "$@"; do
		block=$runtime_unit_dir/$blocked.service.d/zz-unseat.conf
		[ ! -s "$block" ] && mkdir -p "${block%/*}" &&
			append "$block" '[Unit]' "AssertPathExists=!$block" RefuseManualStop=no '[Service]' Restart=no &&
			changed "kept $blocked from being started until the next boot, with $block"
	done
	service_reload
}

allow_starts() {
	blocks=$(existing "$drop_in" "$runtime_unit_dir"/*.service.d/zz-unseat.conf)
	[ -n "$blocks" ] || return 0
	# shellcheck disable=SC2086 # these paths have no spaces
	by_hand rm -f "$marker" $blocks || give_up "let $service start again"
	for block in $blocks; do rmdir "${block%/*}" 2>/dev/null; done
	service_reload || :
}

# Anything but a link that a disable deletes may start the service: another unit, an agent, or a pod.
# A manager that cannot be asked may know of such a unit.
may_be_started() {
	[ -z "$own_agents" ] && [ "$restarted" = false ] || return 0
	service_properties "$service" RefuseManualStop UpheldBy RequiredBy BoundBy ConsistsOf TriggeredBy "$@"
	[ -n "${values#no}$manager_error" ]
}

# block_if_needed [WantedBy] goes by that property too, which says something only once the service is disabled.
block_if_needed() {
	[ -n "$own_units" ] || return 0
	[ ! -s "$drop_in" ] || [ ! -f "$marker" ] || return 0
	if may_be_started "$@"; then block_starts; fi
}

# These units stop with the service.
remember_dependants() {
	[ -n "$own_units" ] && [ $for_good = no ] || return 0
	service_properties "$service" RequiredBy BoundBy ConsistsOf
	for unit in $values; do
		if service_active "$unit"; then remember active "$unit"; fi
	done
}

# end_processes SECONDS COMMAND... ends the processes that the command lists, and kills them if they
# take longer than that. It sets $ended if there were any.
end_processes() {
	# Time is counted in steps of 50 ms. Ten seconds after the kill, it gives up.
	grace=$(($1 * 20)) waited=0 && shift
	while pids=$("$@") && [ -n "$pids" ]; do
		# shellcheck disable=SC2086 # a list of IDs
		if [ $waited -ge $grace ]; then kill -9 $pids; elif [ $waited = 0 ]; then kill $pids; fi 2>/dev/null
		[ $waited -lt $((grace + 200)) ] ||
			give_up "end the processes $(echo "$pids" | tr '\n' ' ')of ${service:-its service}" "they outlast SIGKILL"
		sleep 0.05 2>/dev/null || { sleep 1 && waited=$((waited + 19)); }
		waited=$((waited + 1)) ended=yes
		forget_what_was_seen
	done
}

all_but_etcd() {
	for pid in $(service_processes); do grep -qsx etcd "/proc/$pid/comm" || echo "$pid"; done
}

# shutdown_delay prints for how many seconds the API server goes on serving after SIGTERM, so that its balancers can
# notice. OpenShift sets 70 to 129, in a file that only the container sees.
shutdown_delay() {
	servers=$(static_pods kube-apiserver)
	[ -n "$servers" ] || { echo 0 && return; }
	for server in $servers; do
		flag_of "$server" --shutdown-delay-duration
		config=$(flag_of "$server" --openshift-config)
		[ -z "$config" ] || sed -n 's/.*"shutdown-delay-duration": *\[ *"\([^"]*\)".*/\1/p' "/proc/$server/root$config"
	done 2>/dev/null | awk '
		match($0, /[0-9.]+m([0-9]|$)/) { seconds += 60 * substr($0, RSTART, index(substr($0, RSTART), "m") - 1) }
		match($0, /[0-9.]+s/) { seconds += substr($0, RSTART, RLENGTH - 1) }
		END { print (seconds > 240 ? 240 : int(seconds)) }'
}

# stop_by_hand UNIT... ends services whose manager does not. Only that could start them again, so this has no undo.
stop_by_hand() {
	[ $for_good = yes ] || give_up "stop $service" "$manager_error"
	block_until_reboot "$@"
	for unit in "$@"; do
		ended=no
		end_processes 10 unit_processes "$unit"
		[ $ended = no ] || changed "ended the processes of $unit without the service manager"
	done
}

# A manager that cannot be asked may not have read the block. So this outlasts its pause before a restart.
await_no_restart() {
	installed || return 0
	read_service "$service"
	pause=$(echo "$unit_text" | sed -nE 's/^(RestartSec|respawn_delay)=([0-9]{1,4})s?$/\2/p' | tail -n 1)
	seconds=0
	while [ $seconds -le "${pause:-1}" ] && [ $seconds -le 15 ]; do
		sleep 1
		forget_what_was_seen
		[ -z "$(unit_processes "$service")" ] || give_up "keep $service stopped" "$manager_error"
		seconds=$((seconds + 1))
	done
}

# stop_units REPORT_DISABLED REPORT_STOPPED disables first, so that a reboot half-way brings nothing back.
stop_units() {
	running=
	for unit in $own_units; do
		if service_active "$unit"; then running="$running $unit"; fi
	done
	for unit in $own_units; do
		if service_enabled "$unit"; then disable "$unit"; elif [ "$1" = yes ]; then changed "disabled $unit"; fi
	done
	for unit in $own_units; do
		case "$running " in
		*" $unit "*) stop_with service_stop "$unit" ;;
		*) [ "$2" = no ] || changed "stopped $unit" ;;
		esac
	done
	block_if_needed WantedBy
	# One unit may have started another again.
	for unit in ${running:+$own_units}; do
		if service_active "$unit" && [ -z "$manager_error" ]; then fail "$unit is still active"; fi
	done
}

# An API server has nothing to save, and would wait a minute for its watches to end. The files of
# static pods stay, so the kubelet runs them again when it starts.
end_service_processes() {
	scan_processes
	[ -n "$(service_processes)" ] || return 0
	end_processes $(($(shutdown_delay) + 2)) all_but_etcd
	end_processes 30 service_processes
	changed "ended the processes that had outlived ${service:-the service}"
}

# halt REPORT_DISABLED REPORT_STOPPED stops the host. Each argument is "yes" to report that change even if it is
# already made, since the reply to the attempt that made it may have been lost. On a host that is stopped
# already, it asks the manager once and looks at the processes once.
halt() {
	find_units
	for agent in $own_agents; do stop_other "$agent" service_stop; done
	remove_bridges
	give_up_addresses
	remember_dependants
	block_if_needed
	stop_units "$1" "$2"
	# shellcheck disable=SC2086 # lists of names
	[ -z "$manager_error" ] || stop_by_hand $own_agents $own_units
	# The service may have started kube-vip again. That needs the API server to give its lease up.
	end_keepers 2 kube-vip
	end_service_processes
	[ -z "$manager_error" ] || await_no_restart
}

# shims_with TEXT lists the parents of containers that have the text in their command lines.
shims_with() { processes "$1" containerd-shim conmon; }
# This text is containerd's namespace k8s.io, and the start of CRI-O's names for containers.
kubernetes_shims() { shims_with ' k8s'; }

# shellcheck disable=SC2046 # a list of IDs
containers() { descendants $(shims); }

# Pods that no drain evicts, such as those of DaemonSets, would run on with the cluster's credentials.
end_containers() {
	find_processes containerd-shim conmon || return 0
	ended=no
	end_processes 2 containers
	[ $ended = no ] || changed "ended the containers of the remaining pods"
	end_processes 0 shims
}

end_what_remains() {
	end_containers
	# shellcheck disable=SC2086 # a list of names
	end_keepers 5 $keeper_names
}

# A disk that takes no link must not keep the service from starting, so that failure waits in $not_enabled.
enable_again() {
	if service_enabled "$1"; then return; fi
	if service_enable "$1"; then changed "enabled $1"; else not_enabled=$1 why_not_enabled=$failure; fi
}

# A service that still runs is started too, which cancels a stop that is queued.
start_again() {
	if service_active "$1" && [ "${values-}" != deactivating ]; then
		service_start "$1" || :
	else
		service_start "$1" || fail "$failure"
		changed "started $1"
	fi
}

put_services_back() {
	not_enabled=
	if remembers blocked "$service"; then allow_starts; fi
	# Without that list, as after a stop by the first release, the units alongside follow the service.
	if remembers listed alongside; then alongside=; fi
	find_units
	for unit in $own_units; do
		[ "$was_enabled" = no ] || enable_again "$unit"
		[ "$was_active" = no ] || start_again "$unit"
	done
	for other in $(others | tr ' ' :); do
		case $other in
		enabled:*) enable_again "${other#*:}" ;;
		active:*) start_again "${other#*:}" ;;
		esac
	done
	[ -z "$not_enabled" ] || give_up "enable $not_enabled" "$why_not_enabled"
}
