# Functions that print items, each as NUL, name, NUL, text. detect.sh and each distribution's probe call them.
#
# The inputs $data_hint, $config_hint, $kubeconfig_hint and $wal are where the data, the configuration,
# the kubeconfig and etcd's log are thought to be. Each is empty for the usual place.

item() { printf '\0%s\0' "$1"; }
# A damaged file may hold NULs, which would end the item.
file() { [ ! -f "$2" ] || { item "path of $1" && printf %s "$2" && item "$1" && tr '\0' '\1' <"$2"; }; }

any_exists() { [ -e "$(first_of "$@")" ]; }

in_use() { service_enabled "$1" || service_active "$1"; }

# find_service TEST NAME... sets $service to the first that is installed and passes the test.
find_service() {
	fits=$1 && shift
	for service in "$@"; do
		service_installed "$service" && "$fits" "$service" && return
	done
	service=
	return 1
}

service_items() {
	[ -n "$service" ] || return 0
	item service && printf %s "$service"
	# shellcheck disable=SC3013 # dash and BusyBox have -ef
	if [ "$unit_file" -ef /dev/null ]; then item masked; fi
	read_service "$service"
	item unit && printf %s "$unit_text"
	case $unit_text in *EnvironmentFile=*) item unit-environment && environment_files ;; esac
	if service_active "$service"; then
		item active
	elif [ -n "$(service_processes)" ]; then
		item lingering
	fi
	if service_enabled "$service"; then item enabled; fi
	[ -z "$manager_error" ] || { item manager-error && printf %s "$manager_error"; }
}

# Prints the files from which the unit takes variables.
environment_files() {
	printf '%s\n' "$unit_text" | while IFS='=' read -r key path; do
		[ "$key" != EnvironmentFile ] || [ ! -f "${path#-}" ] || { tr -d '\0' <"${path#-}" && echo; }
	done
}

# Prints which of the folders that a stop and a start write to are read-only, and how much room each has.
disk_items() {
	item read-only
	for dir in "$data" /var/lib "$unit_dir"; do [ ! -d "$dir" ] || [ -w "$dir" ] || echo "$dir"; done
	item room && stat -f -c '%S %b %a %c %d %n' "$data" /var/lib "$unit_dir" 2>/dev/null
}

# kubelet_items TEXT KUBECONFIG... reads the credentials of the kubelet with that text in its command
# line. If none runs, it reads the first of the kubeconfigs that exists.
kubelet_items() {
	kubelet=$(processes "$1" kubelet) && kubelet=${kubelet%%[!0-9]*}
	shift
	kubeconfig=$([ -z "$kubelet" ] || flag_of "$kubelet" --kubeconfig)
	[ -f "$kubeconfig" ] || kubeconfig=$(first_of "$@")
	item kubelet-server && setting_in "$kubeconfig" server
	item kubelet-cert && certificate_in "$kubeconfig" client-certificate
	# A kubelet keeps the server that it started with. A file in /run is not edited: its service writes it.
	case $kubeconfig in /run/*) return ;; esac
	if [ -n "$kubelet" ] && edited_since_start "$kubeconfig" "$kubelet"; then
		item kubelet-peers && ss -Htnp state established 2>/dev/null | grep -F "pid=$kubelet," | awk '{ print $4 }'
	fi
}

# edited_since_start FILE ID counts the process's age in the kernel's hundredths of a second.
edited_since_start() {
	edited=$(stat -L -c %Y "$1" 2>/dev/null) && awk -v edited="$edited" '
		$1 == "btime" { boot = $2 }
		/\) / { sub(/^.*\) /, ""); started = $20 / 100 }
		END { exit edited < boot + started }' /proc/stat "/proc/$2/stat"
}

# keepalived_config ROOT FILE prints a configuration with the files that it includes.
keepalived_config() {
	[ -f "$1$2" ] || return 0
	cat "$1$2"
	for pattern in $(set -f && sed -n 's/^[[:space:]]*include[a-z]*[[:space:]]//p' "$1$2" | tr -d '"'); do
		case $pattern in /*) ;; *) pattern=${2%/*}/$pattern ;; esac
		# shellcheck disable=SC2086 # the pattern is meant to expand
		cat "$1"$pattern
	done
}

# The programs that keep floating addresses may run in pods, whose files are under their own roots.
keeper_items() {
	item keepalived
	find_processes keepalived
	for keeper in $found; do
		config=$(flag_of "$keeper" -f --use-file)
		keepalived_config "/proc/$keeper/root" "${config:-/etc/keepalived/keepalived.conf}"
	done
	item keepalived-installed && keepalived_config "" /etc/keepalived/keepalived.conf
	find_processes kube-vip || return 0
	item kube-vip
	for keeper in $found; do
		tr '\0' '\n' <"/proc/$keeper/environ" | sed -n 's/^address=//p; s/^vip_address=//p'
		flag_of "$keeper" --address --vip
	done
	item kube-vip-arp-rate && tr '\0' '\n' <"/proc/$keeper/environ" | sed -n 's/^vip_arpRate=//p'
} 2>/dev/null

backup_items() {
	item backups
	for dir in /var/backups/unseat /usr/local/var/backups/unseat ${data:+"$data/unseat-backups"}; do
		for backup in "$dir"/*.db "$dir"/*.tar.gz; do [ ! -f "$backup" ] || echo "$backup"; done
	done
	for dir in $state_dirs; do
		for backup in "$dir"/before-recovery-*; do [ ! -d "$backup" ] || echo "$backup"; done
	done
}

# running_items NAME... prints a line for each process of a name, with the byte 037 after each of its arguments.
running_items() {
	for name in "$@"; do
		item "running $name"
		find_processes "$name"
		for pid in $found; do tr '\0\n' '\037 ' <"/proc/$pid/cmdline" && echo; done
	done 2>/dev/null
}

system_items() {
	identify_machine
	item hostname && echo "$hostname_now"
	item machine && echo "$machine_now"
	item boot && echo "$boot_now"
	item addresses && ip -o addr show 2>/dev/null
	if find_fence; then file fence "$fence"; fi
	item wal-hint && printf %s "$wal"
	keeper_items
	running_items etcd kubelet
}
