# Functions that tell which machine this is, and which data it has.

# The fence is in the first of these that a reboot keeps. On Harvester, /var is in memory.
state_dirs='/var/lib/unseat /usr/local/unseat /opt/unseat'
# If the disk takes no write, it is in one of these. Only root can write there, and they are two file systems.
memory_dirs='/dev/.unseat /run/unseat'

# Sets $machine_now, $hostname_now and $boot_now. What a failing disk does not give is empty.
identify_machine() {
	machine_now='' boot_now=''
	read -r machine_now </etc/machine-id
	read -r boot_now </proc/sys/kernel/random/boot_id
	read -r hostname_now </proc/sys/kernel/hostname || hostname_now=$(uname -n)
} 2>/dev/null

# is_machine ID HOSTNAME succeeds on the machine that has both.
is_machine() { identify_machine && [ "$machine_now $hostname_now" = "$1 $2" ]; }

first_of() {
	for path in "$@"; do [ ! -e "$path" ] || break; done
	printf %s "$path"
}

# Sets $fence to the fence's file, and fails if there is none. One in memory is newer than one on disk.
find_fence() {
	for dir in $memory_dirs $state_dirs; do
		fence=$dir/fence
		[ ! -e "$fence" ] || return 0
	done
	return 1
}

# setting_in KUBECONFIG KEY prints the key's first value.
setting_in() { sed -n "/^[ -]*$2: */{ s///; s/[\"'[:cntrl:]]//g; p; q; }" "$1" 2>/dev/null; }

# certificate_in KUBECONFIG KEY prints the certificate that the key holds or names, without any private key.
certificate_in() {
	named=$(setting_in "$1" "$2")
	if [ -n "$named" ]; then
		sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p' "$named"
	else
		setting_in "$1" "$2-data" | base64 -d | sed -n '/BEGIN CERTIFICATE/,/END CERTIFICATE/p'
	fi 2>/dev/null
}

authority_stamp() {
	sum=$(authority | cksum)
	[ "${sum##* }" = 0 ] || echo "$sum"
}

# Every segment of the log begins with the member's and the cluster's ID. The newest is the one
# that etcd cannot purge under us.
log_head() {
	log_at=$(log_path)
	for segment in "$log_at"/*.wal; do :; done
	[ ! -f "$log_at" ] || segment=$log_at
	[ ! -f "$segment" ] || od -An -v -tx1 -N 96 "$segment" | tr -d ' \n'
}
