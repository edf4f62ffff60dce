# Stops the distribution's services so that they stay stopped, ends their processes, and puts them back.

installed() { [ -n "$service" ] && present && service_text "$service" >/dev/null; }
in_use() { installed && { service_active "$service" || service_enabled "$service"; }; }

# installed_of "UNIT UNIT..." lists those that this host has.
installed_of() {
	for unit in $1; do
		if service_text "$unit" >/dev/null; then echo "$unit"; fi
	done
}

# Lists the service, and those alongside it.
units() {
	[ -n "$service" ] && present || return 0
	echo "$service"
	installed_of "$alongside"
}

# Other services than those are stopped too. A file beside the fence has a line "enabled UNIT",
# "active UNIT", or "blocked UNIT", for each change, which is written before the change.
others_file() { echo "${fence%/*}/others"; }
forget_others() { rm -f "$(others_file)"; }
remember() {
	remembers "$*" || { echo "$*" >>"$(others_file)" && sync "$(others_file)"; } || exit 1
}

remembers() { grep -qsxF "$*" "$(others_file)"; }

remember_alongside() {
	[ -n "$alongside" ] || return 0
	for unit in $(installed_of "$alongside"); do
		if service_enabled "$unit"; then remember enabled "$unit"; fi
		if service_active "$unit"; then remember active "$unit"; fi
	done
	remember listed alongside
}

# stop_other UNIT FUNCTION disables such a service, and stops it with the function.
stop_other() {
	if service_enabled "$1"; then remember enabled "$1" && must service_disable "$1" && changed "disabled $1"; fi
	if service_active "$1"; then remember active "$1" && must "$2" "$1" && changed "stopped $1"; fi
}

# Disabling a service does not keep another unit or an agent from starting it. This drop-in does, for
# as long as a marker is in the data. So whoever resets the host can install the service again.
drop_in() { echo "$unit_dir/$service.service.d/zz-unseat.conf"; }
marker() { echo "$data/stopped-by-unseat"; }

block_starts() {
	[ -d /run/systemd/system ] && [ -d "$data" ] || return 0
	remember blocked "$service"
	: >"$(marker)" && mkdir -p "$unit_dir/$service.service.d" || exit 1
	printf '[Unit]\nAssertPathExists=!%s\nRefuseManualStop=no\n' "$(marker | sed 's/%/%%/g')" >"$(drop_in)" || exit 1
	must service_reload
	changed "kept $service from being started again, with $(drop_in)"
}

allow_starts() {
	[ -f "$(drop_in)" ] || return 0
	rm -f "$(marker)" "$(drop_in)" || exit 1
	rmdir "$unit_dir/$service.service.d" 2>/dev/null
	must service_reload
}

# secure_the_stop AGENTS blocks the disabled service if anything may start it: another unit, one of the agents,
# or a pod. It remembers the units that stop with the service.
secure_the_stop() {
	ties=$(service_properties "$service" UpheldBy,WantedBy,RequiredBy,BoundBy,ConsistsOf,TriggeredBy,RefuseManualStop |
		grep -vE '=(no)?$')
	for unit in $(echo "$ties" | sed -nE 's/^(RequiredBy|BoundBy|ConsistsOf)=//p'); do
		if service_active "$unit"; then remember active "$unit"; fi
	done
	[ ! -f "$(drop_in)" ] || [ ! -f "$(marker)" ] || return 0
	if [ -n "$ties$1" ] || [ "$restarted" = true ]; then block_starts; fi
}

# end_processes SECONDS COMMAND... ends the processes that the command lists, and kills them if they
# take longer than that. It sets $ended if there were any.
end_processes() {
	# Time is counted in steps of 50 ms. Ten seconds after the kill, it gives up.
	grace=$(($1 * 20)) waited=0 && shift
	while pids=$("$@") && [ -n "$pids" ]; do
		# shellcheck disable=SC2086 # a list of IDs
		if [ $waited -ge $grace ]; then kill -9 $pids; elif [ $waited = 0 ]; then kill $pids; fi 2>/dev/null
		[ $waited -lt $((grace + 200)) ] || { echo "these processes do not end: $pids" | tr '\n' ' ' >&2; exit 1; }
		sleep 0.05 2>/dev/null || { sleep 1 && waited=$((waited + 19)); }
		waited=$((waited + 1)) ended=yes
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

# halt REPORT_DISABLED REPORT_STOPPED stops the host. Each argument is "yes" to report that change even if it is
# already made, since the reply to the attempt that made it may have been lost.
halt() {
	report_disabled=$1 report_stopped=$2
	own_units=$(units) own_agents=$(installed_of "$agents")
	for agent in $own_agents; do stop_other "$agent" service_stop; done
	remove_bridges
	give_up_addresses
	# Disabled first, so that a reboot half-way does not bring it back.
	for unit in $own_units; do
		if service_enabled "$unit"; then
			must service_disable "$unit"
			changed "disabled $unit"
		elif [ "$report_disabled" = yes ]; then
			changed "disabled $unit"
		fi
	done
	[ -z "$own_units" ] || secure_the_stop "$own_agents"
	recheck=
	for unit in $own_units; do
		if service_active "$unit"; then
			recheck=$own_units
			must service_stop "$unit"
			changed "stopped $unit"
		elif [ "$report_stopped" = yes ]; then
			changed "stopped $unit"
		fi
	done
	# One unit may have started another again.
	for unit in $recheck; do
		if service_active "$unit"; then echo "$unit is still active" >&2; exit 1; fi
	done

	# The service may have started a keeper again. It needs the API server to give its lease up.
	end_processes 2 keepers_to_end
	delete_addresses
	# An API server has nothing to save, and would wait a minute for its watches to end. The files of
	# static pods stay, so the kubelet runs them again when it starts.
	ended=no
	end_processes $(($(shutdown_delay) + 2)) all_but_etcd
	[ $ended = no ] && [ -z "$(service_processes)" ] && return
	end_processes 30 service_processes
	changed "ended the processes that had outlived ${service:-the service}"
}

# shims_with TEXT lists the parents of containers that have the text in their command lines.
shims_with() { processes "$1" containerd-shim conmon; }
# This text is containerd's namespace k8s.io, and the start of CRI-O's names for containers.
kubernetes_shims() { shims_with ' k8s'; }

# shellcheck disable=SC2046 # a list of IDs
containers() { descendants $(shims); }

# Pods that no drain evicts, such as those of DaemonSets, would run on with the cluster's credentials.
end_containers() {
	ended=no
	end_processes 2 containers
	[ $ended = no ] || changed "ended the containers of the remaining pods"
	end_processes 0 shims
}

put_services_back() {
	if remembers blocked "$service"; then allow_starts; fi
	# Without that list, as after a stop by the first release, the units alongside follow the service.
	if remembers listed alongside; then alongside=; fi
	for unit in $(units); do
		if [ "$was_enabled" = yes ]; then must service_enable "$unit" && changed "enabled $unit"; fi
		if [ "$was_active" = yes ]; then must service_start "$unit" && changed "started $unit"; fi
	done
	[ -f "$(others_file)" ] || return 0
	while read -r was unit; do
		if [ "$was" = enabled ]; then must service_enable "$unit" && changed "enabled $unit"; fi
		if [ "$was" = active ]; then must service_start "$unit" && changed "started $unit"; fi
	done <"$(others_file)"
}
