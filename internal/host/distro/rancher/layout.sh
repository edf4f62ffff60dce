# Where RKE2 and k3s keep things. It follows rke2.sh or k3s.sh.

present() { true; }

authority() { cat "$(first_of "$data/server/tls/server-ca.crt" "$data/agent/server-ca.crt")" 2>/dev/null; }
log_path() { echo "${wal:-$data/server/db/etcd/member/wal}"; }

service_mark() { :; }
