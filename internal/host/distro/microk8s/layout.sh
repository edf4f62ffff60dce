# Where MicroK8s keeps things.

daemon=snap.microk8s.daemon

present() { true; }

# A worker keeps the CA and the data store of the one-node cluster that it was before it joined.
joined_as_worker() { [ -e "$data/var/lock/clustered.lock" ]; }

authority_file() {
	if joined_as_worker; then echo "$data/certs/ca.remote.crt"; else echo "$data/certs/ca.crt"; fi
}

# The first bytes of dqlite's info.yaml identify the member, as those of etcd's log do.
usual_log_path() {
	if joined_as_worker; then
		echo /dev/null
	elif [ -e "$data/var/lock/ha-cluster" ]; then
		echo "$data/var/kubernetes/backend/info.yaml"
	else
		echo /var/snap/microk8s/common/var/run/etcd/member/wal
	fi
}

authority() { cat "$(authority_file)" 2>/dev/null; }
log_path() { echo "${wal:-$(usual_log_path)}"; }

main_processes() { host_processes "${service#"$daemon"-}"; }
static_pods() { :; }
service_mark() { :; }
