# Functions for systemd and OpenRC, in POSIX sh with nothing that BusyBox lacks.
# The service manager is asked, and never the distribution: `k0s status` can block for a minute,
# and calls a removed controller stopped while it runs.

state_dir=/var/lib/unseat
backup_dir=/var/backups/unseat

if command -v rc-service >/dev/null && [ ! -d /run/systemd/system ]; then
	service_text() { cat "/etc/init.d/$1" 2>/dev/null; }
	service_active() { rc-service "$1" status >/dev/null 2>&1 || [ $? -ne 3 ]; }
	service_enabled() { [ -e "/etc/runlevels/default/$1" ]; }
	service_start() { rc-service "$1" start; }
	service_stop() { rc-service "$1" stop; }
	service_enable() { rc-update add "$1" default; }
	service_disable() { rc-update del "$1" default; }
else
	service_text() { systemctl cat "$1" 2>/dev/null; }
	# Only a clear no is a no: a service manager that fails to answer has stopped nothing.
	service_active() { case $(systemctl is-active "$1" 2>/dev/null) in inactive | failed | unknown) return 1 ;; esac; }
	service_enabled() { case $(systemctl is-enabled "$1" 2>/dev/null) in enabled*) ;; *) return 1 ;; esac; }
	service_start() { systemctl start "$1"; }
	service_stop() { systemctl stop "$1"; }
	service_enable() { systemctl enable "$1"; }
	service_disable() { systemctl disable "$1"; }
fi

machine_id() { cat /etc/machine-id 2>/dev/null; }

checksum() { [ ! -f "$1" ] || cksum <"$1"; }

first_of() {
	for path in "$@"; do [ ! -e "$path" ] || break; done
	printf %s "$path"
}

# processes TEXT NAME... lists the processes of those names with that text in their command lines.
# One in a network of its own is some pod's, which may run a whole other cluster.
processes() {
	text=$1 && shift
	[ -n "$text" ] || return 0
	for name in "$@"; do
		for comm in $(grep -lx "$name" /proc/[0-9]*/comm); do
			process=${comm%/comm}
			[ "$(readlink "$process/ns/net")" = "$(readlink /proc/self/ns/net)" ] || continue
			case $(tr '\0' ' ' <"$process/cmdline") in *"$text"*) echo "${process#/proc/}" ;; esac
		done
	done 2>/dev/null
}

# Every segment of the log begins with the member's and the cluster's ID. The newest is the one
# that etcd cannot purge under us.
wal_head() {
	for segment in "$1"/*.wal; do :; done
	[ ! -f "$1" ] || segment=$1
	[ ! -f "$segment" ] || od -An -v -tx1 -N 96 "$segment" | tr -d ' \n'
}
