# Functions for systemd and OpenRC, in POSIX sh with nothing that BusyBox lacks.
# The service manager is asked, and never the distribution: `k0s status` can block for a minute,
# and calls a removed controller stopped while it runs.

# The fence is in the first of these that a reboot keeps. On Harvester, /var is in memory.
state_dirs='/var/lib/unseat /usr/local/unseat /opt/unseat'
unit_dir=/etc/systemd/system

if command -v rc-service >/dev/null && [ ! -d /run/systemd/system ]; then
	service_text() { cat "/etc/init.d/$1" 2>/dev/null; }
	service_active() { rc-service "$1" status >/dev/null 2>&1 || [ $? -ne 3 ]; }
	service_enabled() { [ -e "/etc/runlevels/default/$1" ]; }
	service_start() { rc-service "$1" start; }
	service_stop() { rc-service "$1" stop; }
	service_begin_stop() { rc-service "$1" stop; }
	service_enable() { rc-update add "$1" default; }
	service_disable() { rc-update del "$1" default; }
	service_properties() { :; }
	service_reload() { :; }
else
	service_text() { systemctl cat "$1" 2>/dev/null; }
	# Only a clear no is a no: a service manager that fails to answer has stopped nothing.
	service_active() { case $(systemctl is-active "$1" 2>/dev/null) in inactive | failed | unknown) return 1 ;; esac; }
	service_enabled() { [ "$(systemctl is-enabled "$1" 2>/dev/null)" = enabled ]; }
	service_start() { systemctl start "$1"; }
	service_stop() { systemctl stop "$1"; }
	service_begin_stop() { systemctl stop --no-block "$1"; }
	service_enable() { systemctl enable "$1"; }
	# `systemctl disable` would also delete the link by which a linked unit is installed.
	service_disable() {
		if [ -L "$unit_dir/$1.service" ]; then
			rm -f "$unit_dir"/*.wants/"$1.service" "$unit_dir"/*.requires/"$1.service" "$unit_dir"/*.upholds/"$1.service" &&
				service_reload
		else
			systemctl disable "$1"
		fi
	}
	# service_properties UNIT NAME,NAME... prints a line NAME=VALUE for each.
	service_properties() { systemctl show --property="$2" "$1" 2>/dev/null; }
	service_reload() { systemctl daemon-reload; }
fi

machine_id() { cat /etc/machine-id 2>/dev/null; }

first_of() {
	for path in "$@"; do [ ! -e "$path" ] || break; done
	printf %s "$path"
}

# fence_file prints where the fence is, or else where it usually would be.
fence_file() {
	for dir in $state_dirs; do
		[ ! -f "$dir/fence" ] || { echo "$dir/fence" && return; }
	done
	echo "${state_dirs%% *}/fence"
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
