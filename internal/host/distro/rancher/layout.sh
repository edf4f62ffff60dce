# Where RKE2 and k3s keep things. It follows rke2.sh or k3s.sh.

present() { true; }

authority() { cat "$(first_of "$data/server/tls/server-ca.crt" "$data/agent/server-ca.crt")" 2>/dev/null; }
log_path() { echo "${wal:-$data/server/db/etcd/member/wal}"; }

# RKE2 installs both units, and a k3s service may have any name.
main_processes() {
	for role in server agent; do
		case $service in rke2-"$role" | k3s*) processes "$product $role" "$product" "$product-$role" ;; esac
	done
}
service_mark() { :; }
