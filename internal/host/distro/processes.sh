# Functions that find processes. To list them is to print their IDs.

# shares_namespace ID KIND succeeds if the process is in our own namespace of that kind.
# shellcheck disable=SC3013 # dash and BusyBox have -ef, as POSIX has since 2024
shares_namespace() { [ "/proc/$1/ns/$2" -ef "/proc/self/ns/$2" ]; }

# Sets $known_processes to /proc/ID/comm:NAME for each process that any script looks for, unless that is known.
scan_processes() {
	known_processes=${known_processes-$(
		grep -sxE 'etcd|k0s|rke2|k3s(-[a-z]*)?|kube[a-z-]*|keepalived|containerd-shim|conmon' /proc/[0-9]*/comm
	)}
}

# find_processes NAME... sets $found to the processes of those names in the host's network, and fails if there is
# none. One in a network of its own is some pod's, which may run a whole other cluster.
find_processes() {
	scan_processes
	names=" $* " found=''
	for entry in $known_processes; do
		case $names in *" ${entry#*:} "*) ;; *) continue ;; esac
		pid=${entry#/proc/} && pid=${pid%%/*}
		if shares_namespace "$pid" net; then found="$found $pid"; fi
	done
	[ -n "$found" ]
}

host_processes() {
	find_processes "$@"
	for pid in $found; do echo "$pid"; done
}

# processes TEXT NAME... lists those of them that have the text in their command lines.
processes() {
	text=$1 && shift
	[ -n "$text" ] && find_processes "$@" || return 0
	for pid in $found; do
		case $(tr '\0' ' ' <"/proc/$pid/cmdline") in *"$text"*) echo "$pid" ;; esac
	done 2>/dev/null
}

# outside_pods /proc/ID/FILE... lists those of the processes that are the host's own. Shims belong to their pods.
outside_pods() {
	for entry in "$@"; do
		pid=${entry#/proc/} && pid=${pid%/*}
		shares_namespace "$pid" pid || continue
		read -r name <"/proc/$pid/comm" || continue
		[ "$name" = containerd-shim ] || echo "$pid"
	done 2>/dev/null
}

# marked_processes VARIABLE=VALUE lists the host's own processes that have this in their environment.
marked_processes() {
	# shellcheck disable=SC2046 # these paths have no spaces
	[ -z "$1" ] || outside_pods $(grep -lsF "$1" /proc/[0-9]*/environ)
}

# descendants ID... lists all living processes below these.
descendants() {
	[ $# -gt 0 ] || return 0
	cat /proc/[0-9]*/stat 2>/dev/null | roots=$* awk '
		BEGIN { count = split(ENVIRON["roots"], list, " "); for (i = 1; i <= count; i++) root[list[i]] = 1 }
		{ pid = $1; sub(/^.*\) /, ""); if ($1 != "Z") parent[pid] = $2 }
		END {
			for (pid in parent)
				for (up = parent[pid]; up > 1; up = (up in parent) ? parent[up] : 0)
					if (up in root) { print pid; break }
		}'
}

# flag_of ID FLAG... prints the last value that a process has for any of the flags.
flag_of() {
	pid=$1 && shift
	tr '\0' '\n' <"/proc/$pid/cmdline" 2>/dev/null | flags=" $* " awk '
		function wanted(flag) { return index(ENVIRON["flags"], " " flag " ") }
		wanted(previous) { value = $0 }
		{ previous = $0; flag = $0; if (sub(/=.*/, "", flag) && wanted(flag)) value = substr($0, length(flag) + 2) }
		END { if (value != "") print value }'
}

# service_processes lists what the service has started, and may outlive it.
service_processes() {
	static_pods kubelet kube-apiserver kube-controller kube-scheduler etcd
	marked_processes "$(service_mark)"
}
